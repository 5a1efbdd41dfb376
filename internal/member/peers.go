package member

import (
	"cmp"
	"slices"
	"time"
)

const (
	// silentAfter is how long, beyond a rest, a peer may leave hellos unanswered before it is called silent.
	silentAfter = 2 * time.Second
	// longestBackoff bounds the time between hellos that are needed, if there is no heartbeat to do so.
	longestBackoff = 10 * time.Minute
	// A member that was removed by force is greeted once in so many heartbeats, for good: it may only be
	// cut off, and may have removed this one.
	beatsForGone = 3
)

// longAgo is before any run, and can still be added to.
const longAgo = -Never / 2

// peers is what this run knows of the members in the other slots, and when it speaks to them.
type peers struct {
	config  *Config
	round   *round
	folder  *folder
	cluster *cluster

	each [Slots]peer
	// trustsRoster is false while the folder is new or may be old, and so may lack members that the config lists.
	trustsRoster bool

	// working have been heard lately, and silent have not for longer than the run could expect.
	// One that is neither has yet to speak to this run.
	working, silent slots
	// met have found no fault with this run. witnesses are those of them that knew its folder, and so could have.
	met, witnesses slots
	// promised have stored this run's claim.
	promised slots

	// The rest of the sets start anew with each roster. agreed have shown the same one.
	agreed slots
	// listening have greeted it since they began to take counters' messages, and caughtUp that none of their news
	// for this member is overdue. Silence ends both.
	listening, caughtUp slots
	// cleared had nothing left for a member that drains, and knowDrained have stored that it has ended.
	cleared, knowDrained slots

	// What goes out at the end of the round: hellos, and hellos that ask for a reply.
	toTell, toAsk slots
	corrections   []correction
	// asked have been asked since their last answer, which then wakes some of their backlog.
	asked  slots
	needed slots // as of the last round
	wakeAt time.Duration
}

type peer struct {
	heardAt, askedAt time.Duration
	heardAtWall      time.Duration
	// unansweredSince is when it was first asked after it was last heard, or Never.
	unansweredSince time.Duration
	backoff         time.Duration
	// met is its last run in which this member found no fault, and restart the last process that was checked.
	met     uint64
	restart struct {
		address string
		until   time.Duration
	}
	// checked is what it last said of this member's folder, which was found true.
	checked heard
	// leastBacklog is the lowest that it has told under this roster, or 0.
	leastBacklog int
}

// correction is a hello for a process that may not be the one that its slot's name leads to.
type correction struct {
	address string
	slot    int
	asks    bool
}

func (p *peers) begin(config *Config, round *round, folder *folder, cluster *cluster) {
	*p = peers{config: config, round: round, folder: folder, cluster: cluster}
	for slot := range p.each {
		p.each[slot].askedAt = longAgo
		p.each[slot].unansweredSince = Never
	}
}

// others returns the peers that count.
func (p *peers) others() slots {
	if p.trustsRoster {
		return p.cluster.named
	}
	return p.cluster.named | p.cluster.onlyListed
}

func (p *peers) nameOf(slot int) string {
	return cmp.Or(p.folder.Roster[slot].Name, p.config.Listed[slot])
}

func (p *peers) names(set slots) (names []string) {
	for slot := range set.all {
		names = append(names, p.nameOf(slot))
	}
	return names
}

// addressOf returns where a peer's packets go. After a restart, the transport may not know the name
// of one that is not listed, and it forgets that of one that was removed.
func (p *peers) addressOf(slot int) string {
	if p.config.Listed[slot] == p.nameOf(slot) && !p.cluster.gone.has(slot) {
		return p.config.Listed[slot]
	}
	return cmp.Or(p.folder.Addresses[slot], p.nameOf(slot))
}

func (p *peers) correct(address string, slot int, asks bool) {
	if c := (correction{address, slot, asks}); !slices.Contains(p.corrections, c) {
		p.corrections = append(p.corrections, c)
	}
}

