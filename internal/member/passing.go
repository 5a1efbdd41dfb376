package member

import (
	"encoding/binary"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/fifo"
	"github.com/escrowsim/escrowsim/model"
)

// To wake a counter costs far more than a spend, and wakes it at every peer too. So when all places are taken,
// a sleeping counter that can pay does so in passing, from its record. The member tells its peers the new total,
// and they store it without waking the counter either.
//
// The record owes the peers meanwhile, so whatever goes wrong leaves it an ordinary sleeping counter with news.
// One that is used again before all have answered is busy, and wakes.

// passing holds the counters that have paid so, until their peers have had time to answer.
type passing struct {
	untold []*counter
	tellAt time.Duration // if there are any
	told   fifo.Queue[toldTotal]
}

type toldTotal struct {
	counter *counter
	spent   int64
	until   time.Duration
}

func (p *passing) wakeAt() time.Duration {
	at := Never
	if len(p.untold) > 0 {
		at = p.tellAt
	}
	if p.told.Len() > 0 {
		at = min(at, p.told.At(0).until)
	}
	return at
}

// noBudgets is what every counter starts with.
var noBudgets, _ = model.NewBudgets(make([]int64, Slots))

func (cs *counters) spentOf(c *counter) int64 { return c.total(cs.cluster.self, model.Spent) }

// spendInPassing reports whether it has served an order.
func (cs *counters) spendInPassing(o *placed) bool {
	if o.isDeposit || o.id.isQuota() || cs.awake.Len() < cs.config.MaxAwake {
		return false
	}
	c := cs.find(o.id)
	if c == nil || c.process != nil || c.unanswered != 0 {
		return false
	}
	state, err := noBudgets.NewState(cs.cluster.self, c.Cells)
	if err != nil {
		return false
	}
	verdict, err := state.TrySpend(o.units)
	if err != nil || verdict.NeedsRebalance() {
		return false
	}
	c.put(state.Cell(cs.cluster.self, model.Spent))
	c.unanswered = cs.cluster.peers &^ c.Owes // the others lack more than this, and have it in their backlogs
	cs.setDuties(c, duties{Holds: state.Balance() > 0, Owes: cs.cluster.peers, Granting: c.Granting})
	if len(cs.passing.untold) == 0 {
		cs.passing.tellAt = cs.round.now + cs.config.GossipEvery
	}
	cs.passing.untold = append(cs.passing.untold, c)
	return true
}

// tellTotals sends those that are due, and leaves to the backlogs those that a peer has not answered in time.
func (cs *counters) tellTotals() {
	p, now := &cs.passing, cs.round.now
	for p.told.Len() > 0 {
		first := p.told.At(0)
		isOpen := first.counter.unanswered != 0 && cs.spentOf(first.counter) == first.spent
		if isOpen && now < first.until {
			break
		}
		if isOpen {
			cs.queue(first.counter)
		}
		p.told.Pop()
	}
	if now < p.tellAt {
		return
	}
	for _, c := range p.untold {
		spent := cs.spentOf(c)
		cs.buffer = binary.AppendVarint(cs.buffer[:0], spent)
		for slot := range c.unanswered.all {
			cs.outbox.post(slot, spentItem, c.id.name, cs.buffer)
		}
		p.told.Push(toldTotal{c, spent, now + cs.cluster.rest})
	}
	p.untold = p.untold[:0]
}

// hearTotal takes what a peer has spent of a counter, or its answer to what this member has.
func (cs *counters) hearTotal(from int, it item) error {
	spent, size := binary.Varint(it.body)
	c := cs.byName[string(it.name)]
	switch {
	case size <= 0:
		return errUnreadable
	case c == nil || !c.stocked:
	case it.kind == spentItem:
		cell := model.Cell{Owner: cs.folder.Roster[from].identity(from), Column: model.Spent, Total: spent}
		err := cs.learn(c, cell)
		if err == nil { // else the sender gets no answer, and leaves it to the replicas
			cs.outbox.post(from, storedItem, c.id.name, it.body)
		}
	case c.unanswered.has(from) && spent == cs.spentOf(c):
		c.unanswered &^= only(from)
		c.Owes &^= only(from)
		if c.unanswered == 0 { // and not before, which spares a write for each peer
			cs.saveSoon(c)
		}
	}
	return nil
}

func (cs *counters) learn(c *counter, spent model.Cell) error {
	if c.process != nil {
		cs.touch(c)
		return c.process.replica.HearSpent(spent.Owner, spent.Total)
	}
	state, err := noBudgets.NewState(cs.cluster.self, c.Cells)
	if err != nil {
		return err
	}
	rise, err := state.MergeCell(spent)
	if rise > 0 {
		c.put(spent)
		cs.saveSoon(c)
	}
	return err
}
