package yamltree

import (
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// builder turns the library's syntax tree into Nodes. Its mistakes repeat no value, as that may be a secret.
type builder struct {
	vet      func(scalar string) *wording.Mistake
	tokens   token.Tokens
	anchors  map[string]anchored
	aliases  []alias
	expanded int
	mistakes []*wording.Mistake
	hopeless bool
}

// anchored is a value with the anchor that marks it.
type anchored struct {
	anchor *ast.AnchorNode
	value  *Node
}

// alias is one use of an anchored value.
type alias struct {
	anchored
	syntax *ast.AliasNode
}

func (b *builder) giveUp(at *Node, mistake *wording.Mistake) {
	b.mistakes = append(b.mistakes, mistake.At(at.Line, at.Column))
	b.hopeless = true
}

// build converts n. A value that was left out takes the position of near.
func (b *builder) build(n ast.Node, near *token.Token) *Node {
	if n == nil || n.GetToken().Type == token.ImplicitNullType {
		return &Node{Null: true, Line: near.Position.Line, Column: near.Position.Column, size: 1}
	}
	t := n.GetToken()
	node := &Node{Kind: Scalar, Line: t.Position.Line, Column: t.Position.Column, size: 1, syntax: n}
	switch n := n.(type) {
	case *ast.AnchorNode:
		node = b.build(n.Value, t)
		b.anchors[n.Name.GetToken().Value] = anchored{n, node}
	case *ast.AliasNode:
		return b.resolve(node, n)
	case *ast.TagNode:
		if !strings.HasPrefix(t.Value, "!!") {
			b.giveUp(node, wording.Wrong("this tag means nothing here", "remove it, or put the text in quotes"))
		}
		return b.build(n.Value, t)
	case *ast.MappingKeyNode:
		return b.build(n.Value, t)
	case *ast.MappingNode:
		b.fillMap(node, n.Values)
		if !n.IsFlowStyle && len(node.Entries) > 0 {
			node.Line, node.Column = node.Entries[0].Key.Line, node.Entries[0].Key.Column
		}
	case *ast.MappingValueNode:
		b.fillMap(node, []*ast.MappingValueNode{n})
	case *ast.SequenceNode:
		node.Kind = List
		node.Items = make([]*Node, len(n.Values))
		for i, item := range n.Values {
			if !n.IsFlowStyle && i < len(n.Entries) {
				t = n.Entries[i].Start
			}
			node.Items[i] = b.build(item, t)
			node.size += node.Items[i].size
		}
	case *ast.LiteralNode:
		b.fillScalar(node, strings.TrimSuffix(n.Value.Value, "\n"))
	default:
		node.Null = n.Type() == ast.NullType
		b.fillScalar(node, t.Value)
	}
	return node
}

func (b *builder) fillScalar(node *Node, text string) {
	node.Text = text
	if b.vet == nil {
		return
	}
	if mistake := b.vet(text); mistake != nil {
		b.giveUp(node, mistake)
	}
}

// resolve returns the anchored node, or the alias itself after a mistake.
func (b *builder) resolve(at *Node, syntax *ast.AliasNode) *Node {
	target, ok := b.anchors[syntax.Value.GetToken().Value]
	switch {
	case !ok:
		b.giveUp(at, wording.Wrong("no anchor of this name is complete before this alias",
			"mark an earlier value with &name, or put the text in quotes"))
	case b.expanded > maxAliased:
	case b.expanded+target.value.size > maxAliased:
		b.expanded = maxAliased + 1
		b.giveUp(at, wording.Wrong(fmt.Sprintf("aliases expand to more than the limit of %d values", maxAliased), "use fewer aliases"))
	default:
		b.expanded += target.value.size
		b.aliases = append(b.aliases, alias{target, syntax})
		return target.value
	}
	return at
}

func (b *builder) fillMap(node *Node, pairs []*ast.MappingValueNode) {
	node.Kind = Map
	node.Entries = make([]Entry, 0, len(pairs))
	lines := map[string]int{}
	var merged []*Node
	for _, pair := range pairs {
		key := b.build(pair.Key, pair.GetToken())
		value := b.build(pair.Value, pair.Key.GetToken())
		node.size += key.size + value.size
		line, repeated := lines[key.Text]
		switch {
		case pair.Key.IsMergeKey() && value.Kind == List:
			merged = append(merged, value.Items...)
		case pair.Key.IsMergeKey():
			merged = append(merged, value)
		case key.Kind != Scalar:
			b.giveUp(key, wording.Wrong("this key is not text", "write key: value"))
		case repeated:
			cause := fmt.Sprintf("%s is given twice, first on line %d", wording.Quote(key.Text), line)
			b.mistakes = append(b.mistakes, wording.Wrong(cause, "keep one of them").At(key.Line, key.Column))
		default:
			lines[key.Text] = key.Line
			node.Entries = append(node.Entries, Entry{key, value, pair})
		}
	}
	for _, source := range merged {
		b.merge(node, source, lines)
	}
}

// merge adds to node the entries of source whose keys are not yet in lines.
func (b *builder) merge(node, source *Node, lines map[string]int) {
	if source.Kind != Map && !b.hopeless {
		b.giveUp(source, wording.Wrong("<< merges only mappings", "give it the alias of a mapping"))
	}
	for _, entry := range source.Entries {
		if _, overridden := lines[entry.Key.Text]; !overridden {
			lines[entry.Key.Text] = entry.Key.Line
			node.Entries = append(node.Entries, entry)
		}
	}
}
