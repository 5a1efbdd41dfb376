package table

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// maxKeyDepth is how many objects deep a key may be.
const maxKeyDepth = 8

// remark starts a comment or a code fence.
const remark = "(?:#|//|```)"

var (
	jsonLineStart = regexp.MustCompile(`^(?:\s*` + remark + `.*\n)*\s*\{\s*["']`)
	noObject      = regexp.MustCompile(`^\s*(?:$|` + remark + `)`)
)

// object leaves its values as text, so that numbers keep every digit.
type object map[string]json.RawMessage

// jsonLines is the rows of a file with an object on each line. A column is a key, with
// dots between those that nest. Only the columns that were asked for are filled.
type jsonLines struct {
	text  *bufio.Reader
	line  int
	keys  []string
	asked []int
	cells []string
	// lists has the keys that hold lists of objects, which fit no cell.
	lists map[string]bool
}

// startJSON takes the header from the keys of the lines in head, the start of text.
func (t *Reader) startJSON(text *bufio.Reader, head []byte) *wording.Mistake {
	j := &jsonLines{text: text, lists: map[string]bool{}}
	keys := map[string]bool{}
	for line := range bytes.Lines(head) {
		j.learnKeys(keys, "", line, maxKeyDepth)
		if len(keys)+len(j.lists) == 0 && !noObject.Match(line) {
			break
		}
	}
	j.keys = slices.Sorted(maps.Keys(keys))
	j.cells = make([]string, len(keys))
	t.rows = j
	t.Header = j.keys
	t.HeaderLine = 1
	t.likelyPoint = true
	if len(keys) == 0 {
		if _, mistake := j.next(); mistake != nil {
			return mistake
		}
	}
	return nil
}

func (j *jsonLines) learnKeys(keys map[string]bool, prefix string, text []byte, depth int) {
	var members object
	if depth == 0 || json.Unmarshal(text, &members) != nil { // next reports a bad line
		return
	}
	for key, value := range members {
		switch {
		case value[0] == '{':
			j.learnKeys(keys, prefix+key+".", value, depth-1)
		case value[0] == '[' && bytes.TrimSpace(value[1:])[0] == '{':
			j.lists[prefix+key] = true
		default:
			keys[prefix+key] = true
		}
	}
}

func (j *jsonLines) next() ([]string, *wording.Mistake) {
	for {
		line, err := readLine(j.text)
		j.line++
		switch {
		case errors.Is(err, io.EOF):
			return nil, nil
		case errors.Is(err, errLongRow):
			return nil, longRow(oneOnEachLine).At(j.line, 0)
		case err != nil:
			return nil, input.Unreadable(err)
		}
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))) // files that were joined keep their marks
		if noObject.Match(line) {
			continue
		}
		var members object
		if err := json.Unmarshal(line, &members); err != nil {
			return nil, notAnObject(err).At(j.line, 0)
		}
		for _, column := range j.asked {
			j.cells[column] = cellOf(members.find(j.keys[column]))
		}
		return j.cells, nil
	}
}

const oneOnEachLine = "write one whole object on each line, as jq -c does"

func notAnObject(err error) *wording.Mistake {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return wording.Wrong("this line is not valid JSON: "+wording.Printable(syntax.Error()), oneOnEachLine)
	}
	return wording.Wrong("this line is no JSON object", oneOnEachLine)
}

func (j *jsonLines) place(int) (line, column int) { return j.line, 0 }

// find returns the value at a dotted key, or nil. A key may have dots of its own.
func (o object) find(key string) json.RawMessage {
	if value, ok := o[key]; ok {
		return value
	}
	for at := range len(key) {
		var inner object
		if key[at] == '.' && o[key[:at]] != nil && json.Unmarshal(o[key[:at]], &inner) == nil {
			if value := inner.find(key[at+1:]); value != nil {
				return value
			}
		}
	}
	return nil
}

// cellOf gives a string without its quotes, null as an empty cell, and any other value as it is written.
func cellOf(value json.RawMessage) string {
	var text string
	if len(value) > 0 && (value[0] == '"' || value[0] == 'n') && json.Unmarshal(value, &text) == nil {
		return strings.TrimSpace(text)
	}
	return string(value)
}

// missing explains a name that is no key.
func (j *jsonLines) missing(name, file, remedy string) *wording.Mistake {
	for _, list := range slices.Sorted(maps.Keys(j.lists)) {
		if name == list || strings.HasPrefix(name, list+".") {
			return wording.Wrong("in "+file+", "+wording.Quote(list)+" is a list of objects",
				"give each item a line of its own, as jq -c '. + {items: .items[]}' does for a list named items")
		}
	}
	return wording.Wrong("the first lines of "+file+" have no key "+wording.Quote(name), remedy)
}
