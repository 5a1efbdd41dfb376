package replica

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
)

// claim is a neighbour's ask, as the donor keeps it. Its Number is 0 if there is none.
type claim struct {
	wire.Ask
	arrived, expires time.Duration
}

func (l *link) owed() int64 { return l.claim.Total - l.sent }

// hearAsk brings a link's claim in line with the ask in its newest message.
func (r *replica) hearAsk(l *link, ask *wire.Ask) {
	if ask.Number != l.declined {
		l.declined = 0
	}
	if ask.Number == 0 || l.declined != 0 || ask.Total <= l.sent {
		r.closeClaim(l)
		return
	}
	looped := r.cameRound(l, ask)
	r.waiting.provided = false
	if l.claim.Number == 0 {
		r.waiting.claimants = append(r.waiting.claimants, l)
		l.claim.arrived = r.now
	}
	l.claim.Ask, l.claim.expires = *ask, r.now+ask.Within
	if looped {
		r.decline(l)
	}
}

// cameRound reports that an ask's ticket has been here before. Replicas that plan
// on different views can ask each other in a circle, where each would wait for
// the next until the deadline. A ticket that goes round mostly meets itself. If
// others have taken its place, it meets its landmark, as in Brent's search for a cycle.
func (r *replica) cameRound(l *link, ask *wire.Ask) bool {
	if ask.Landmark == r.here {
		return true
	}
	if l.claim.Number != 0 && l.claim.Ticket == ask.Ticket {
		return ask.Hops > l.claim.Hops
	}
	return ask.Ticket.Origin == r.session.ID ||
		slices.ContainsFunc(r.waiting.claimants, func(other *link) bool { return other.claim.Ticket == ask.Ticket })
}

func (r *replica) decline(l *link) {
	l.declined = l.claim.Number
	r.closeClaim(l)
	r.send(l, wire.NoReply) // the asker repeats its ask until it has heard
}

func (r *replica) closeClaim(l *link) {
	if l.claim.Number != 0 {
		l.claim, r.waiting.provided = claim{}, false
		r.waiting.claimants = without(r.waiting.claimants, l)
	}
}

func without(links []*link, l *link) []*link {
	i := slices.Index(links, l)
	return append(links[:i], links[i+1:]...)
}
