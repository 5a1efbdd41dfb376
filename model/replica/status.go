package replica

import (
	"time"

	"github.com/escrowsim/escrowsim/model/node"
)

// Status is what a replica knows of itself as of its last step, for a host's logs,
// metrics and health checks. Of a halted replica, only Identity, Halted and Dropped are set.
type Status struct {
	Identity node.Identity
	// Halted is why it serves nothing, or nil.
	Halted  error
	Balance int64
	// Value is its estimate of what all replicas could still spend: the counter's value
	// above the floor, less what replaced identities took with them. Under NeighboursOnly
	// it covers only the replica and its neighbours.
	Value int64
	// InTransit is the sum of that of its Links.
	InTransit int64
	// Waiting holds the spends that wait for budget, the oldest first.
	Waiting []WaitingSpend
	Links   []LinkStatus
	// Dropped counts the messages that were of another counter, sender or receiver, or were invalid.
	Dropped int64
}

// WaitingSpend is a spend that the balance does not cover yet.
type WaitingSpend struct {
	Op     node.Op
	Amount int64
	Waited time.Duration
}

// LinkStatus is the health of the link to one neighbour.
type LinkStatus struct {
	Replica int
	// Identity is the neighbour's newest, as far as is known.
	Identity node.Identity
	// Silent says that two answers in a row are overdue. An idle link is not tested.
	Silent bool
	// Backoff is the time between resends, or 0 if none has been needed.
	Backoff time.Duration
	// InTransit is what was granted to the neighbour and not yet confirmed. After a
	// restart that is all that was ever granted, until the neighbour first answers.
	InTransit int64
	// Asked is what this replica is waiting for from the neighbour, and Owed the reverse.
	Asked, Owed int64
	// Settled says that the neighbour has acknowledged all that there is to tell it.
	Settled bool
}

// StatusOf reports false unless n is a node of this package that has been started.
// Call it between steps.
func StatusOf(n node.Node) (Status, bool) {
	r, ok := n.(*replica)
	if !ok || r.out == nil {
		return Status{}, false
	}
	s := Status{Identity: node.Identity(r.session.ID), Halted: r.halted, Dropped: r.dropped}
	if r.halted != nil {
		return s, true
	}
	s.Balance = r.Balance()
	s.Value = r.scope.value()
	for i := range r.line.spends.Len() {
		spend := r.line.spends.At(i)
		s.Waiting = append(s.Waiting, WaitingSpend{spend.op, spend.amount, r.now - spend.arrived})
	}
	s.Links = r.AppendLinks(nil)
	for _, l := range s.Links {
		s.InTransit += l.InTransit
	}
	return s, true
}

// AppendLinks implements [Hosted].
func (r *replica) AppendLinks(links []LinkStatus) []LinkStatus {
	if r.halted != nil {
		return links
	}
	for i := range r.links {
		l := &r.links[i]
		links = append(links, LinkStatus{
			Replica: l.replica, Identity: node.Identity(l.peer.ID), Silent: l.inDoubt(r.now), Backoff: l.backoff,
			InTransit: max(l.totals.sent-l.totals.confirmed, 0), Asked: max(l.ourAsk.Total-l.totals.received, 0), Owed: max(l.owed(), 0),
			Settled: !l.lacks(l.awaited) && !r.hasNews(l),
		})
	}
	return links
}
