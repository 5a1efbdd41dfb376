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
	heard := &l.acquaintance.heard
	if m.From == l.peer && heard.Born != m.Born && heard.Born != 0 {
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
	heard.Born = m.Born
	heard.Mark = max(heard.Mark, m.Mark)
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
	} else if m.Reply >= wire.AtOnce && m.Mark < heard.Mark {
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
	if m.From.ID == l.peer.ID && m.Mark > l.acquaintance.heard.EarlierMark {
		l.acquaintance.heard.EarlierMark = m.Mark
		reply = wire.AtOnce
	}
	r.send(l, reply)
}

// hear takes in the newest message of a link.
func (r *replica) hear(l *link, m *wire.Message) {
	if m.Advert != l.advert {
		r.scope.hearAdvert(l, m.Advert)
		r.planSoon()
	}
	l.heard = m.Seq
	l.totals.confirmed = m.Received
	l.greeting.isRelayed = m.Polling
	r.search.hearDecline(l, m.Declined)
	if ack := min(m.Ack, l.told); ack > l.acked {
		r.hearAck(l, ack)
	}
	if m.Poll > 0 {
		r.poll.relay(l, m.Poll)
	}
	r.search.hearAsk(l, &m.Ask)
	if l.theirAsk.isOpen() {
		r.noteAsk(&l.theirAsk)
	}
	if r.rationing != nil {
		r.rationing.hear(l, m.Supply)
	}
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
		r.planSoon() // a wish may have been lost, or held back
		if r.rationing != nil {
			r.rationing.noteRecovery()
		}
	}
	l.hearAck(ack, r.now, r.GossipEvery)
	if l.ourAsk.isOpen() && !l.lacks(l.awaited) {
		// The peer holds the ask. Repeating it shows if the peer has gone since.
		l.resendAt = r.now + 2*l.roundTrip
	}
	r.wakeBy(l.resendAt)
}

// meet starts the exchange afresh with a peer that has restarted, and so has
// forgotten all that it acknowledged.
func (r *replica) meet(l *link, peer wire.Session) {
	heard := &l.acquaintance.heard
	*heard = wire.Heard{EarlierMark: max(heard.EarlierMark, heard.Mark)}
	isReplaced := peer.ID != l.peer.ID
	if isReplaced {
		r.search.dropAsk(l)
		*heard = wire.Heard{}
		l.totals.lastGrant = 0
		l.totals.confirmed = 0
		l.advert = wire.Advert{}
		r.gossipSoon()
	}
	r.line.removeAsker(l)
	l.startOver()
	if r.rationing != nil {
		r.rationing.forget(l)
	}
	l.peer = peer
	l.acquaintance.met = r.nextSeq()
	l.theirAsk.declined = 0
	l.greeting.isRelayed = false
	l.wishes = wishes{}
	l.totals.sent, l.totals.received = r.books.totalsWith(peer.ID)
	r.scope.forget(l, isReplaced)
	r.send(l, wire.AtOnce)
}

// mergeCells merges a message's rows, and stores the totals that have risen.
func (r *replica) mergeCells(cells []model.Cell, source *link) error {
	rowStart, rowChanged := 0, false
	for i := range cells {
		cell := &cells[i]
		rise, err := r.books.state.MergeCell(*cell)
		if err != nil {
			return err
		}
		if rise > 0 {
			r.hearCell(cell, source)
			rowChanged = true
		}
		if i+1 < len(cells) && cells[i+1].Owner == cell.Owner {
			continue
		}
		isNewIdentity := r.noteIdentity(cell.Owner)
		if isNewIdentity || rowChanged {
			r.planSoon()
			r.scope.hearRow(cells[rowStart:i+1], source)
		}
		rowStart, rowChanged = i+1, false
	}
	return nil
}

// noteIdentity learns that an identity exists, and reports whether that is news to the scope.
func (r *replica) noteIdentity(id model.ID) bool {
	if int(id) < len(r.Budgets) {
		return false
	}
	return r.noteSuccessor(id)
}

// noteSuccessor also turns a link to the new identity, however word of it has come:
// what is granted to the old one is lost.
func (r *replica) noteSuccessor(id model.ID) bool {
	_, _ = r.books.state.MergeCell(model.Cell{Owner: id, Column: model.Spent}) // so that it can be granted to
	if l := r.linkTo(r.replicaOf(id)); l != nil && l.peer.ID < id {
		r.meet(l, wire.Session{ID: id, Boot: 1})
	}
	isNews := r.scope.noteIdentity(id)
	if isNews && r.poll.isOpen() {
		r.poll.greetAll() // whoever has yet to hear of it may be alone in knowing of the old one's last grants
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
	r.line.reserve()
	r.search.noteProgress(source)
}
