package designs

import (
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// borrowerWrites takes what it asks for: it raises the donor's total in its own
// view at once, and the ask only tells the donor to follow.
type borrowerWrites struct{ escrow }

func newBorrowerWrites(inner escrow, _ *node.Config) node.Node { return borrowerWrites{inner} }

func (b borrowerWrites) Step(in *node.Input, out *node.Effects) {
	b.escrow.Step(in, out)
	for i := 0; i < len(out.Sends); i++ {
		if m := out.Sends[i].Message.(*wire.Message); m.Ask.Number != 0 {
			taken := &wire.Message{
				Header: wire.Header{Counter: m.Counter, From: m.To, To: m.From},
				Cells:  []model.Cell{{Owner: m.To.ID, Column: model.Column(m.From.ID), Total: m.Ask.Total}},
			}
			stepAgain(b.escrow, &node.Input{Kind: node.Received, Now: in.Now, Wall: in.Wall, From: out.Sends[i].To, Message: taken}, out)
		}
	}
}
