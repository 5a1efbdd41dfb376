// Package replica is the escrow protocol, as a pure state machine that a
// simulator or a real server can host. docs/protocol.md gives its rules and
// the reason for each.
//
// Safety rests on three duties of order, all kept in Step:
//
//   - A replica changes only its own row, and only after checking its own balance.
//   - All that one step changes is one record on disk, so a crash cannot keep a
//     spend and lose the received total that paid for it.
//   - No answer or message leaves before every earlier record is durable. That
//     includes gossip and acknowledgements: a peer that has heard of a grant may
//     spend it, and a peer whose total was acknowledged stops resending it.
//
// Safety also depends on the host: docs/hosting.md lists its duties.
package replica

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// replica joins the parts, each of which has a file of its name. A part knows only
// those that are listed before it.
type replica struct {
	wire.Codec
	peers
	books   books
	scope   scope
	waiting waiting
	fetcher fetcher
	moving  moving

	// halted is set when the replica finds that it cannot trust its own row.
	halted bool
	gate   node.Gate
	out    *node.Effects // of the current step
}

// Step implements [node.Node].
func (r *replica) Step(in *node.Input, out *node.Effects) {
	r.now, r.out = in.Now, out
	switch {
	case in.Kind == node.WritesSynced:
		r.gate.Pass(in, out)
		return
	case in.Kind == node.Start:
		r.start(in)
	case in.Kind == node.Requested:
		r.handleRequest(&in.Request, in.Wall)
	case r.halted:
	case in.Kind == node.Received:
		r.receive(in.From, in.Message)
	case in.Kind == node.TimerFired && time.Duration(in.Timer) == r.timerAt:
		r.wake()
	}
	if !r.halted {
		if !r.waiting.provided {
			r.advance()
		}
		r.books.store(r.session, out)
		for _, l := range r.toSend {
			r.transmit(l)
		}
		r.setTimer(out)
	}
	r.toSend = r.toSend[:0]
	r.gate.Pass(in, out)
}

func (r *replica) start(in *node.Input) {
	r.clearAlarm()
	boot, err := r.books.load(in.Disk, model.ID(in.Identity), r.budgets)
	if err != nil {
		r.halted = true
		return
	}
	r.open(wire.Session{ID: model.ID(in.Identity), Boot: boot + 1})
	for i := range r.links {
		r.links[i].sent, r.links[i].received = r.books.totalsWith(r.links[i].peer.ID)
	}
	r.scope, r.waiting.peers = r.newScope(&r.peers, r.books.state), &r.peers
	r.fetcher = newFetcher(&r.waiting, r.scope)
	r.startMover()
	if r.restarted() { // on the cluster's first start there is nothing to tell, and nothing to learn
		r.greetAll()
	}
}

// halt stops for good a replica that was restored or cloned behind its back.
// What it would spend now may already have been spent.
func (r *replica) halt() {
	r.halted, r.books.balance = true, 0
	for r.waiting.spends.Len() > 0 {
		r.refuseOldest(reasonHalted)
	}
}

// wake does whatever is due, and finds the next time at which something is.
func (r *replica) wake() {
	r.clearAlarm()
	r.waiting.reconsider()
	if r.moving.planAt <= r.now {
		r.planMoves()
	}
	if r.gossipAt <= r.now {
		r.gossip()
	}
	r.wakeBy(min(r.gossipAt, r.moving.planAt))
	for i := range r.links {
		l := &r.links[i]
		if l.asking() && l.inDoubt(r.now) {
			r.waiting.dropAsk(l)
			r.probeIfInDoubt()
		} else if l.asking() {
			r.wakeBy(l.doubtAt)
		}
		r.resendIfDue(l)
	}
}

// Balance implements [node.Node].
func (r *replica) Balance() int64 { return r.books.balance }

// Revision implements [node.Accountant].
func (r *replica) Revision() uint64 { return r.books.revision }

// AppendAccounts implements [node.Accountant].
func (r *replica) AppendAccounts(accounts []node.Account) []node.Account {
	return append(accounts, r.books.accounts...)
}

// AppendView implements [node.Viewer].
func (r *replica) AppendView(view []node.Holding) []node.Holding {
	if r.halted {
		return view
	}
	return r.scope.appendView(view)
}
