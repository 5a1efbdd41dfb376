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
	m.Heard = l.acquaintance.heard
	m.Received = l.totals.received
	m.Seq = r.nextSeq()
	m.Ack = l.heard
	m.Declined = l.theirAsk.declined
	m.Advert = wire.Advert{Weight: r.moving.weight, Seen: r.moving.seen}
	m.Supply = wire.Supply{}
	if r.rationing != nil {
		m.Supply = r.rationing.tell(l)
	}
	r.poll.tell(l, m)
	r.scope.tell(l, m)
	if l.lacks(l.acquaintance.met) && !l.draft.view {
		m.Cells = r.books.state.AppendRow(m.Cells, l.peer.ID) // by which it can tell if its disk is old
	}
	m.Wish = l.draft.wish
	if m.Wish != 0 {
		l.wishes.sent = m.Seq
	}
	m.Ask = l.ourAsk.Ask
	if l.ourAsk.isOpen() {
		m.Ask.Within = r.line.lastTimeout() - r.now - l.latency
	}
	news := r.hasNews(l)
	m.Reply = r.replyWanted(l, news)
	if m.Reply != wire.NoReply {
		l.await(m, !news && !l.draft.fresh, r.now, r.GossipEvery)
		r.wakeBy(l.resendAt)
		if l.ourAsk.isOpen() {
			r.wakeBy(l.doubtAt)
		}
	}
	r.out.Sends = append(r.out.Sends, node.Send{To: l.replica, Class: l.class(), Message: m})
	l.draft = draft{}
	l.owesAck = false
	l.told = m.Seq
}

// replyWanted returns how the peer is to acknowledge a link's message.
func (r *replica) replyWanted(l *link, hasNews bool) wire.Urgency {
	switch reply := l.draft.reply; {
	case reply == wire.NoReply && hasNews:
		return wire.WithGossip
	case reply == wire.AtOnce && l.lacks(l.greeting.viewAsked) && r.now < l.greeting.endsAt:
		return wire.WithView // the first try was lost, or went to a process that has ended
	default:
		return reply
	}
}
