package replica

import (
	"time"
)

// poll makes sure of a view before a spend is refused on it. Gossip alone can leave one
// out of date for long, since resends back off in an outage.
//
// The replica greets its neighbours, each of which greets those that lie beyond it, and
// says that it is polling until they have all told their news (Chang's echo algorithm).
// A replica takes part in one poll in each timeout; to others it answers at once.
type poll struct {
	*peers
	endsAt time.Duration // when answers stop being of use; it comes sooner with each hop
	parent *link         // the neighbour for which this replica polls, until that is done
	// When it may next start one, and next pass one on.
	staleAt, relayAt time.Duration
	every            time.Duration
}

// start reports whether the view was old enough to need it.
func (p *poll) start() bool {
	if p.now < p.staleAt {
		return false
	}
	p.endsAt, p.staleAt, p.relayAt = p.now+p.Timeout/2, p.now+p.every, p.now+p.every
	p.greetAll()
	return true
}

// relay passes a neighbour's poll on to those that it has no link to.
func (p *poll) relay(from *link, within time.Duration) {
	if p.now < p.relayAt {
		return
	}
	for i := range p.links {
		l := &p.links[i]
		if _, covered := p.FindLink(from.replica, l.replica); !covered && l != from {
			p.greet(l)
			p.parent, p.endsAt, p.relayAt = from, p.now+min(within, p.Timeout), p.now+p.every
		}
	}
}

// timeLeftFor returns how long a greeted neighbour may poll in its turn. In a mesh it has nobody to ask.
func (p *poll) timeLeftFor(l *link) time.Duration {
	if p.mesh {
		return 0
	}
	return max(p.endsAt-p.now-l.roundTrip, 0)
}

// open reports that a neighbour has yet to tell its news, and still may.
func (p *poll) open() bool {
	for i := range p.links {
		if l := &p.links[i]; l.lacks(l.greeted) && p.now < l.greetingEndsAt || l.polling && p.now < p.endsAt {
			return true
		}
	}
	return false
}
