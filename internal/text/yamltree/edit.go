package yamltree

import (
	"errors"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// Editor changes values in the text of a mapping. Printing its syntax tree would lose the layout.
type Editor struct {
	// Root is the document as it was, whatever the edits.
	Root *Node

	text     string // [Plain]
	newline  string
	isJSON   bool // or any other mapping in braces, for which JSON does too
	spans    map[*token.Token]span
	comments []span
	aliases  []alias

	edits    []edit
	replaced map[*ast.MappingValueNode]bool
	// unshared has the anchors whose values change, and whose aliases must not.
	unshared map[*ast.AnchorNode]bool
}

// span is the bytes of the text from start up to end.
type span struct{ start, end int }

type edit struct {
	span
	text string
}

// ErrLayout is the error for a document that an [Editor] cannot find its way in.
var ErrLayout = errors.New("it is laid out in a way that cannot be rewritten")

// Edit reads a document whose root is a mapping.
func Edit(text string) (*Editor, error) {
	e := &Editor{text: Plain(text), newline: "\n", replaced: map[*ast.MappingValueNode]bool{}, unshared: map[*ast.AnchorNode]bool{}}
	if strings.Contains(text, "\r\n") {
		e.newline = "\r\n"
	}
	var b builder
	e.Root = b.read(e.text)
	if len(b.mistakes) > 0 {
		return nil, b.mistakes[0]
	}
	root, isMap := e.Root.syntax.(*ast.MappingNode)
	if !isMap || len(root.Values) == 0 || !e.locate(b.tokens) {
		return nil, ErrLayout
	}
	e.isJSON = root.IsFlowStyle
	e.aliases = b.aliases
	return e, nil
}

// locate finds each token in the text. The library's own positions slip after tags and some quotes.
func (e *Editor) locate(tokens token.Tokens) bool {
	e.spans = make(map[*token.Token]span, len(tokens))
	at := 0
	for _, t := range tokens {
		words := strings.Fields(t.Origin)
		switch t.Type {
		case token.ImplicitNullType:
			words = nil
		case token.DoubleQuoteType: // whose Origin lacks parts of escapes
			words = []string{doubleQuoted.FindString(e.text[at:])}
		}
		found := span{at, at}
		for i, word := range words {
			skipped := strings.Index(e.text[at:], word)
			if skipped < 0 {
				return false
			}
			if i == 0 {
				found.start = at + skipped
			}
			at += skipped + len(word)
		}
		found.end = at
		e.spans[t] = found
		if t.Type == token.CommentType {
			e.comments = append(e.comments, found)
		}
	}
	return true
}

var doubleQuoted = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"`)

// end returns where the text of a value ends, or 0 if it was left out.
func (e *Editor) end(n ast.Node) int {
	switch n := n.(type) {
	case *ast.AnchorNode:
		return max(e.end(n.Name), e.end(n.Value))
	case *ast.TagNode:
		return max(e.spans[n.Start].end, e.end(n.Value))
	case *ast.MappingValueNode:
		return max(e.spans[n.Start].end, e.end(n.Value))
	case *ast.AliasNode:
		return e.end(n.Value)
	case *ast.LiteralNode:
		return e.end(n.Value)
	case *ast.MappingNode:
		if n.IsFlowStyle {
			return e.spans[n.End].end
		}
		return e.end(n.Values[len(n.Values)-1])
	case *ast.SequenceNode:
		if n.IsFlowStyle {
			return e.spans[n.End].end
		}
		return e.end(n.Values[len(n.Values)-1])
	default:
		return e.spans[n.GetToken()].end
	}
}

// lineOf returns the start and the indentation of the line that a byte is in.
func (e *Editor) lineOf(at int) (start int, indent string) {
	start = strings.LastIndex(e.text[:at], "\n") + 1
	line := e.text[start:]
	return start, line[:len(line)-len(strings.TrimLeft(line, " "))]
}

// Replace gives an entry a new value, in YAML, where the entry is written: so also in every
// mapping that it is merged into. Aliases of the value keep the old one, and comments within
// it move above the key. Only the first call for an entry counts.
func (e *Editor) Replace(entry Entry, value string) {
	pair := entry.pair
	if e.replaced[pair] {
		return
	}
	e.replaced[pair] = true
	for _, anchor := range ast.Filter(ast.AnchorType, pair.Value) {
		e.unshared[anchor.(*ast.AnchorNode)] = true
	}
	old := span{e.spans[pair.Start].end, e.end(pair)}
	if anchor, isAnchored := pair.Value.(*ast.AnchorNode); isAnchored {
		old.start = e.end(anchor.Name)
	}
	first := sort.Search(len(e.comments), func(i int) bool { return e.comments[i].start >= old.start })
	for _, comment := range e.comments[first:] {
		if comment.start >= old.end {
			break
		}
		line, indent := e.lineOf(old.start)
		e.edits = append(e.edits, edit{span{line, line}, indent + e.text[comment.start:comment.end] + "\n"})
	}
	e.edits = append(e.edits, edit{old, " " + e.spell(value)})
}

// writes reports that a mapping spells an entry out, and does not merge it in.
func writes(mapping *Node, entry Entry) bool {
	syntax, isMap := mapping.syntax.(*ast.MappingNode)
	return isMap && slices.Contains(syntax.Values, entry.pair)
}

// Set gives a key of the root a value, in YAML. A new key follows the one named by after, or else comes last.
func (e *Editor) Set(key, value, after string) {
	if entry := e.Root.Entry(key); writes(e.Root, entry) {
		e.Replace(entry, value)
		return
	}
	pairs := e.Root.syntax.(*ast.MappingNode).Values
	before := pairs[len(pairs)-1]
	if entry := e.Root.Entry(after); writes(e.Root, entry) {
		before = entry.pair
	}
	end := e.end(before)
	_, indent := e.lineOf(e.spans[before.Start].start)
	gap := "\n" + indent
	if e.isJSON {
		key = strconv.Quote(key)
		gap = "," + gap
	} else {
		end += strings.IndexByte(e.text[end:]+"\n", '\n') // past a comment
	}
	e.edits = append(e.edits, edit{span{end, end}, gap + key + ": " + e.spell(value)})
}

// SetEach gives new values to the entries of the mapping under a key of the root, each beside
// its comment. It does nothing, and reports that, unless just so many are spelled out there.
func (e *Editor) SetEach(key string, values []string) bool {
	entry := e.Root.Entry(key)
	if !writes(e.Root, entry) || entry.pair.Value.Type() == ast.AliasType {
		return false
	}
	syntax, isMap := entry.Value.syntax.(*ast.MappingNode)
	isMerge := func(pair *ast.MappingValueNode) bool { return pair.Key.IsMergeKey() }
	if !isMap || len(syntax.Values) != len(values) || slices.ContainsFunc(syntax.Values, isMerge) {
		return false
	}
	if anchor, isAnchored := entry.pair.Value.(*ast.AnchorNode); isAnchored {
		e.unshared[anchor] = true
	}
	for i, inner := range entry.Value.Entries {
		e.Replace(inner, values[i])
	}
	return true
}

// spell keeps a file that is JSON so.
func (e *Editor) spell(value string) string {
	if !e.isJSON {
		return value
	}
	asJSON, err := yaml.YAMLToJSON([]byte(value))
	if err != nil {
		return value
	}
	return strings.TrimSpace(string(asJSON))
}

// aliasEdits writes out the old values of unshared anchors, in place of those aliases that no other edit removes.
func (e *Editor) aliasEdits() (edits []edit) {
	for _, a := range e.aliases {
		at := span{e.spans[a.syntax.Start].start, e.end(a.syntax)}
		isRemoved := func(other edit) bool { return other.start <= at.start && at.end <= other.end }
		if e.unshared[a.anchor] && !slices.ContainsFunc(e.edits, isRemoved) {
			edits = append(edits, edit{at, e.inline(a.value)})
		}
	}
	return edits
}

// inline spells a value as it was, in flow style and with no anchor or alias.
func (e *Editor) inline(n *Node) string {
	var items []string
	switch n.Kind {
	case Map:
		for _, entry := range n.Entries {
			items = append(items, e.inline(entry.Key)+": "+e.inline(entry.Value))
		}
		return "{" + strings.Join(items, ", ") + "}"
	case List:
		for _, item := range n.Items {
			items = append(items, e.inline(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case Scalar:
		at := e.spans[n.syntax.GetToken()]
		if written := e.text[at.start:at.end]; !strings.ContainsAny(written, "|>,[]{}\n") {
			return written
		}
		return strconv.Quote(n.Text)
	}
	return "null"
}

// String returns the edited text.
func (e *Editor) String() string {
	edits := slices.Concat(e.edits, e.aliasEdits())
	slices.SortStableFunc(edits, func(a, b edit) int { return a.start - b.start })
	var edited strings.Builder
	at := 0
	for _, next := range edits {
		edited.WriteString(e.text[at:max(next.start, at)] + next.text)
		at = max(next.end, at)
	}
	edited.WriteString(e.text[at:])
	return strings.ReplaceAll(edited.String(), "\n", e.newline)
}
