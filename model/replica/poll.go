package replica

import (
	"time"
)

// poll makes sure of a view before a spend is refused on it. Gossip alone can leave one
// out of date for long, since resends back off in an outage.
//
// The replica greets its neighbours, each of which greets those that lie beyond it, and
// says that it is polling until they have all told their news (Chang's echo algorithm).
// A replica that is polling, or has just done so, answers other polls at once.
type poll struct {
	*peers
	endsAt time.Duration // when answers stop being of use; it comes sooner with each hop
	parent *link         // the neighbour for which this replica polls, until that is done
	// When it last began one of its own, and when it may next pass one on.
	startedAt, relayAt time.Duration
	trust              time.Duration // how long the result of one is relied on
	earlierUntil       time.Duration // how long that of the last is, while it is renewed
}

// longestTrust bounds how long a spend can be refused on news from before a link healed.
const longestTrust = 2 * time.Second

func (p *poll) isFresh() bool { return p.now < p.startedAt+p.trust }

// isSure reports that a poll has ended, and is still relied on.
func (p *poll) isSure() bool { return p.now < p.earlierUntil || p.isFresh() && !p.open() }

// renew starts the next poll shortly before the last one lapses, so that no spend has to
// wait for it. It reports whether it did.
func (p *poll) renew(lead time.Duration) bool {
	until := p.startedAt + p.trust
	if p.now < until-lead {
		return false
	}
	p.earlierUntil = until
	p.begin()
	return true
}

// start reports whether the view was too old for a spend that arrived at a time.
func (p *poll) start(arrived time.Duration) bool {
	if p.isFresh() || p.startedAt >= arrived {
		return false
	}
	p.begin()
	return true
}

func (p *poll) begin() {
	p.endsAt, p.startedAt, p.relayAt = p.now+p.Timeout, p.now, p.now+p.trust
	p.greetAll()
}

// relay passes a neighbour's poll on to those that it has no link to.
func (p *poll) relay(from *link, within time.Duration) {
	if p.now < p.relayAt || p.parent != nil || p.open() {
		return
	}
	for i := range p.links {
		l := &p.links[i]
		if _, covered := p.FindLink(from.replica, l.replica); !covered && l != from {
			p.greet(l)
			p.parent, p.endsAt = from, p.now+min(within, p.Timeout)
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
