package reservation

import (
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model/node"
)

type message struct {
	kind           kind
	from, to       node.Identity
	serial, amount int64
	wall, within   time.Duration // of a want
}

func (m *message) Code(c *varint.Coder) {
	varint.Number(c, &m.kind)
	varint.Numbers(c, &m.from, &m.to)
	varint.Numbers(c, &m.serial, &m.amount)
	varint.Numbers(c, &m.wall, &m.within)
}

type kind uint8

const (
	wants kind = iota
	noted      // says only who the sender is
	offers
	cancels
	decides // with the amount accepted, or 0
)

var classes = [...]node.Class{wants: node.Asking, noted: node.Gossip, offers: node.Transfer, cancels: node.Transfer, decides: node.Transfer}

func (m *message) Describe(func(node.Identity) string) string {
	switch {
	case m.kind == wants:
		return fmt.Sprintf("I need %d", m.amount)
	case m.kind == offers:
		return fmt.Sprintf("reservation %d is for you: %d", m.serial, m.amount)
	case m.kind == cancels:
		return fmt.Sprintf("cancel reservation %d", m.serial)
	case m.kind == decides && m.amount > 0:
		return fmt.Sprintf("I have accepted reservation %d", m.serial)
	case m.kind == decides:
		return fmt.Sprintf("I have cancelled reservation %d", m.serial)
	}
	return "noted"
}

func (r *replica) send(l *link, m message) {
	m.from, m.to = r.self, l.peer
	r.out.Sends = append(r.out.Sends, node.Send{To: l.replica, Class: classes[m.kind], Message: &m})
}

func (r *replica) receive(l *link, m *message) {
	r.search.heardAt = r.now
	if m.from > l.peer {
		*l = link{replica: l.replica, peer: m.from, roundTrip: l.roundTrip}
	}
	switch {
	case m.from < l.peer, m.kind == noted:
	case m.kind == wants:
		l.wanted = want{amount: m.amount, wall: m.wall, expires: r.now + m.within}
		r.send(l, message{kind: noted})
	case m.to != r.self:
		// An earlier identity may have accepted it, so this one cannot cancel it.
		r.send(l, message{kind: noted})
	case m.kind == decides:
		if a := r.account(l.peer); m.serial == a.offered && a.open > 0 {
			r.settle(a, m.amount > 0)
		}
	default:
		r.decide(l, m)
	}
}

// decide answers an offer or a cancel: whichever comes first for a serial stands.
func (r *replica) decide(l *link, m *message) {
	a := r.account(l.peer)
	if m.serial > a.decided {
		a.decided = m.serial
		a.accepted = 0
		r.changed = true
		if m.kind == offers {
			a.accepted = m.amount
			a.Received += m.amount
			r.balance += m.amount
			r.search.found(l)
		}
	}
	r.send(l, message{kind: decides, serial: a.decided, amount: a.accepted})
}

// reserve sets an amount aside for a neighbour that has no reservation open.
func (r *replica) reserve(l *link, amount int64) {
	a := r.account(l.peer)
	a.offered++
	a.open = amount
	a.Sent += amount
	r.balance -= amount
	r.changed = true
	l.tries = 0
	l.resendAt = r.now
	l.backoff = 0
}

func (r *replica) settle(a *account, accepted bool) {
	if !accepted {
		a.Sent -= a.open
		r.balance += a.open
	}
	a.open = 0
	r.changed = true
}

const (
	offerTries = 3
	maxBackoff = 10 * time.Minute
)

// followOffers sends what is due for each open reservation, and returns when more is.
func (r *replica) followOffers() time.Duration {
	due := never
	for i := range r.accounts {
		a := &r.accounts[i]
		l := r.linkTo(r.Replica(a.Peer))
		if a.open == 0 || a.Peer != l.peer {
			continue
		}
		if l.resendAt <= r.now {
			l.tries++
			switch {
			case l.tries <= offerTries:
				r.send(l, message{kind: offers, serial: a.offered, amount: a.open})
			case r.onTimeout == TakeBack:
				r.settle(a, false)
				continue
			default:
				r.send(l, message{kind: cancels, serial: a.offered})
			}
			l.backoff = max(l.roundTrip, min(l.backoff+l.backoff/4, maxBackoff))
			l.resendAt = r.now + l.backoff
		}
		due = min(due, l.resendAt)
	}
	return due
}
