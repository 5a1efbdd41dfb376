package clusterfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// reader walks a file's YAML, and goes on after a mistake. It never shows a line of the
// file, in case a secret was pasted there.
type reader struct {
	path     string
	anchors  map[string]ast.Node
	mistakes []error
}

const maxMistakes = 20

func (r *reader) failAt(t *token.Token, format string, args ...any) {
	place := r.path
	if t != nil && t.Position != nil {
		place += fmt.Sprintf(":%d:%d", t.Position.Line, t.Position.Column)
	}
	if len(r.mistakes) < maxMistakes {
		r.mistakes = append(r.mistakes, errors.New(wording.Printable(place+": "+fmt.Sprintf(format, args...))))
	}
}

func (r *reader) fail(n ast.Node, format string, args ...any) {
	r.failAt(n.GetToken(), format, args...)
}

// parse returns nil after a mistake.
func (r *reader) parse(text string) (root ast.Node) {
	const remedy = "check the indentation (spaces, not tabs), brackets, quotes and the space after each colon"
	defer func() {
		if recover() != nil { // the library indexes past the end of some malformed input
			root = nil
			r.failAt(nil, "not valid YAML; %s", remedy)
		}
	}()
	file, err := parser.ParseBytes([]byte(text), 0)
	if err != nil {
		if syntax, ok := errors.AsType[yaml.Error](err); ok && strings.Contains(syntax.GetMessage(), "already defined") {
			r.failAt(syntax.GetToken(), "not valid YAML: %s; keep one of the two", syntax.GetMessage())
		} else if ok {
			r.failAt(syntax.GetToken(), "not valid YAML: %s; %s", syntax.GetMessage(), remedy)
		} else {
			r.failAt(nil, "not valid YAML; %s", remedy)
		}
		return nil
	}
	for _, document := range file.Docs {
		switch {
		case document.Body == nil || document.Body.Type() == ast.DirectiveType:
		case root != nil:
			r.fail(document.Body, "a second document starts here; keep one cluster in a file")
			return nil
		default:
			root = document.Body
		}
	}
	if root == nil {
		r.failAt(nil, "the file is empty; escrowd init writes one to start from")
		return nil
	}
	r.anchors = map[string]ast.Node{}
	for _, n := range ast.Filter(ast.AnchorType, root) {
		anchor := n.(*ast.AnchorNode)
		r.anchors[anchor.Name.GetToken().Value] = anchor.Value
	}
	return root
}

// resolve returns the value that an anchor or an alias stands for.
func (r *reader) resolve(n ast.Node) ast.Node {
	switch n := n.(type) {
	case *ast.AnchorNode:
		return n.Value
	case *ast.AliasNode:
		if value := r.anchors[n.Value.GetToken().Value]; value != nil {
			return value
		}
	}
	return n
}

func (r *reader) entries(n ast.Node) []*ast.MappingValueNode {
	if mapping, ok := r.resolve(n).(*ast.MappingNode); ok {
		return mapping.Values
	}
	if n.Type() != ast.NullType {
		r.fail(n, "expected keys and values; write key: value, with a space after the colon")
	}
	return nil
}

// keys holds the reader of each key of a mapping.
type keys map[string]func(ast.Node)

func (r *reader) mapping(n ast.Node, known keys, required ...string) {
	names := slices.Sorted(maps.Keys(known))
	before := len(r.mistakes)
	entries := r.entries(n)
	if len(r.mistakes) > before {
		return
	}
	var given []string
	for _, entry := range entries {
		name := entry.Key.GetToken().Value
		if read := known[name]; read != nil {
			read(entry.Value)
		} else {
			r.fail(entry.Key, "unknown key %s; %s", wording.Quote(name), suggestKey(name, names))
			name, _ = wording.Nearest(name, names)
		}
		given = append(given, name)
	}
	if len(entries) > 0 {
		n = entries[0].Key
	}
	for _, name := range required {
		if !slices.Contains(given, name) {
			r.fail(n, "%s is missing; add it", name)
		}
	}
}

func suggestKey(name string, known []string) string {
	if len(known) == 1 {
		return "the only key here is " + wording.Quote(known[0])
	}
	return wording.Suggest(name, known)
}

// durationUnder reads a section whose one key is a duration.
func (r *reader) durationUnder(key string, into *time.Duration, longest time.Duration) func(ast.Node) {
	return func(n ast.Node) {
		text := r.resolve(n).GetToken().Value
		if _, err := quantity.ParseDuration(text); err == nil {
			r.fail(n, "expected keys and values; write it like {%s: %s}", key, text)
		} else {
			r.mapping(n, keys{key: r.duration(into, longest)})
		}
	}
}

func (r *reader) section(known keys, required ...string) func(ast.Node) {
	return func(n ast.Node) { r.mapping(n, known, required...) }
}

func (r *reader) items(n ast.Node) []ast.Node {
	if list, ok := r.resolve(n).(*ast.SequenceNode); ok {
		return list.Values
	}
	r.fail(n, "expected a list; start each item with a dash and a space, or put them in [ ]")
	return nil
}
