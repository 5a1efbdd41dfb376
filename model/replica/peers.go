package replica

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
)

// peers is a process's links, and the choice of when to speak on them. What a
// message says is decided at the end of the step, in transmit.go.
//
// It holds that a step sends at most one message on a link, and that a round of gossip is
// scheduled whenever there is news.
type peers struct {
	*cluster
	alarm
	here    int
	session wire.Session
	born    time.Duration // see [wire.Header.Born]
	links   []link
	// slowestTrip is the longest roundTrip of the links.
	slowestTrip time.Duration

	lastSeq   wire.Seq      // numbers this session's changes, messages and asks in one order
	ownNews   wire.Seq      // the last change of what the replica tells of itself
	otherNews wire.Seq      // the last change of a row that it passes on
	gossipAt  time.Duration // the next round of gossip
}

func firstSession(replica int) wire.Session { return wire.Session{ID: model.ID(replica), Boot: 1} }

func (p *peers) open(boot uint64, wall time.Duration) {
	p.here = p.replicaOf(p.session.ID)
	p.session.Boot = boot
	p.born = wall | 1
	p.gossipAt = never
	p.links = make([]link, len(p.Links[p.here]))
	for i, to := range p.Links[p.here] {
		p.links[i] = newLink(to, p.Config)
		p.slowestTrip = max(p.slowestTrip, p.links[i].roundTrip)
	}
}

func (p *peers) restarted() bool { return p.session != firstSession(p.here) }

func (p *peers) linkTo(replica int) *link {
	if i, found := p.FindLink(p.here, replica); found {
		return &p.links[i]
	}
	return nil
}

func (p *peers) nextSeq() wire.Seq {
	p.lastSeq++
	return p.lastSeq
}

// send has one message go out on a link at the end of this step.
func (p *peers) send(l *link, reply wire.Urgency) {
	p.queue(l, reply)
	l.draft.fresh = l.draft.fresh || reply != wire.NoReply
}

func (p *peers) queue(l *link, reply wire.Urgency) {
	if !l.draft.queued {
		l.draft.queued = true
		p.toSend = append(p.toSend, l)
	}
	l.draft.reply = max(l.draft.reply, reply)
}

func (p *peers) gossipSoon() {
	if p.gossipAt == never {
		p.gossipAt = p.now + p.GossipEvery
		p.wakeBy(p.gossipAt)
	}
}

// postOwn makes news of the replica's own row and advert.
func (p *peers) postOwn() {
	p.gossipSoon()
	p.ownNews = p.nextSeq()
}

func (p *peers) anyInDoubt() bool {
	for i := range p.links {
		if p.links[i].inDoubt(p.now) {
			return true
		}
	}
	return false
}

// probeIfInDoubt tries all links once any has timed out. Links tend to fail
// together, and trying them one by one would use up a spend's time.
func (p *peers) probeIfInDoubt() {
	if !p.anyInDoubt() {
		return
	}
	for i := range p.links {
		if l := &p.links[i]; l.probedAt <= p.now-2*l.roundTrip {
			l.probedAt = p.now
			l.backoff = 0
			p.send(l, wire.AtOnce)
		}
	}
}

// resendIfDue repeats what a link still awaits an answer to.
func (p *peers) resendIfDue(l *link) {
	switch {
	case l.resendAt > p.now:
		p.wakeBy(l.resendAt)
	case l.ourAsk.isOpen() || l.lacks(l.awaitedAtOnce):
		l.backOff(p.GossipEvery)
		p.queue(l, wire.AtOnce)
	case l.lacks(l.awaited):
		l.backOff(p.GossipEvery)
		p.queue(l, wire.WithGossip)
	default:
		l.resendAt = never
	}
}
