// Package netfile reads a network from a matrix of round trips, a list of links, GraphML or DOT.
package netfile

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// The kinds of file.
const (
	Matrix  = "matrix"
	List    = "list"
	GraphML = "graphml"
	DOT     = "dot"
)

// Options is what the scenario says about the file, and its limits.
type Options struct {
	// Latency is for links that have neither a latency nor coordinates.
	Latency time.Duration
	Mark    quantity.Mark
	// Columns, if it names any, says that the file is a list.
	Columns Columns
	// Replicas is the names that the scenario gives, if any.
	Replicas []string
	// MaxColumns limits a matrix, and MaxNodes and MaxLinks a graph.
	MaxColumns, MaxNodes, MaxLinks int
	MaxLatency                     time.Duration
}

// Columns has the headers of a list's columns, where these are not the usual ones. It has RTT or Latency, not both.
type Columns struct{ From, To, RTT, Latency string }

// Network is what a file holds.
type Network struct {
	Kind string
	// Labels differ from each other.
	Labels []string
	Links  []Link
	// KeptRows counts those of a list, and SkippedRows those of a table that give no link.
	KeptRows, SkippedRows int
	Notes                 []string
}

// Link joins two different indexes of Labels.
type Link struct {
	A, B       int
	AToB, BToA time.Duration
}

// Read reads the UTF-8 text of a file, whose name or start tells its kind.
func Read(name string, data []byte, options Options) (*Network, *wording.Mistake) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, wording.Wrong("the file is empty", "check that this is the right file").At(1, 0)
	}
	switch kind := kindOf(name, data); {
	case kind != Matrix && options.Columns != Columns{}:
		return nil, wording.Wrong("this is a graph, and columns is for a list of links", "remove columns")
	case kind == GraphML:
		return readGraphML(data, options)
	case kind == DOT:
		return readDOT(data, options)
	}
	return readTable(data, options)
}

// readTable reads a list, if the header is like from,to,rtt, and otherwise a matrix.
func readTable(data []byte, options Options) (*Network, *wording.Mistake) {
	delimited, aligned := tabsForSpaces(data)
	rows, mistake := table.New(bytes.NewReader(delimited), options.Columns.rateHeader)
	switch isList := options.Columns != (Columns{}); {
	case mistake == nil && (isList || options.Columns.rateHeader(rows.Header) > 0):
		return readList(rows, options)
	case isList:
		return nil, mistake
	}
	network, mistake := readMatrix(delimited, aligned, options)
	switch {
	case mistake == nil || rows == nil:
	case rows.Foreign != nil:
		mistake = rows.Foreign
	case len(columnsLike(rows.Header, fromHeader))+len(columnsLike(rows.Header, toHeader)) == 1 && columnsLike(rows.Header[1:], latencyHeader) != nil:
		mistake = wording.Wrong("the header names only one end of a link", listRemedy).At(rows.HeaderLine, 0)
	case len(rows.Header) == 3 && rows.Header[0] != "" && !startsWithDigit(rows.Header[1]) && startsWithDigit(rows.Header[2]):
		mistake = wording.Wrong("the table has no header", listRemedy).At(rows.HeaderLine, 0)
	}
	return network, mistake
}

var dotStart = regexp.MustCompile(`(?im)^\s*(strict\s+)?(di)?graph\b[^,;{]*\{`)

func kindOf(name string, data []byte) string {
	extension := strings.ToLower(filepath.Ext(strings.TrimSuffix(name, ".gz")))
	head := data[:min(len(data), 4096)]
	switch {
	case extension == ".graphml" || extension == ".xml" || bytes.Contains(head, []byte("<graphml")):
		return GraphML
	case extension == ".dot" || extension == ".gv" || dotStart.Match(head):
		return DOT
	}
	return Matrix
}

// noteCount notes a count that is not zero.
func (n *Network) noteCount(count int, what string) {
	if count > 0 {
		n.Notes = append(n.Notes, fmt.Sprintf("%s: %d", what, count))
	}
}

func tooMany(what string, limit int) *wording.Mistake {
	return wording.Wrong(fmt.Sprintf("the network has more %s than the limit of %d", what, limit), "use a part of it")
}

// cutUnit splits "12.5 ms" into its number and the name of its unit, if any.
func cutUnit(text string) (number, unit string) {
	number = strings.TrimRightFunc(text, unicode.IsLetter)
	return strings.TrimSpace(number), text[len(number):]
}

// parseLatency reads a trip of one or two ways, in the unit given unless it names its own.
func (o Options) parseLatency(text string, unit time.Duration, mark quantity.Mark, ways int64) (time.Duration, *wording.Mistake) {
	number, name := cutUnit(text)
	if name != "" {
		unit = quantity.Unit(name)
	}
	if unit == 0 || number == "" {
		return 0, wording.Wrong(wording.Quote(text)+" is not a latency", "write it like 12.5 or 12.5 ms")
	}
	d, err := quantity.ParseCell(number, mark)
	if err != nil {
		return 0, input.From(err)
	}
	nanos, fit := d.Times(int64(unit))
	oneWay := time.Duration(nanos / ways)
	if fit == quantity.Overflow || nanos < 0 || oneWay > o.MaxLatency {
		return 0, wording.Wrong("the latency "+wording.Quote(text)+" is out of range", "use 0 to "+quantity.FormatDuration(o.MaxLatency)+" each way")
	}
	return oneWay, nil
}
