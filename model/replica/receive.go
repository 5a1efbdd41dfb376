package replica

import (
	"errors"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
)

func (r *replica) receive(from int, message any) {
	m, ok := message.(*wire.Message)
	l := r.linkTo(from)
	if !ok || m == nil || l == nil || !r.belongs(m, l) {
		r.dropped++
		return
	}
	if why := r.outdatedBy(m); why != nil {
		r.halt(why)
		return
	}
	if m.From == l.peer && l.heardOf.Born != m.Born && l.heardOf.Born != 0 {
		r.send(l, wire.NoReply) // it is a twin of the process that this link knows, and halts on hearing so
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
			r.halt(errOldDisk)
		} else {
			r.dropped++
		}
		return
	}
	if m.From.After(l.peer) {
		r.noteIdentity(m.From.ID)
		r.meet(l, m.From)
	}
	if m.From != l.peer {
		r.hearEarlier(l, m)
		return
	}
	l.heardOf.Born, l.heardOf.Mark = m.Born, max(l.heardOf.Mark, m.Mark)
	if m.To != r.session {
		// It leaves out what an earlier process acknowledged, so it must not be
		// acknowledged itself. The reply tells the peer to start over.
		if m.Seq > l.heard {
			r.correct(l)
		}
		return
	}
	if m.Seq > l.heard {
		r.hear(l, m)
	} else if m.Reply >= wire.AtOnce && m.Mark < l.heardOf.Mark {
		r.correct(l) // it is late, or from a twin that was born at the same wall time
	}
	if m.Wish != 0 {
		r.hearWish(l, m)
	}
}

// correct answers a peer that is out of date. Once in a round trip will do: replies to every
// copy would multiply while a process keeps restarting.
func (r *replica) correct(l *link) {
	if l.probedAt <= r.now-l.roundTrip {
		l.probedAt = r.now
		r.send(l, wire.AtOnce)
	}
}

// belongs reports whether a message is of this counter, and was sent on this link.
func (r *replica) belongs(m *wire.Message, l *link) bool {
	return m.Counter == r.fingerprint && r.replicaOf(m.From.ID) == l.replica && r.replicaOf(m.To.ID) == r.here
}

// hearEarlier answers a session that should have ended. Most often its message is just
// late, but if that process still runs, or did more than its heir knows, one of them must halt.
func (r *replica) hearEarlier(l *link, m *wire.Message) {
	reply := wire.NoReply
	if m.From.ID == l.peer.ID && m.Mark > l.heardOf.EarlierMark {
		l.heardOf.EarlierMark, reply = m.Mark, wire.AtOnce
	}
	r.send(l, reply)
}

// hear takes in the newest message of a link.
func (r *replica) hear(l *link, m *wire.Message) {
	if m.Advert != l.advert {
		r.scope.hearAdvert(l, m.Advert)
		r.stir()
	}
	l.heard, l.confirmed, l.polling = m.Seq, m.Received, m.Polling
	if m.Declined != 0 && m.Declined == l.ask.Number {
		l.declinedAt = r.now
		r.waiting.dropAsk(l)
	}
	if ack := min(m.Ack, l.told); ack > l.acked {
		r.hearAck(l, ack)
	}
	if m.Poll > 0 {
		r.search.poll.relay(l, m.Poll)
	}
	if r.waiting.hearAsk(l, &m.Ask); l.isAsked() {
		r.notePlea(&l.plea)
	}
	r.hearSupply(l, m.Supply)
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
		if r.rationer != nil {
			r.rationer.reviewSoon()
		}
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
	l.heardOf = wire.Heard{EarlierMark: max(l.heardOf.EarlierMark, l.heardOf.Mark)}
	isReplaced := peer.ID != l.peer.ID
	if isReplaced {
		r.waiting.dropAsk(l)
		l.granted, l.confirmed, l.heardOf, l.advert = 0, 0, wire.Heard{}, wire.Advert{}
		r.gossipSoon()
	}
	r.waiting.closePlea(l)
	l.startOver()
	if l.branch != nil {
		*l.branch = branch{}
		r.rationer.regrow()
		r.rationer.reviewSoon()
	}
	l.peer, l.met, l.declined, l.wished, l.wishHeard, l.polling = peer, r.nextSeq(), 0, 0, 0, false
	l.wishOpen = 0
	l.sent, l.received = r.books.totalsWith(peer.ID)
	r.scope.forget(l, isReplaced)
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
		if rise > 0 {
			r.hearCell(cell, source)
			changed = true
		}
		if i+1 == len(cells) || cells[i+1].Owner != cell.Owner {
			if r.noteIdentity(cell.Owner) || changed {
				r.stir()
				r.scope.hearRow(cells[start:i+1], source)
			}
			start, changed = i+1, false
		}
	}
	return nil
}

// noteIdentity learns that an identity exists, and reports whether that is news to the scope.
func (r *replica) noteIdentity(id model.ID) bool {
	return int(id) >= len(r.Budgets) && r.noteSuccessor(id)
}

// noteSuccessor also turns a link to the new identity, however word of it has come:
// what is granted to the old one is lost.
func (r *replica) noteSuccessor(id model.ID) bool {
	_, _ = r.books.state.MergeCell(model.Cell{Owner: id, Column: model.Spent}) // so that it can be granted to
	if l := r.linkTo(r.replicaOf(id)); l != nil && l.peer.ID < id {
		r.meet(l, wire.Session{ID: id, Boot: 1})
	}
	isNews := r.scope.noteIdentity(id)
	if isNews && r.search.poll.open() {
		r.greetAll() // whoever has yet to hear of it may be alone in knowing of the old one's last grants
	}
	return isNews
}

// hearCell takes note of a higher total in another's row.
func (r *replica) hearCell(cell *model.Cell, source *link) {
	to, isGrant := cell.Receiver()
	if !isGrant || to != r.session.ID {
		r.books.storage.Put(*cell)
		if isGrant {
			r.noteIdentity(to)
		}
		return
	}
	r.enter(*cell)
	r.waiting.fund()
	r.search.noteBudget()
	if source != nil {
		source.declinedAt = longAgo
	}
}
