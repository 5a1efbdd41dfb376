package replica

import (
	"errors"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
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
	m.From = r.session
	m.To = l.peer
	m.Seq = r.nextSeq()
	m.Ack = l.heard
	m.Declined = l.declined
	m.Advert = wire.Advert{Weight: r.moving.weight}
	r.scope.tell(l, m)
	if m.Wish = l.draft.wish; m.Wish != 0 {
		l.wished = m.Seq
	}
	if m.Ask = l.ask; l.asking() {
		m.Ask.Within = r.waiting.lastDeadline() - r.now - l.latency
	}
	if m.Reply = l.draft.reply; m.Reply == wire.NoReply && r.hasNews(l) {
		m.Reply = wire.WithGossip
	}
	if m.Reply != wire.NoReply {
		l.await(m, r.now, r.GossipEvery)
		if r.wakeBy(l.resendAt); l.asking() {
			r.wakeBy(l.doubtAt)
		}
	}
	r.out.Sends = append(r.out.Sends, node.Send{To: l.replica, Class: l.class(), Message: m})
	l.draft, l.owesAck, l.told = draft{}, false, m.Seq
}

func (r *replica) receive(from int, message any) {
	m, ok := message.(*wire.Message)
	l := r.linkTo(from)
	if !ok || l == nil {
		return
	}
	// Cells are facts, whichever session sent them and however long ago. But the
	// peer may have forgotten what an earlier process of its own sent.
	source := l
	if m.From != l.peer {
		source = nil
	}
	if err := r.mergeCells(m.Cells, source); err != nil {
		if errors.Is(err, model.ErrRolledBack) {
			r.halt()
		}
		return
	}
	if m.From.After(l.peer) {
		r.meet(l, m.From)
	}
	if m.From != l.peer {
		return
	}
	if m.To != r.session {
		// It leaves out what an earlier process acknowledged, so it must not be
		// acknowledged itself. The reply tells the peer to start over.
		if m.Seq > l.heard {
			r.send(l, wire.AtOnce)
		}
		return
	}
	if m.Seq > l.heard {
		r.hear(l, m)
	}
	if m.Wish != 0 {
		r.hearWish(l, m)
	}
}

// hear takes in the newest message of a link.
func (r *replica) hear(l *link, m *wire.Message) {
	if m.Advert != l.advert {
		r.scope.hearAdvert(l, m.Advert)
		r.stir()
	}
	l.heard = m.Seq
	if m.Declined != 0 && m.Declined == l.ask.Number {
		l.declinedAt = r.now
		r.waiting.dropAsk(l)
	}
	if m.Ack > l.acked {
		r.hearAck(l, m.Ack)
	}
	r.waiting.hearAsk(l, &m.Ask)
	switch m.Reply {
	case wire.AtOnce, wire.WithView:
		l.draft.view = m.Reply == wire.WithView
		r.send(l, wire.NoReply)
	case wire.WithGossip:
		l.owesAck = true
		r.gossipSoon()
	}
}

func (r *replica) hearAck(l *link, ack wire.Seq) {
	if l.backoff != 0 || l.inDoubt(r.now) {
		r.stir() // a wish may have been lost, or held back
	}
	if l.hearAck(ack, r.now, r.GossipEvery); l.asking() && !l.lacks(l.awaited) {
		// The peer holds the ask. Repeating it shows if the peer has gone since.
		l.resendAt = r.now + 2*l.roundTrip
	}
	r.wakeBy(l.resendAt)
}

// meet starts the exchange afresh with a peer that has restarted, and so has
// forgotten all that it acknowledged.
func (r *replica) meet(l *link, peer wire.Session) {
	if peer.ID != l.peer.ID {
		r.waiting.dropAsk(l)
		l.granted, l.advert = 0, wire.Advert{}
		_, _ = r.books.state.MergeCell(model.Cell{Owner: peer.ID, Column: model.Spent}) // so that it can be granted to
		r.gossipSoon()
	}
	r.waiting.closePlea(l)
	l.startOver()
	l.peer, l.declined, l.wished, l.wishHeard = peer, 0, 0, 0
	l.sent, l.received = r.books.totalsWith(peer.ID)
	r.scope.forget(l)
	r.send(l, wire.AtOnce)
}

// mergeCells merges a message's rows, and stores the totals that are for this replica.
func (r *replica) mergeCells(cells []model.Cell, source *link) error {
	start, changed := 0, false
	for i := range cells {
		cell := &cells[i]
		rise, err := r.books.state.MergeCell(*cell)
		if err != nil {
			return err
		}
		if to, isGrant := cell.Receiver(); rise > 0 && isGrant {
			r.hearGrant(cell, to, source)
		}
		if changed = changed || rise > 0; i+1 == len(cells) || cells[i+1].Owner != cell.Owner {
			if r.noteIdentity(cell.Owner) || changed {
				r.stir()
				r.scope.hearRow(cells[start:i+1], source)
			}
			start, changed = i+1, false
		}
	}
	return nil
}

// noteIdentity spares the scope the first identities, which it knows.
func (r *replica) noteIdentity(id model.ID) bool {
	return int(id) >= len(r.Budgets) && r.scope.noteIdentity(id)
}

// hearGrant takes note of a higher total, and stores it if it is for this replica.
func (r *replica) hearGrant(cell *model.Cell, to model.ID, source *link) {
	if to != r.session.ID {
		r.noteIdentity(to)
		return
	}
	r.enter(*cell)
	r.waiting.fund()
	if source != nil {
		source.declinedAt = longAgo
	}
}
