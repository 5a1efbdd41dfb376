package designs

import (
	"slices"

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
}

func wrap(around func(escrow, *node.Config) node.Node) node.Design {
	return func(config *node.Config) (func() node.Node, error) {
		newReplica, err := replica.Design(config)
		if err != nil {
			return nil, err
		}
		return func() node.Node { return around(newReplica().(escrow), config) }, nil
	}
}

// stepAgain gives a node a further input within one step, and adds its effects to out.
func stepAgain(inner node.Node, in *node.Input, out *node.Effects) {
	for i := range out.Writes {
		out.Writes[i].Data = slices.Clone(out.Writes[i].Data) // the node is about to reuse them
	}
	var more node.Effects
	inner.Step(in, &more)
	out.Writes, out.Sends = append(out.Writes, more.Writes...), append(out.Sends, more.Sends...)
	out.Answers, out.Timers = append(out.Answers, more.Answers...), append(out.Timers, more.Timers...)
}

func accountWith(inner escrow, peer model.ID) node.Account {
	for _, account := range inner.AppendAccounts(nil) {
		if account.Peer == node.Identity(peer) {
			return account
		}
	}
	return node.Account{}
}
