package member

import (
	"cmp"
	"slices"
	"time"
)

// helloEvery is the time between hellos to a peer from which an answer is needed.
const helloEvery = 200 * time.Millisecond

// A peer is silent after so many heartbeats with no word. A member that was removed by force is
// greeted that rarely, for good: it may only be cut off, and may have removed this one.
const silentBeats = 3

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
	// met have stored this run, and found no fault with the folder. vouching are those of them that have joined.
	met, vouching slots
	// promised have stored this run's claim.
	promised slots

	// The rest of the sets start anew with each roster. agreed have shown the same one.
	agreed slots
	// listening have said that they take counters' messages, and caughtUp that none of their news
	// for this member is overdue. Silence ends both.
	listening, caughtUp slots
	// cleared had nothing left for a member that drains, and knowDrained have stored that it has ended.
	cleared, knowDrained slots

	// What goes out at the end of the round: hellos, and hellos that ask for a reply.
	toTell, toAsk slots
	corrections   []correction
	// asked have been asked since their last answer, which then wakes some of their backlog.
	asked  slots
	wakeAt time.Duration
}

type peer struct {
	heardAt, askedAt time.Duration
	heardAtWall      time.Duration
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

func newPeers(config *Config, round *round, folder *folder, cluster *cluster) peers {
	p := peers{config: config, round: round, folder: folder, cluster: cluster}
	for slot := range p.each {
		p.each[slot].askedAt = longAgo
	}
	return p
}

// others returns the peers that count.
func (p *peers) others() slots {
	set := p.cluster.named
	for slot := 0; !p.trustsRoster && slot < Slots; slot++ {
		if p.config.Listed[slot] != "" && p.folder.Roster[slot].Name == "" {
			set |= only(slot)
		}
	}
	return set &^ only(p.config.Slot)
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
	p.working |= only(slot)
	p.silent &^= only(slot)
	p.each[slot].heardAt = p.round.now
	p.each[slot].heardAtWall = p.round.wall
}

func (p *peers) noteSilence() {
	patience := silentBeats*p.config.Heartbeat + p.cluster.rest
	for slot := range (p.others() &^ p.silent).all {
		if p.round.now-p.each[slot].heardAt < patience {
			continue
		}
		p.config.Logger.Warn("a peer is silent: it is down, or cut off from this member", "peer", p.nameOf(slot))
		p.silent |= only(slot)
		p.working &^= only(slot)
		p.listening &^= only(slot)
		p.caughtUp &^= only(slot)
	}
}

// startOver is for a new roster. A member that it adds has its time to speak from now.
func (p *peers) startOver(added slots) {
	p.agreed = 0
	p.listening = 0
	p.caughtUp = 0
	p.cleared = 0
	p.knowDrained = 0
	for slot := range p.each {
		p.each[slot].leastBacklog = 0
	}
	for slot := range added.all {
		p.each[slot].heardAt = p.round.now
	}
	p.toAsk |= p.others()
}

// planHellos greets the peers whose answer is needed often, and the rest when they have been quiet.
func (p *peers) planHellos(needed slots) {
	p.wakeAt = Never
	for slot := range (p.others() | p.cluster.gone&^p.folder.Drained).all {
		if p.toAsk.has(slot) || p.helloAt(slot, needed) <= p.round.now {
			p.toAsk |= only(slot)
			p.each[slot].askedAt = p.round.now
		}
		p.wakeAt = min(p.wakeAt, p.helloAt(slot, needed))
	}
	p.asked |= p.toAsk
}

func (p *peers) helloAt(slot int, needed slots) time.Duration {
	peer := &p.each[slot]
	switch {
	case needed.has(slot):
		return peer.askedAt + helloEvery
	case p.cluster.gone.has(slot):
		return peer.askedAt + silentBeats*p.config.Heartbeat
	}
	return max(peer.askedAt, peer.heardAt) + p.config.Heartbeat
}

// side returns this member and those that it works with.
func (p *peers) side() slots { return p.agreed&p.working | only(p.config.Slot) }
