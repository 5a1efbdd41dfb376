package member

import (
	"container/list"
	"errors"

	"github.com/escrowsim/escrowsim/internal/base/fifo"
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
)

// counters holds every counter, and runs a replica for those in use (process.go), as far as there is
// room (sleep.go). holding and debts are sums over the counters, as of each one's last capture.
type counters struct {
	config  *Config
	round   *round
	folder  *folder
	cluster *cluster
	outbox  *outbox
	shares  shares

	byName   map[string]*counter
	quotas   map[counterID]*counter
	periods  agenda[*counter]
	hasEnded bool       // some period, whose counters are still on disk
	stocked  []*counter // in an order that depends on no map
	touched  []*counter
	awake    list.List // of *process, the longest unused first
	empty    list.List // of those of them that are not stocked
	timers   agenda[*process]
	wakes    uint64 // the number of the last, from those that the folder has reserved
	passing  passing

	holding  int // counters with a balance here
	debts    [Slots]debt
	stranded Stranded
	// takers are the peers that have shown the same roster. A drain gives only to them, as the rest may be gone.
	takers   slots
	overflow error // of a grant of the drain, which then cannot end

	lastOp  node.Op
	waiting map[node.Op]*placed
	ended   fifo.Queue[*placed]

	// Memory for use within one call.
	in           node.Input
	out          node.Effects
	cells        []model.Cell
	links        []replica.LinkStatus
	message      wire.Message
	buffer, head []byte
}

// debt is what the counters have yet to tell one peer.
type debt struct {
	granting, overdue int // counters
	// backlog holds the sleeping ones. Some are woken whenever the peer answers a hello,
	// so an outage costs no more traffic than those hellos.
	backlog fifo.Queue[*counter]
}

func newCounters(config *Config, round *round, folder *folder, cluster *cluster, outbox *outbox) counters {
	return counters{
		config: config, round: round, folder: folder, cluster: cluster, outbox: outbox,
		shares: shares{folder}, byName: map[string]*counter{}, quotas: map[counterID]*counter{}, waiting: map[node.Op]*placed{},
	}
}

func (cs *counters) load() error {
	cs.wakes = cs.folder.Wakes
	enter := func(id counterID, r *quotaRecord) {
		c := cs.named(id)
		c.quota = r.quota
		c.record = r.record
		if c.Epoch != cs.folder.Epoch {
			c.Owes = cs.cluster.peers
		}
		cs.stock(c)
		cs.count(c, 1)
		cs.countStranded(c)
		cs.queue(c)
	}
	return errors.Join(scanQuotas(cs.folder.disk, enter), scanRecords(cs.folder.disk, func(name string, r *record) error {
		enter(counterID{name: name}, &quotaRecord{record: *r})
		return nil
	}))
}

func (cs *counters) find(id counterID) *counter {
	if id.isQuota() {
		return cs.quotas[id]
	}
	return cs.byName[id.name]
}

// named returns a counter that the caller must wake or load, if it is new.
func (cs *counters) named(id counterID) *counter {
	if c := cs.find(id); c != nil {
		return c
	}
	c := &counter{id: id}
	if id.isQuota() {
		cs.quotas[id] = c
		cs.periods.set(c, id.end)
	} else {
		cs.byName[id.name] = c
	}
	return c
}

// forget deletes a counter that sleeps: one that was never stocked, or a quota whose period has ended.
func (cs *counters) forget(c *counter) {
	if c.id.isQuota() {
		delete(cs.quotas, c.id)
		cs.periods.cancel(c)
	} else {
		delete(cs.byName, c.id.name)
	}
	if !c.stocked {
		return
	}
	last := cs.stocked[len(cs.stocked)-1]
	last.index = c.index
	cs.stocked[c.index] = last
	cs.stocked[len(cs.stocked)-1] = nil
	cs.stocked = cs.stocked[:len(cs.stocked)-1]
	cs.count(c, -1)
	cs.setOverdue(c, 0)
	cs.hasEnded = true
	c.stocked = false
	c.record = record{}
	for slot := range c.queued.all { // or the backlog of a peer that is down would grow with each period
		for backlog := &cs.debts[slot].backlog; backlog.Len() > 0 && !(*backlog.At(0)).stocked; {
			backlog.Pop()
		}
	}
}

// hasRoomFor reports whether a deposit in a counter keeps within the limit on their number.
func (cs *counters) hasRoomFor(id counterID) bool {
	c := cs.find(id)
	return c != nil && c.stocked || len(cs.stocked) < cs.config.MaxCounters
}

