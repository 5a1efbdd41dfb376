package replica

import (
	"errors"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// send has one message go out on a link at the end of this step.
func (r *replica) send(l *link, reply wire.Urgency) {
	if !l.queued {
		l.queued, l.reply = true, wire.NoReply
		r.toSend = append(r.toSend, l)
	}
	l.reply = max(l.reply, reply)
}

// transmit builds a link's message from the state at the end of the step.
func (r *replica) transmit(l *link) {
	m := r.messages.Get()
	m.From = r.session
	m.To = l.peer
	m.Seq = r.tick()
	m.Ack = l.heard
	m.Declined = l.declined
	m.Advert = wire.Advert{Weight: r.moving.weight}
	switch {
	case r.NeighboursOnly:
		r.tellNeighbour(l, m)
	case l.view:
		m.Cells = r.appendView(m.Cells, l)
	default:
		m.Cells = r.appendNews(m.Cells, l)
	}
	if m.Wish = l.wish; l.wish != 0 {
		l.wishedAt = m.Seq
	}
	if m.Ask = l.ask; l.ask.Number != 0 {
		m.Ask.Within = r.lastDeadline() - r.now - l.latency
	}
	if m.Reply = l.reply; l.reply == wire.NoReply && r.hasNews(l) {
		m.Reply = wire.WithGossip
	}
	if m.Reply != wire.NoReply {
		r.await(l, m)
	}
	r.out.Sends = append(r.out.Sends, node.Send{To: l.replica, Class: l.class(), Message: m})
	l.queued, l.owesAck, l.view, l.wish, l.toldAt = false, false, false, 0, m.Seq
}

func (l *link) class() node.Class {
	switch {
	case l.grantedAt > l.acked:
		return node.Transfer
	case l.ask.Number != 0 || l.declined != 0 || l.wish != 0:
		return node.Asking
	}
	return node.Gossip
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
		r.hearAdvert(l, m.Advert)
	}
	l.heard = m.Seq
	if m.Declined != 0 && m.Declined == l.ask.Number {
		l.declinedAt = r.now
		r.dropAsk(l)
	}
	r.hearAck(l, m.Ack)
	r.hearAsk(l, &m.Ask)
	switch m.Reply {
	case wire.AtOnce, wire.WithView:
		l.view = m.Reply == wire.WithView
		r.send(l, wire.NoReply)
	case wire.WithGossip:
		l.owesAck = true
		r.gossipSoon()
	}
}

// meet starts the exchange afresh with a peer that has restarted, and so has
// forgotten all that it acknowledged.
func (r *replica) meet(l *link, peer wire.Session) {
	if peer.ID != l.peer.ID {
		r.dropAsk(l)
		l.grantedAt, l.advert = 0, wire.Advert{}
		_, _ = r.state.MergeCell(model.Cell{Owner: peer.ID, Column: model.Spent}) // so that it can be granted to
		r.gossipSoon()
	}
	r.closeClaim(l)
	l.peer, l.heard, l.acked, l.declined, l.backoff, l.doubtAt = peer, 0, 0, 0, 0, never
	l.wishedAt, l.wishHeard = 0, 0
	r.lookUpTotals(l)
	r.news.forgetSource(l)
	r.send(l, wire.AtOnce)
}

// mergeCells merges a message's rows, and stores the totals that are for this replica.
func (r *replica) mergeCells(cells []model.Cell, source *link) error {
	start, changed := 0, false
	for i := range cells {
		cell := &cells[i]
		rise, err := r.state.MergeCell(*cell)
		if err != nil {
			return err
		}
		if to, isGrant := cell.Receiver(); rise > 0 && isGrant {
			r.hearGrant(cell, to, source)
		}
		if changed = changed || rise > 0; i+1 == len(cells) || cells[i+1].Owner != cell.Owner {
			if r.noteIdentity(cell.Owner) || changed {
				r.hearRow(cells[start:i+1], source)
			}
			start, changed = i+1, false
		}
	}
	return nil
}

// hearGrant takes note of a higher total, and stores it if it is for this replica.
func (r *replica) hearGrant(cell *model.Cell, to model.ID, source *link) {
	if to != r.session.ID {
		r.noteIdentity(to)
		return
	}
	r.enter(*cell)
	r.waiting.reserved, r.waiting.provided = true, false
	if source != nil {
		source.declinedAt = longAgo
	}
}

// hearRow passes on a row that has changed, as far as the scope of gossip goes.
func (r *replica) hearRow(row []model.Cell, source *link) {
	r.stir()
	if r.NeighboursOnly {
		r.post(r.session.ID, nil) // only its balance concerns others
	} else if !r.mesh || !r.isLive(row[0].Owner) {
		r.relay(row, source)
	}
}
