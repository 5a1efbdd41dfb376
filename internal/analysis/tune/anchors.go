package tune

import (
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
)

func (d *document) findAnchors() {
	d.anchors, d.unshared = map[string][]*ast.AnchorNode{}, map[*ast.AnchorNode]bool{}
	for _, n := range ast.Filter(ast.AnchorType, d.root) {
		anchor := n.(*ast.AnchorNode)
		name := anchor.Name.GetToken().Value
		d.anchors[name] = append(d.anchors[name], anchor)
	}
}

// anchorOf returns the last anchor of an alias's name that stands before it.
func (d *document) anchorOf(alias *ast.AliasNode) (found *ast.AnchorNode) {
	for _, anchor := range d.anchors[alias.Value.GetToken().Value] {
		if d.spans[anchor.Start].start < d.spans[alias.Start].start {
			found = anchor
		}
	}
	return found
}

// resolve returns a bare value, or the one that an alias stands for.
func (d *document) resolve(n ast.Node) ast.Node {
	if alias, isAlias := bare(n).(*ast.AliasNode); isAlias {
		if anchor := d.anchorOf(alias); anchor != nil {
			return bare(anchor)
		}
	}
	return bare(n)
}

// lookUp returns the value of a key of a mapping, or of those merged into it, or else nil.
func (d *document) lookUp(in ast.Node, key string) ast.Node {
	var merged []ast.Node
	switch n := d.resolve(in).(type) {
	case *ast.SequenceNode:
		merged = n.Values
	case *ast.MappingNode:
		for _, entry := range n.Values {
			if entry.Key.IsMergeKey() {
				merged = append(merged, entry.Value)
			} else if keyOf(entry) == key {
				return d.resolve(entry.Value)
			}
		}
	}
	for _, other := range merged {
		if value := d.lookUp(other, key); value != nil {
			return value
		}
	}
	return nil
}

// unshare keeps a change to a value from reaching the aliases of the anchors on it and within it.
func (d *document) unshare(value ast.Node) {
	for _, anchor := range ast.Filter(ast.AnchorType, value) {
		d.unshared[anchor.(*ast.AnchorNode)] = true
	}
}

// aliasEdits writes out the old values of unshared anchors, in place of those aliases that no other edit removes.
func (d *document) aliasEdits() (edits []edit) {
	for _, n := range ast.Filter(ast.AliasType, d.root) {
		alias := n.(*ast.AliasNode)
		at := span{d.spans[alias.Start].start, d.spans[lastToken(alias)].end}
		if d.unshared[d.anchorOf(alias)] && !slices.ContainsFunc(d.edits, func(e edit) bool { return e.start <= at.start && at.end <= e.end }) {
			edits = append(edits, edit{at, d.inline(alias)})
		}
	}
	return edits
}

// inline spells a value as it was, in flow style and with no anchor or alias.
func (d *document) inline(value ast.Node) string {
	var items []string
	switch n := d.resolve(value).(type) {
	case *ast.MappingNode:
		for _, entry := range n.Values {
			items = append(items, d.inline(entry.Key)+": "+d.inline(entry.Value))
		}
		return "{" + strings.Join(items, ", ") + "}"
	case *ast.SequenceNode:
		for _, item := range n.Values {
			items = append(items, d.inline(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	default:
		at := d.spans[n.GetToken()]
		return d.text[at.start:at.end]
	}
}
