package yamltree

import (
	"fmt"

	"github.com/goccy/go-yaml/token"

	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// The limits on a document.
const (
	// maxDepth is how deep lists and mappings may nest.
	maxDepth = 16
	// maxKeys is how many keys one indented mapping may have.
	maxKeys = 5000
	// maxKeyBytes is how long a key may be.
	maxKeyBytes = 1024
	// maxEmpty is how many values may be left out, as after "key:".
	maxEmpty = 1000
	// maxAliased is how many values all aliases together may stand for.
	maxAliased = 1_000_000
)

// gauge measures a document from its tokens, before the library's parser runs.
// That parser's cost grows with the square of depth, of the keys in a mapping and
// of the values left out, and with the length of keys.
type gauge struct {
	blocks []block
	// brackets holds the opening token of each [ and { that is open.
	brackets []token.Type
	empty    int
}

// block is an indented list or mapping that is open.
type block struct{ column, keys int }

func checkLimits(all token.Tokens) *wording.Mistake {
	tokens := make(token.Tokens, 0, len(all))
	for _, t := range all {
		if t.Type != token.CommentType {
			tokens = append(tokens, t)
		}
	}
	var g gauge
	for i, t := range tokens {
		previous := tokens[max(i-1, 0)]
		if g.leavesValueOut(tokens[max(i-2, 0)], previous, t) {
			g.empty++
		}
		g.step(previous, t)
		var excess string
		switch {
		case len(g.blocks)+len(g.brackets) > maxDepth:
			excess = fmt.Sprintf("values nest deeper than the limit of %d levels", maxDepth)
		case len(g.blocks) > 0 && g.blocks[len(g.blocks)-1].keys > maxKeys:
			excess = fmt.Sprintf("this mapping has more than the limit of %d keys", maxKeys)
		case t.Type == token.MappingValueType && len(previous.Value) > maxKeyBytes:
			excess = fmt.Sprintf("this key is longer than the limit of %d bytes", maxKeyBytes)
		case g.empty > maxEmpty:
			excess = fmt.Sprintf("more values are left empty than the limit of %d", maxEmpty)
		default:
			continue
		}
		return wrongAt(previous, excess, "check that this is the right file, and its brackets and indentation")
	}
	return nil
}

func (g *gauge) step(previous, t *token.Token) {
	switch t.Type {
	case token.SequenceStartType, token.MappingStartType:
		g.brackets = append(g.brackets, t.Type)
	case token.SequenceEndType, token.MappingEndType:
		g.brackets = g.brackets[:max(len(g.brackets)-1, 0)]
	case token.SequenceEntryType, token.MappingKeyType:
		g.enter(t.Position.Column)
	case token.MappingValueType:
		if len(g.brackets) == 0 {
			g.enter(previous.Position.Column).keys++
		}
	}
}

// enter closes the blocks to the right of column, and returns the one there.
func (g *gauge) enter(column int) *block {
	for len(g.blocks) > 0 && g.blocks[len(g.blocks)-1].column > column {
		g.blocks = g.blocks[:len(g.blocks)-1]
	}
	if len(g.blocks) == 0 || g.blocks[len(g.blocks)-1].column < column {
		g.blocks = append(g.blocks, block{column: column})
	}
	return &g.blocks[len(g.blocks)-1]
}

// leavesValueOut reports whether t stands where a value was due.
func (g *gauge) leavesValueOut(earlier, previous, t *token.Token) bool {
	if len(g.brackets) > 0 {
		endsItem := t.Type == token.CollectEntryType || t.Type == token.MappingEndType || t.Type == token.SequenceEndType
		loneKey := g.brackets[len(g.brackets)-1] == token.MappingStartType &&
			(earlier.Type == token.MappingStartType || earlier.Type == token.CollectEntryType) && previous.Indicator != token.FlowCollectionIndicator
		return endsItem && (previous.Type == token.MappingValueType || loneKey)
	}
	if len(g.blocks) == 0 || t.Position.Line == previous.Position.Line {
		return false
	}
	column := g.blocks[len(g.blocks)-1].column
	if previous.Type == token.MappingValueType && t.Type == token.SequenceEntryType {
		return t.Position.Column < column // a list may stand right below its key
	}
	isDue := previous.Type == token.MappingValueType || previous.Type == token.SequenceEntryType || earlier.Type == token.AnchorType
	return isDue && t.Position.Column <= column
}
