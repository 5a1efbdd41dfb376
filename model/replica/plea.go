package replica

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
)

// plea is a neighbour's ask, as the donor keeps it. Its Number is 0 if there is none.
type plea struct {
	wire.Ask
	arrived, expires time.Duration
}

// hearAsk brings a link's plea in line with the ask in its newest message.
func (w *waiting) hearAsk(l *link, ask *wire.Ask) {
	if ask.Number != l.declined {
		l.declined = 0
	}
	if ask.Number == 0 || l.declined != 0 || ask.Total <= l.sent {
		w.closePlea(l)
		return
	}
	looped := w.cameRound(l, ask)
	w.setPlea(l, ask)
	if looped {
		w.decline(l)
	}
}

// cameRound reports that an ask's ticket has been here before. Replicas that plan
// on different views can ask each other in a circle, where each would wait for
// the next until the deadline. A ticket that goes round mostly meets itself. If
// others have taken its place, it meets its landmark, as in Brent's search for a cycle.
func (w *waiting) cameRound(l *link, ask *wire.Ask) bool {
	if ask.Landmark == w.here {
		return true
	}
	if l.isAsked() && l.plea.Ticket == ask.Ticket {
		return ask.Hops > l.plea.Hops
	}
	return ask.Ticket.Origin == w.session.ID ||
		slices.ContainsFunc(w.askers, func(other *link) bool { return other.plea.Ticket == ask.Ticket })
}

func (w *waiting) decline(l *link) {
	l.declined = l.plea.Number
	w.closePlea(l)
	w.send(l, wire.NoReply) // the asker repeats its ask until it has heard
}
