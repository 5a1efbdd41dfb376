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

	quickjson "github.com/segmentio/encoding/json"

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

// jsonLines is the rows of a file with an object on each line. A column is a key, with
// dots between those that nest. Only the columns that were asked for are filled.
type jsonLines struct {
	text  *bufio.Reader
	line  int
	keys  []string
	cells []string
	// asked has the column of each key that is wanted, and parents the keys that those nest in.
	asked   map[string]int
	parents map[string]bool
	// layout is that of an earlier line, as most have the same.
	layout                []member
	keepsSpaces, lacksEnd bool
	// lists has the keys that hold lists of objects, which fit no cell.
	lists map[string]bool
}

// member is a key, with all that stands between the last value and its own.
type member struct {
	lead   string
	column int
}

// startJSON takes the header from the keys of the lines in head, the start of text.
func (t *Reader) startJSON(text *bufio.Reader, head []byte) *wording.Mistake {
	j := &jsonLines{text: text, asked: map[string]int{}, parents: map[string]bool{}, lists: map[string]bool{}}
	keys := map[string]bool{}
	for line := range bytes.Lines(head) {
		line = trimLine(line)
		if isObject(line) { // next reports a bad line
			j.learnKeys(keys, "", string(line), maxKeyDepth)
		}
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

// isObject takes a line that is trimmed.
func isObject(line []byte) bool { return len(line) > 0 && line[0] == '{' && quickjson.Valid(line) }

func trimLine(line []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))) // files that were joined keep their marks
}

func (j *jsonLines) learnKeys(keys map[string]bool, prefix, object string, depth int) {
	for key, value, rest, found := cutMember(object[1:]); found && depth > 0; key, value, rest, found = cutMember(rest) {
		switch {
		case value[0] == '{':
			j.learnKeys(keys, prefix+key+".", value, depth-1)
		case value[0] == '[' && strings.TrimSpace(value[1:])[0] == '{':
			j.lists[prefix+key] = true
		default:
			keys[prefix+key] = true
		}
	}
}

// ask has the rows fill a column.
func (j *jsonLines) ask(column int) {
	key := j.keys[column]
	j.asked[key] = column
	j.layout = nil
	for at := range len(key) {
		if key[at] == '.' {
			j.parents[key[:at]] = true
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
		j.lacksEnd = line[len(line)-1] != '\n'
		line = trimLine(line)
		text := string(line)
		clear(j.cells)
		if j.fillAsBefore(text) {
			return j.cells, nil
		}
		if isObject(line) {
			clear(j.cells)
			j.fill("", text)
			j.learnLayout(text)
			return j.cells, nil
		}
		if !noObject.Match(line) {
			return nil, notAnObject(json.Unmarshal(line, new(map[string]any))).At(j.line, 0)
		}
	}
}

// fill takes the members of an object. A key may have dots of its own, and then comes before one that nests.
func (j *jsonLines) fill(prefix, object string) {
	for rest := object[1:]; ; {
		key, value, after, found := cutMember(rest)
		if !found {
			return
		}
		rest = after
		if column, isAsked := j.asked[prefix+key]; isAsked && (prefix == "" || j.cells[column] == "") {
			j.cells[column] = j.cellOf(value)
		}
		if value[0] == '{' && j.parents[prefix+key] {
			j.fill(prefix+key+".", value)
		}
	}
}

// learnLayout notes the keys of a line with what stands around them.
func (j *jsonLines) learnLayout(object string) {
	j.layout = j.layout[:0]
	for rest := object; ; {
		key, value, after, found := cutMember(strings.TrimPrefix(rest, "{"))
		if !found {
			return
		}
		column, isAsked := j.asked[key]
		if !isAsked {
			column = NoColumn
		}
		j.layout = append(j.layout, member{lead: rest[:len(rest)-len(after)-len(value)], column: column})
		rest = after
	}
}

// fillAsBefore is a fast path for a line whose keys begin as those of the layout do, and whose values are plain. Such a line
// is valid, unless a string has a control character, which does no harm.
func (j *jsonLines) fillAsBefore(line string) (isFilled bool) {
	if strings.IndexByte(line, '\\') >= 0 {
		return false
	}
	for _, m := range j.layout {
		rest, fits := strings.CutPrefix(line, m.lead)
		length := plainLength(rest)
		if !fits || length == 0 {
			return false
		}
		if m.column != NoColumn {
			j.cells[m.column] = j.cellOf(rest[:length])
		}
		line = rest[length:]
		if line == "}" {
			return true
		}
	}
	return false
}

const oneOnEachLine = "write one whole object on each line, as jq -c does"

func notAnObject(err error) *wording.Mistake {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return wording.Wrong("this line is not valid JSON: "+wording.Printable(syntax.Error()), oneOnEachLine)
	}
	return wording.Wrong("this line is no JSON object", oneOnEachLine)
}

func (j *jsonLines) place(int) (line, column int) { return j.line, 0 }

func (j *jsonLines) isUnended() bool { return j.lacksEnd }

// cellOf gives a string without its quotes, null as an empty cell, and any other value as it is written.
func (j *jsonLines) cellOf(value string) string {
	switch {
	case value == "null":
		return ""
	case value[0] != '"':
		return value
	case j.keepsSpaces:
		return unquote(value)
	}
	return strings.TrimSpace(unquote(value))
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
