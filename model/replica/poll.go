package replica

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
)

// poll makes sure of a view before a spend is refused on it. Gossip alone can leave one
// out of date for long, since resends back off in an outage.
//
// The replica greets its neighbours, each of which greets those that lie beyond it, and
// says that it is polling until they have all told their news (Chang's echo algorithm).
// A replica that is polling, or has just done so, answers other polls at once.
//
// It holds that the replica passes on one poll at a time, and that each is answered by endsAt.
type poll struct {
	peers *peers
	scope scope
	trust time.Duration // how long the result of one is relied on, from its start

	endsAt       time.Duration // when answers stop being of use; it comes sooner with each hop
	parent       *link         // the neighbour for which this replica polls, until that is done
	startedAt    time.Duration // when it last began one of its own
	relayAt      time.Duration // when it may next pass one on
	earlierUntil time.Duration // until when the last is relied on, while it is renewed
}

// greeting is the poll's part of a link.
type greeting struct {
	sent      wire.Seq      // when the peer was last greeted
	viewAsked wire.Seq      // when it was last asked for its whole view
	endsAt    time.Duration // when its answer is no longer waited for
	isRelayed bool          // the peer is polling for this replica
}

// longestTrust bounds how long a spend can be refused on news from before a link healed.
const longestTrust = 2 * time.Second

func newPoll(p *peers, s scope) poll {
	return poll{peers: p, scope: s, startedAt: longAgo, trust: max(min(p.Timeout, longestTrust), 4*p.slowestTrip)}
}

// isFresh reports that the replica's last poll began lately enough to be relied on.
func (p *poll) isFresh() bool { return p.peers.now < p.startedAt+p.trust }

// isOpen reports that a neighbour has yet to tell its news, and still may.
func (p *poll) isOpen() bool {
	now := p.peers.now
	for i := range p.peers.links {
		l := &p.peers.links[i]
		if l.lacks(l.greeting.sent) && now < l.greeting.endsAt || l.greeting.isRelayed && now < p.endsAt {
			return true
		}
	}
	return false
}

// isSure reports that a poll has ended, and is still relied on.
func (p *poll) isSure() bool { return p.peers.now < p.earlierUntil || p.isFresh() && !p.isOpen() }

// rulesOut reports that a view which was lately made sure of holds less than an amount.
func (p *poll) rulesOut(amount int64) bool {
	return p.isFresh() && !p.scope.mayHold(amount) && p.isSure()
}

// startIfStale starts a poll if the last is too old for a spend that arrived at a time.
func (p *poll) startIfStale(arrived time.Duration) {
	if !p.isFresh() && p.startedAt < arrived {
		p.start()
	}
}

// renewIfDue starts the next poll shortly before the last one lapses, so that no spend has to wait for it.
func (p *poll) renewIfDue() {
	until := p.startedAt + p.trust
	lead := max(2*p.peers.slowestTrip, p.trust/4)
	if p.peers.now >= until-lead {
		p.earlierUntil = until
		p.start()
	}
}

func (p *poll) start() {
	now := p.peers.now
	p.startedAt = now
	p.endsAt = now + p.peers.Timeout
	p.relayAt = now + p.trust
	p.greetAll()
	p.scope.refresh()
}

// greet has a neighbour tell its news at once. It gets two tries, even if its link is in
// doubt: that may date from an outage which has ended.
func (p *poll) greet(l *link) {
	l.greeting.sent = p.peers.nextSeq()
	l.greeting.endsAt = p.peers.now + 2*l.roundTrip
	l.backoff = 0
	p.peers.send(l, wire.AtOnce)
}

func (p *poll) greetAll() {
	for i := range p.peers.links {
		p.greet(&p.peers.links[i])
	}
}

// relay passes a neighbour's poll on to those that it has no link to.
func (p *poll) relay(from *link, within time.Duration) {
	if p.peers.now < p.relayAt || p.parent != nil || p.isOpen() {
		return
	}
	for i := range p.peers.links {
		l := &p.peers.links[i]
		if _, covered := p.peers.FindLink(from.replica, l.replica); !covered && l != from {
			p.greet(l)
			p.parent = from
			p.endsAt = p.peers.now + min(within, p.peers.Timeout)
		}
	}
}

// answerParent tells the neighbour for which this replica polls all that has come of it, once that is complete.
func (p *poll) answerParent() {
	if p.isOpen() && p.peers.now < p.endsAt {
		p.peers.wakeBy(p.endsAt)
		return
	}
	p.scope.beginRound()
	p.peers.send(p.parent, wire.AtOnce)
	p.parent = nil
	p.relayAt = p.peers.now + p.trust
}

// tell fills in what a link's message says of polls. A greeted neighbour may poll in its turn
// for the time that is left, except in a mesh, where it has nobody to ask.
func (p *poll) tell(l *link, m *wire.Message) {
	m.Polling = p.parent == l
	m.Poll = 0
	if l.lacks(l.greeting.sent) && !p.peers.mesh {
		m.Poll = max(p.endsAt-p.peers.now-l.roundTrip, 0)
	}
}