func (cs *counters) stock(c *counter) {
	if c.stocked {
		return
	}
	c.stocked = true
	c.index = len(cs.stocked)
	cs.stocked = append(cs.stocked, c)
	if c.process != nil {
		cs.empty.Remove(c.process.emptyPlace)
	}
}

// count adds a counter's duties to the sums, or takes them out.
func (cs *counters) count(c *counter, sign int) {
	if c.Holds {
		cs.holding += sign
	}
	for slot := range c.Granting.all {
		cs.debts[slot].granting += sign
	}
}

func (cs *counters) setOverdue(c *counter, overdue slots) {
	for slot := range (overdue &^ c.overdue).all {
		cs.debts[slot].overdue++
	}
	for slot := range (c.overdue &^ overdue).all {
		cs.debts[slot].overdue--
	}
	c.overdue = overdue
}

// owed returns the peers that lack overdue news, or have not confirmed a grant.
func (cs *counters) owed() (set slots) {
	for slot := range cs.cluster.peers.all {
		if d := &cs.debts[slot]; d.overdue > 0 || d.granting > 0 {
			set |= only(slot)
		}
	}
	return set
}

// queue puts a sleeping counter in the backlog of each peer that it owes.
func (cs *counters) queue(c *counter) {
	for slot := range (c.Owes &^ c.queued).all {
		cs.debts[slot].backlog.Push(c)
	}
	c.queued |= c.Owes
	c.unanswered = 0
	cs.setOverdue(c, c.Owes)
}

// startOver is for a new roster, and needs all counters to be asleep.
func (cs *counters) startOver() {
	cs.takers = 0
	for _, c := range cs.stocked {
		c.Owes = cs.cluster.peers
		cs.queue(c)
		cs.countStranded(c)
	}
}

func (cs *counters) touch(c *counter) {
	if !c.touched {
		c.touched = true
		cs.touched = append(cs.touched, c)
	}
}

func (cs *counters) saveSoon(c *counter) {
	c.unsaved = true
	cs.touch(c)
}

// capture brings the duties of a counter that is awake up to date.
//
// A replica that has just woken takes all its grants for unconfirmed, and may greet every peer.
// So a peer is added to those that the counter owes only if there is something new.
func (cs *counters) capture(p *process) {
	c := p.counter
	unsettled, granting, timedOut := cs.linksOf(p)
	p.busy = unsettled != 0
	now := duties{Holds: p.replica.Balance() > 0, Owes: unsettled, Granting: granting}
	if !p.hasNews {
		now.Owes &= c.Owes
	}
	if !p.hasGranted {
		now.Granting &= c.Granting
	}
	p.hasNews = false
	p.hasGranted = false
	now.Owes |= now.Granting
	if now.Holds && cs.folder.draining() {
		now.Owes |= cs.cluster.heirs()
	}
	if c.id.isQuota() {
		timedOut = 0 // the peer may only be in another period
	}
	cs.setOverdue(c, (c.overdue|timedOut)&now.Owes)
	if now != c.duties {
		cs.setDuties(c, now)
	}
}

func (cs *counters) setDuties(c *counter, now duties) {
	cs.count(c, -1)
	c.duties = now
	cs.count(c, 1)
	cs.saveSoon(c)
}

func (cs *counters) linksOf(p *process) (unsettled, granting, timedOut slots) {
	cs.links = p.replica.AppendLinks(cs.links[:0])
	for i := range cs.links {
		l := &cs.links[i]
		unsettled = unsettled.with(l.Replica, !l.Settled)
		granting = granting.with(l.Replica, l.InTransit > 0)
		timedOut = timedOut.with(l.Replica, l.Silent)
	}
	return unsettled, granting, timedOut
}

func (cs *counters) captureTouched() {
	for _, c := range cs.touched {
		if c.process != nil {
			cs.capture(c.process)
		}
	}
}

// save needs the counters to be captured.
func (cs *counters) save() {
	for _, c := range cs.touched {
		if c.unsaved && c.stocked {
			c.Epoch = cs.folder.Epoch
			cs.store(c)
			cs.countStranded(c)
		}
		c.touched = false
		c.unsaved = false
	}
	clear(cs.touched)
	cs.touched = cs.touched[:0]
	cs.dropEnded()
}

func (cs *counters) store(c *counter) {
	var key []byte
	if c.id.isQuota() {
		key = quotaKey(cs.buffer[:0], &c.id)
		cs.buffer = cs.round.coder.Write(key, (&quotaRecord{c.quota, c.record}).Code)
	} else {
		key = append(append(cs.buffer[:0], counterPrefix), c.id.name...)
		cs.buffer = cs.round.coder.Write(key, c.Code)
	}
	cs.folder.disk.Put(cs.buffer[:len(key)], cs.buffer[len(key):])
	cs.folder.change()
}
