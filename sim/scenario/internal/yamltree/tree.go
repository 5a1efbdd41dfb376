// Package yamltree reads YAML into a plain tree with positions. Aliases and merge
// keys are resolved. Scalars stay text, since only a key says whether no or 1 is
// a name.
package yamltree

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
}

// Entry is a key of a Map, which is a Scalar, and its value.
type Entry struct{ Key, Value *Node }

// Named is an [Entry] whose key the user chooses, and whose value has been read.
type Named[T any] struct {
	Key   *Node
	Value T
}

// Get returns the value of a key, or nil.
func (n *Node) Get(key string) *Node {
	for _, entry := range n.Entries {
		if entry.Key.Text == key {
			return entry.Value
		}
	}
	return nil
}
