package scenario

import (
	"fmt"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/timestamp"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

// The settings that several kinds of data file share.
const (
	scaleDoc    = "the units in an amount of 1; with 100, 19.99 is 1999 units"
	encodingDoc = "the encoding of a file that is not UTF-8, such as windows-1252"
	zoneDoc     = "the zone of times that have no offset, such as America/Los_Angeles"
	whereDoc    = "keep only the rows with such a value in each of these columns"
	exceptDoc   = "skip the rows with such a value in each of these columns; or a list of such"
)

var matchForm = entriesOf(form[[]string]{schema: listOf(textForm).schema, read: func(r *reader, n *node, into *[]string) {
	if r.try(n, func() { listOf(textForm).read(r, n, into) }) && len(*into) == 0 {
		r.fail(n, "this names no value", `give one, or "" for an empty cell; a value that starts with # needs quotes`)
	}
}})

var exceptForm = form[[]table.Match]{schema: listOf(matchForm).schema, read: func(r *reader, n *node, into *[]table.Match) {
	if n.Kind == yamltree.Map {
		*into = make([]table.Match, 1)
		matchForm.read(r, n, &(*into)[0])
	} else {
		listOf(matchForm).read(r, n, into)
	}
}}

var encodingForm = scalar(schema{"type": "string", "examples": []string{"windows-1252"}}, "windows-1252", input.ParseEncoding, nil)

var scaleForm = scalar(spelled(100), "100", func(text string) (int64, error) {
	scale, err := quantity.ParseWhole(text)
	if err != nil || scale < 1 || scale > maxScale {
		err = wording.Wrong("scale is "+wording.Quote(text), fmt.Sprintf("use a whole number from 1 to %d, such as 100 for cents", int64(maxScale)))
	}
	return scale, err
}, nil)

var zoneForm = scalar(schema{"type": "string", "examples": []string{"America/Los_Angeles"}}, "Europe/Paris", timestamp.ParseZone, nil)

// columnsForm is the header of a column, or a list of at least one.
var columnsForm = form[[]*node]{schema: listOf(nodeForm).schema, read: func(r *reader, n *node, into *[]*node) {
	if r.try(n, func() { listOf(nodeForm).read(r, n, into) }) && len(*into) == 0 {
		r.fail(n, "this names no column", "give the header of one")
	}
}}
