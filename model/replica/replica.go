// Package replica is the escrow protocol, as a pure state machine that a
// simulator or a real server can host. docs/internals/protocol.md gives its rules and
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
// Safety also depends on the host: docs/internals/hosting.md lists its duties.
package replica

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// replica joins the parts. Each is a type whose comment says what must hold of it, and
// names the parts that it uses, all of which are listed before it.
type replica struct {
	wire.Codec
	peers
	books     books
	file      *file // the books' storage, or nil if that is the host's
	scope     scope
	poll      poll
	line      line
	search    search
	moving    moving
	rationing rationing // nil unless the policy has [Policy.Ration]

	halted  error // why, once it has
	dropped int64 // messages
	auditor auditor
	gate    node.Gate
	out     *node.Effects // of the current step
}

// Step implements [node.Node].
func (r *replica) Step(in *node.Input, out *node.Effects) {
	r.now = in.Now
	r.out = out
	switch {
	case in.Kind == node.WritesSynced:
	case in.Kind == node.Start:
		r.start(in)
	case in.Kind == node.Requested:
		r.handleRequest(&in.Request, in.Wall)
	case r.halted != nil:
	case in.Kind == node.Received:
		r.receive(in.From, in.Message)
	case in.Kind == node.TimerFired && time.Duration(in.Timer) == r.timerAt:
		r.wake()
	}
	if r.halted == nil && in.Kind != node.WritesSynced {
		r.finishStep()
	}
	r.gate.Pass(in, out)
	if r.halted != nil {
		r.toSend = r.toSend[:0]
		withhold(out)
	}
}

// finishStep turns what the step has changed into effects.
func (r *replica) finishStep() {
	if !r.line.provided {
		r.serveLine()
	}
	if r.poll.parent != nil {
		r.poll.answerParent()
	}
	if r.file != nil {
		r.file.write(&r.books, r.session, r.out)
	}
	for _, l := range r.toSend {
		r.transmit(l)
	}
	r.toSend = r.toSend[:0]
	r.setTimer(r.out)
	r.auditor.steps++
	if r.auditor.isDue() {
		r.audit()
	}
}

// start leaves a storage that it cannot trust as it is.
func (r *replica) start(in *node.Input) {
	r.clearAlarm()
	r.session.ID = model.ID(in.Identity)
	saved, err := r.books.storage.Load(in)
	if err == nil {
		err = r.books.open(r.session.ID, r.cluster, saved.Cells)
	}
	if err != nil {
		r.halted = err
		return
	}
	r.open(saved.Boots+1, in.Wall)
	for _, account := range r.books.accounts { // in order, so that a neighbour's newest identity comes last
		if l := r.linkTo(r.Replica(account.Peer)); l != nil {
			l.peer.ID = model.ID(account.Peer)
			l.totals.sent, l.totals.received = account.Sent, account.Received
		}
	}
	r.scope = r.newScope(&r.peers, r.books.state)
	r.poll = newPoll(&r.peers, r.scope)
	r.line = line{peers: &r.peers}
	r.search = search{peers: &r.peers, line: &r.line, scope: r.scope, poll: &r.poll}
	r.startPolicy()
	switch {
	case saved.Settled: // the whole view, of which a start makes news, has been told
		r.ownNews, r.otherNews = 0, 0
	case r.restarted(): // on the cluster's first start there is nothing to tell, and nothing to learn
		for i := range r.links {
			r.links[i].acquaintance.met = r.nextSeq()
			r.poll.greet(&r.links[i])
		}
	}
}

// wake does whatever is due, and finds the next time at which something is.
func (r *replica) wake() {
	r.clearAlarm()
	r.line.reconsider()
	if r.rationing != nil {
		r.rationing.wake()
	}
	if r.moving.planAt <= r.now {
		r.planMoves()
	}
	if r.gossipAt <= r.now {
		r.gossip()
	}
	r.wakeBy(min(r.gossipAt, r.moving.planAt))
	for i := range r.links {
		l := &r.links[i]
		if l.ourAsk.isOpen() {
			r.search.watch(l)
		}
		r.resendIfDue(l)
		if l.wishes.putOff != 0 {
			r.lend(l, l.wishes.putOff)
		}
	}
}

// Balance implements [node.Node].
func (r *replica) Balance() int64 { return r.books.balance }

// Claims implements [node.Claimer].
func (r *replica) Claims() node.Claims {
	if !r.policy.Wait {
		return r.policy.Claims &^ node.Available
	}
	return r.policy.Claims
}

// Revision implements [node.Accountant].
func (r *replica) Revision() uint64 { return r.books.revision }

// AppendAccounts implements [node.Accountant].
func (r *replica) AppendAccounts(accounts []node.Account) []node.Account {
	return append(accounts, r.books.accounts...)
}

// AppendView implements [node.Viewer].
func (r *replica) AppendView(view []node.Holding) []node.Holding {
	if r.halted != nil {
		return view
	}
	return r.scope.appendView(view)
}
