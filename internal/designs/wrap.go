package designs

import (
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
)

// escrow is a node of the real protocol. A broken design embeds it, and stands
// between it and the host.
type escrow interface {
	node.Node
	node.Accountant
	node.Viewer
	node.Codec
	node.Halter
	node.Debtor
}

func wrap(around func(escrow, *node.Config) node.Node) node.Design {
	return func(config *node.Config) (func() node.Node, error) {
		newReplica, err := replica.Design(config)
		if err != nil {
			return nil, err
		}
		return func() node.Node { return around(&trusting{escrow: newReplica().(escrow)}, config) }, nil
	}
}

// trusting keeps from a replica all by which it could find that its disk is old. The
// halt would hide some flaws, though only in the runs in which a peer speaks in time.
type trusting struct {
	escrow
	session wire.Session // as far as its messages have shown
}

func (t *trusting) Step(in *node.Input, out *node.Effects) {
	switch m, _ := in.Message.(*wire.Message); {
	case in.Kind == node.Start:
		t.session = wire.Session{ID: model.ID(in.Identity), Boot: 1}
	case in.Kind != node.Received:
	case m.To.After(t.session):
		return
	default:
		censored := wire.Message{Header: m.Header}
		told := *in
		censored.Born = 0
		censored.Heard = wire.Heard{}
		censored.Cells = slices.DeleteFunc(slices.Clone(m.Cells), func(cell model.Cell) bool { return cell.Owner == t.session.ID })
		told.Message, in = &censored, &told
	}
	t.escrow.Step(in, out)
	if len(out.Sends) > 0 {
		t.session = out.Sends[0].Message.(*wire.Message).From
	}
}

// stepAgain gives a node a further input within one step, and adds its effects to out.
func stepAgain(inner node.Node, in *node.Input, out *node.Effects) {
	for i := range out.Writes {
		out.Writes[i].Data = slices.Clone(out.Writes[i].Data) // the node is about to reuse them
	}
	var more node.Effects
	inner.Step(in, &more)
	out.Writes = append(out.Writes, more.Writes...)
	out.Sends = append(out.Sends, more.Sends...)
	out.Answers = append(out.Answers, more.Answers...)
	out.Timers = append(out.Timers, more.Timers...)
	out.Debits = append(out.Debits, more.Debits...)
}

func accountWith(inner escrow, peer model.ID) node.Account {
	for _, account := range inner.AppendAccounts(nil) {
		if account.Peer == node.Identity(peer) {
			return account
		}
	}
	return node.Account{}
}