// hear takes note of a packet from the process that holds a slot.
func (p *peers) hear(slot int) {
	if p.silent.has(slot) {
		p.config.Logger.Info("a peer is heard again", "peer", p.nameOf(slot))
	}
	peer := &p.each[slot]
	if !p.working.has(slot) {
		p.nudge(only(slot))
	}
	p.working |= only(slot)
	p.silent &^= only(slot)
	peer.heardAt = p.round.now
	peer.heardAtWall = p.round.wall
	peer.unansweredSince = Never
}

// meet passes a run that has restarted, unless another process for its slot runs at another address. Two copies
// of one folder would else both pass, and the second would halt the first.
func (p *peers) meet(from string, slot int, run uint64) {
	peer := &p.each[slot]
	otherServes := p.working.has(slot) && from != p.folder.Addresses[slot]
	otherRestarts := p.round.now < peer.restart.until && from != peer.restart.address
	if otherServes || otherRestarts {
		return
	}
	peer.met = run
	peer.restart.address = from
	peer.restart.until = p.round.now + silentAfter
	p.listening &^= only(slot)
}

// hurry ends the backoff of hellos, for peers with which there is something new to gain.
func (p *peers) hurry(set slots) {
	for slot := range set.all {
		p.each[slot].backoff = 0
	}
}

// nudge asks again, once, those of some peers whose answer is needed, unless it has just done so.
func (p *peers) nudge(set slots) {
	for slot := range (set & p.needed).all {
		if p.each[slot].askedAt+p.cluster.retry <= p.round.now {
			p.toAsk |= only(slot)
		}
	}
}

func (p *peers) findSilent() {
	for slot := range (p.others() &^ p.silent).all {
		if p.each[slot].unansweredSince > p.round.now-silentAfter-p.cluster.rest {
			continue
		}
		p.config.Logger.Warn("a peer is silent: it is down, or cut off from this member", "peer", p.nameOf(slot))
		p.silent |= only(slot)
		p.working &^= only(slot)
		p.listening &^= only(slot)
		p.caughtUp &^= only(slot)
	}
}

// startOver is for a new roster.
func (p *peers) startOver() {
	p.agreed = 0
	p.listening = 0
	p.caughtUp = 0
	p.cleared = 0
	p.knowDrained = 0
	for slot := range p.others().all {
		p.each[slot].leastBacklog = 0
	}
	p.hurry(p.others())
	p.toAsk |= p.others()
}

// planHellos greets the peers whose answer is needed, ever less often while nothing comes of
// that, and the rest when they have been quiet for a heartbeat.
func (p *peers) planHellos(needed slots) {
	p.hurry(needed &^ p.needed)
	p.needed = needed
	p.wakeAt = Never
	for slot := range (p.others() | p.cluster.gone&^p.folder.Drained).all {
		if p.toAsk.has(slot) || p.helloAt(slot) <= p.round.now {
			p.ask(slot)
		}
		p.wakeAt = min(p.wakeAt, p.helloAt(slot))
	}
}

func (p *peers) ask(slot int) {
	p.toAsk |= only(slot)
	p.asked |= only(slot)
	peer := &p.each[slot]
	peer.askedAt = p.round.now
	peer.unansweredSince = min(peer.unansweredSince, p.round.now)
	peer.backoff = min(max(2*peer.backoff, p.cluster.retry), longestBackoff)
}

func (p *peers) helloAt(slot int) time.Duration {
	peer := &p.each[slot]
	beat := p.config.Heartbeat
	switch {
	case p.needed.has(slot):
		return peer.askedAt + min(max(peer.backoff, p.cluster.retry), beat)
	case beat == Never:
		return Never
	case p.cluster.gone.has(slot):
		return peer.askedAt + beatsForGone*beat
	}
	return max(peer.askedAt, peer.heardAt) + beat
}

// side returns this member and those that it works with.
func (p *peers) side() slots { return p.agreed&p.working | only(p.config.Slot) }
