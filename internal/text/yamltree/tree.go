// Package yamltree reads YAML into a plain tree with positions. Aliases and merge
// keys are resolved. Scalars stay text, since only a key says whether no or 1 is
// a name. An [Editor] changes values in the text, and leaves all else as it is.
//
// The parser is goccy/go-yaml, behind the limits of limits.go. go.yaml.in/yaml/v4 needs no
// limits, but refuses files that users have: with a %YAML 1.2 line, a JSON escape of a
// surrogate pair, an anchor such as &são, or no space in {key:[value]}.
package yamltree

import "github.com/goccy/go-yaml/ast"

// Kind is the shape of a [Node].
type Kind uint8

// The kinds. Empty is a value that was left out, as after "key:".
const (
	Empty Kind = iota
	Scalar
	List
	Map
)

// Node is a value. All aliases of an anchor share one Node.
type Node struct {
	Kind         Kind
	Line, Column int
	// Text is a Scalar without its quotes and escapes.
	Text string
	// Null marks Empty, and the scalars null and ~.
	Null    bool
	Items   []*Node
	Entries []Entry
	// size counts the nodes at and below this one, with aliases expanded.
	size int
	// syntax is what it was built from, without an anchor or tag. It is nil if it is Empty.
	syntax ast.Node
}

// Entry is a key of a Map, which is a Scalar, and its value.
type Entry struct {
	Key, Value *Node
	// pair is where it is written, which for a merged entry is in another mapping.
	pair *ast.MappingValueNode
}

// Named is an [Entry] whose key the user chooses, and whose value has been read.
type Named[T any] struct {
	Key   *Node
	Value T
}

// Get returns the value of a key, or nil.
func (n *Node) Get(key string) *Node { return n.Entry(key).Value }

// Entry returns the entry of a key, or the zero Entry.
func (n *Node) Entry(key string) Entry {
	for _, entry := range n.Entries {
		if entry.Key.Text == key {
			return entry
		}
	}
	return Entry{}
}
