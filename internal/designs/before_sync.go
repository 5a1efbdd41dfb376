package designs

import "github.com/escrowsim/escrowsim/model/node"

// beforeSync tells the replica that each write is durable as soon as it is made,
// and itself holds back only its answers, or only its messages.
type beforeSync struct {
	escrow
	earlyAnswers bool
	written      int64
	gate         node.Gate
}

func newAnswerBeforeSync(inner escrow, _ *node.Config) node.Node {
	return &beforeSync{escrow: inner, earlyAnswers: true}
}

func newSendBeforeSync(inner escrow, _ *node.Config) node.Node { return &beforeSync{escrow: inner} }

func (b *beforeSync) Step(in *node.Input, out *node.Effects) {
	if in.Kind != node.WritesSynced {
		b.escrow.Step(in, out)
		b.written += int64(len(out.Writes))
		stepAgain(b.escrow, &node.Input{Kind: node.WritesSynced, Now: in.Now, Wall: in.Wall, Synced: b.written}, out)
	}
	gated := node.Effects{Writes: out.Writes}
	if b.earlyAnswers {
		gated.Sends = out.Sends
		b.gate.Pass(in, &gated)
		out.Sends = gated.Sends
	} else {
		gated.Answers = out.Answers
		b.gate.Pass(in, &gated)
		out.Answers = gated.Answers
	}
}
