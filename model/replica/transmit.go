package replica

import (
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model/node"
)

// gossip tells each neighbour what is new to it. A round with nothing to say is the last.
func (r *replica) gossip() {
	r.scope.beginRound()
	r.gossipAt = never
	for i := range r.links {
		if l := &r.links[i]; l.owesAck || r.hasNews(l) {
			r.send(l, wire.NoReply)
			r.gossipSoon()
		}
	}
}

// answerPoll tells the neighbour for which this replica polls all that has come of it, once that is complete.
func (r *replica) answerPoll() {
	p := &r.search.poll
	if p.open() && r.now < p.endsAt {
		r.wakeBy(p.endsAt)
		return
	}
	r.scope.beginRound()
	r.send(p.parent, wire.AtOnce)
	p.parent, p.relayAt = nil, r.now+p.trust
}

// hasNews reports whether there is a change that the link has never carried.
func (r *replica) hasNews(l *link) bool {
	return r.ownNews > l.told || r.otherNews > l.told && r.scope.hasNews(l)
}

// transmit builds a link's message from the state at the end of the step.
func (r *replica) transmit(l *link) {
	m := r.messages.Get()
	m.Counter = r.fingerprint
	m.From = r.session
	m.Born = r.born
	m.Mark = r.books.mark
	m.To = l.peer
	m.Heard = l.heardOf
	m.Received = l.received
	m.Seq = r.nextSeq()
	m.Ack = l.heard
	m.Declined = l.declined
	m.Advert = wire.Advert{Weight: r.moving.weight, Seen: r.moving.seen}
	if m.Supply = (wire.Supply{}); l.branch != nil {
		m.Supply = r.rationer.tell(l, r.Balance())
	}
	if m.Poll, m.Polling = 0, r.search.poll.parent == l; l.lacks(l.greeted) {
		m.Poll = r.search.poll.timeLeftFor(l)
	}
	if r.scope.tell(l, m); l.lacks(l.met) && !l.draft.view {
		m.Cells = r.books.state.AppendRow(m.Cells, l.peer.ID) // by which it can tell if its disk is old
	}
	if m.Wish = l.draft.wish; m.Wish != 0 {
		l.wished = m.Seq
	}
	if m.Ask = l.ask; l.asking() {
		m.Ask.Within = r.waiting.lastDeadline() - r.now - l.latency
	}
	news := r.hasNews(l)
	if m.Reply = l.draft.reply; m.Reply == wire.NoReply && news {
		m.Reply = wire.WithGossip
	} else if m.Reply == wire.AtOnce && l.lacks(l.viewAsked) && r.now < l.greetingEndsAt {
		m.Reply = wire.WithView // the first try was lost, or went to a process that has ended
	}
	if m.Reply != wire.NoReply {
		l.await(m, !news && !l.draft.fresh, r.now, r.GossipEvery)
		if r.wakeBy(l.resendAt); l.asking() {
			r.wakeBy(l.doubtAt)
		}
	}
	r.out.Sends = append(r.out.Sends, node.Send{To: l.replica, Class: l.class(), Message: m})
	l.draft, l.owesAck, l.told = draft{}, false, m.Seq
}
