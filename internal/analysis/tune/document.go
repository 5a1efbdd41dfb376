package tune

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// document edits the text of a valid scenario. Printing its syntax tree would lose the layout.
type document struct {
	text    string // with plain line ends
	newline string
	root    *ast.MappingNode
	spans   map[*token.Token]span
	edits   []edit
}

// span is the bytes of the text from start up to end.
type span struct{ start, end int }

type edit struct {
	span
	text string
}

var errLayout = errors.New("the scenario is laid out in a way that cannot be rewritten; leave out -o, and make the changes by hand")

func parseDocument(data []byte) (*document, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, err
	}
	d := &document{text: strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(string(decoded)), newline: "\n"}
	if strings.Contains(string(decoded), "\r\n") {
		d.newline = "\r\n"
	}
	tokens := lexer.Tokenize(d.text)
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		return nil, err
	}
	for _, part := range file.Docs {
		if root, isMap := bare(part.Body).(*ast.MappingNode); isMap {
			d.root = root
		}
	}
	if d.root == nil || !d.locate(tokens) {
		return nil, errLayout
	}
	return d, nil
}

// locate finds each token in the text. The library's own positions slip after tags and some quotes.
func (d *document) locate(tokens token.Tokens) bool {
	d.spans = make(map[*token.Token]span, len(tokens))
	at := 0
	for _, t := range tokens {
		words := strings.Fields(t.Origin)
		switch t.Type {
		case token.ImplicitNullType:
			words = nil
		case token.DoubleQuoteType: // whose Origin lacks parts of escapes
			words = []string{doubleQuoted.FindString(d.text[at:])}
		}
		found := span{at, at}
		for i, word := range words {
			skipped := strings.Index(d.text[at:], word)
			if skipped < 0 {
				return false
			}
			if at += skipped + len(word); i == 0 {
				found.start = at - len(word)
			}
		}
		found.end = at
		d.spans[t] = found
	}
	return true
}

var doubleQuoted = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"`)

// bare returns a value without its anchor and tag.
func bare(n ast.Node) ast.Node {
	switch n := n.(type) {
	case *ast.AnchorNode:
		return bare(n.Value)
	case *ast.TagNode:
		return bare(n.Value)
	}
	return n
}

func keyOf(entry *ast.MappingValueNode) string { return bare(entry.Key).GetToken().Value }

// entriesNamed returns those with a key, at any depth.
func (d *document) entriesNamed(key string) (entries []*ast.MappingValueNode) {
	for _, n := range ast.Filter(ast.MappingValueType, d.root) {
		if entry := n.(*ast.MappingValueNode); keyOf(entry) == key {
			entries = append(entries, entry)
		}
	}
	return entries
}

// lastToken returns the one that a value ends with.
func lastToken(n ast.Node) *token.Token {
	switch n := bare(n).(type) {
	case *ast.MappingNode:
		if n.IsFlowStyle {
			return n.End
		}
		return lastToken(n.Values[len(n.Values)-1].Value)
	case *ast.SequenceNode:
		if n.IsFlowStyle {
			return n.End
		}
		return lastToken(n.Values[len(n.Values)-1])
	case *ast.AliasNode:
		return lastToken(n.Value)
	case *ast.LiteralNode:
		return lastToken(n.Value)
	default:
		return n.GetToken()
	}
}

// replace gives an entry a new value. The anchor of the old one stays, and comments within it move above the key.
func (d *document) replace(entry *ast.MappingValueNode, value string) {
	old := span{d.spans[entry.Start].end, d.spans[lastToken(entry.Value)].end}
	if anchor, isAnchored := entry.Value.(*ast.AnchorNode); isAnchored {
		old.start = d.spans[anchor.Name.GetToken()].end
	}
	line := strings.LastIndex(d.text[:old.start], "\n") + 1
	for t := entry.Start; t != nil && t != lastToken(entry.Value); t = t.Next {
		if at := d.spans[t]; t.Type == token.CommentType {
			d.edits = append(d.edits, edit{span{line, line}, d.indent(line) + d.text[at.start:at.end] + "\n"})
		}
	}
	d.edits = append(d.edits, edit{old, " " + d.spell(value)})
}

func (d *document) indent(line int) string {
	return d.text[line : len(d.text)-len(strings.TrimLeft(d.text[line:], " "))]
}

// set gives a key of the top level a value. A new key follows the replicas, or else comes last.
func (d *document) set(key, value string) {
	entries := d.root.Values
	named := func(key string) int {
		return slices.IndexFunc(entries, func(entry *ast.MappingValueNode) bool { return keyOf(entry) == key })
	}
	if i := named(key); i >= 0 {
		d.replace(entries[i], value)
		return
	}
	after := entries[len(entries)-1]
	if i := named("replicas"); i >= 0 {
		after = entries[i]
	}
	end := d.spans[lastToken(after.Value)].end
	gap := "\n" + d.indent(strings.LastIndex(d.text[:d.spans[after.Start].start], "\n")+1)
	if d.root.IsFlowStyle {
		key, gap = strconv.Quote(key), ","+gap
	} else {
		end += strings.IndexByte(d.text[end:]+"\n", '\n') // past a comment
	}
	d.edits = append(d.edits, edit{span{end, end}, gap + key + ": " + d.spell(value)})
}

// spell keeps a file that is JSON so.
func (d *document) spell(value string) string {
	if asJSON, err := yaml.YAMLToJSON([]byte(value)); err == nil && d.root.IsFlowStyle {
		return strings.TrimSpace(string(asJSON))
	}
	return value
}

// bytes returns the edited text, in UTF-8.
func (d *document) bytes() []byte {
	slices.SortStableFunc(d.edits, func(a, b edit) int { return a.start - b.start })
	var edited strings.Builder
	at := 0
	for _, e := range d.edits {
		edited.WriteString(d.text[at:max(e.start, at)] + e.text)
		at = max(e.end, at)
	}
	edited.WriteString(d.text[at:])
	return []byte(strings.ReplaceAll(edited.String(), "\n", d.newline))
}
