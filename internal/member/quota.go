package member

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/identity"
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model"
)

// A quota is a new counter for each period. It needs no message to begin: each member deposits its own
// share when it first meets the counter, in a request or a message, both of which carry the limit.

// counterID names a counter. Only that of a quota has more than a name.
type counterID struct {
	name       string
	period     Period
	start, end time.Duration
}

func (id *counterID) isQuota() bool { return id.period != 0 }

// idAt returns the counter that a name stands for at a time.
func idAt(name string, period Period, clock time.Duration) counterID {
	id := counterID{name: name, period: period}
	if id.isQuota() {
		id.start, id.end = period.around(clock)
	}
	return id
}

// quotaKey starts with the period's end, so that those which have ended are one range.
func quotaKey(key []byte, id *counterID) []byte {
	key = binary.BigEndian.AppendUint64(append(key, quotaPrefix), uint64(id.end))
	return append(binary.BigEndian.AppendUint64(key, uint64(id.period)), id.name...)
}

const quotaKeyHead = 17

// quota is what the counter of a period has beside its record.
type quota struct {
	// Limit is the highest that it has heard of, and Shared what this member has deposited of that.
	Limit, Shared int64
}

// quotaRecord is that counter on disk.
type quotaRecord struct {
	quota
	record
}

// Code lists the fields.
func (r *quotaRecord) Code(c *varint.Coder) {
	varint.Numbers(c, &r.Limit, &r.Shared)
	r.record.Code(c)
}

func scanQuotas(disk Disk, visit func(counterID, *quotaRecord)) error {
	return disk.Scan([]byte{quotaPrefix}, []byte{quotaPrefix + 1}, func(key, value []byte) error {
		r := decode[quotaRecord](value)
		if r == nil || len(key) < quotaKeyHead {
			return fmt.Errorf("%w: its record of a quota cannot be read", ErrDamaged)
		}
		end := time.Duration(binary.BigEndian.Uint64(key[1:]))
		visit(idAt(string(key[quotaKeyHead:]), Period(binary.BigEndian.Uint64(key[9:])), end-1), r)
		return nil
	})
}

// quotaHead comes after its length, and before a message about a quota.
type quotaHead struct {
	Period Period
	Start  time.Duration
	Limit  int64
}

// Code lists the fields.
func (h *quotaHead) Code(c *varint.Coder) {
	varint.Numbers(c, &h.Period)
	varint.Numbers(c, &h.Start)
	varint.Numbers(c, &h.Limit)
	c.Require(h.Period.IsValid() && 0 <= h.Limit && h.Limit <= MaxLimit)
}

// MaxLimit is the highest limit of a quota.
const MaxLimit = 1 << 53

// deliverQuota drops a message about a period that is not this member's current one.
// If the sender's clock is only a little ahead, a later copy gets through.
func (cs *counters) deliverQuota(from int, name, body []byte) error {
	part, message := cutPart(body)
	var head quotaHead
	if !cs.round.coder.Read(part, head.Code) {
		return errUnreadable
	}
	id := idAt(string(name), head.Period, cs.folder.Clock)
	if id.start != head.Start {
		cs.shares.hearClock(from, head.Start)
		return nil
	}
	return cs.deliver(from, id, head.Limit, message)
}

// topUp deposits what a quota lacks of this member's share.
func (cs *counters) topUp(p *process, limit int64) {
	c := p.counter
	if limit > c.Limit {
		c.Limit = limit
		cs.saveSoon(c)
	}
	if lack := cs.shares.own(c.id.start, c.Limit) - c.Shared; lack > 0 && cs.credit(p, lack) {
		c.Shared += lack
	}
}

// used returns what has been taken from a quota and not given back, as far as the view shows. Deposits
// beyond a member's share are what it has given back. A member that has no share, as it joined within
// the period, does not know how the others divided the limit, but only that their shares add up to no more.
func (cs *counters) used(c *counter) (units int64) {
	counted := cs.shares.counted(c.id.start)
	var deposited, beyondShares int64 // by the others
	for _, cell := range c.Cells {
		switch {
		case cell.Column == model.Spent:
			units += cell.Total
		case cell.Column == model.Deposited && cell.Owner == cs.cluster.self:
			units -= cell.Total - c.Shared
		case cell.Column == model.Deposited:
			deposited += cell.Total
			beyondShares += max(cell.Total-cs.shares.of(identity.Replica(cell.Owner, Slots), counted, c.Limit), 0)
		}
	}
	if cs.shares.own(c.id.start, c.Limit) == 0 {
		return units - max(deposited-c.Limit, 0)
	}
	return units - beyondShares
}

// undeposited returns the shares of a quota that members have yet to deposit, and still can.
func (cs *counters) undeposited(c *counter) int64 {
	f := cs.folder
	counted := cs.shares.counted(c.id.start)
	units := max(cs.shares.own(c.id.start, c.Limit)-c.Shared, 0)
	for slot := range (cs.cluster.peers &^ f.Drained).all {
		if c.id.start >= f.Terms[slot].Newest {
			deposited := c.total(f.Roster[slot].identity(slot), model.Deposited)
			units += max(cs.shares.of(slot, counted, c.Limit)-deposited, 0)
		}
	}
	return units
}

var errPeriodEnded = errors.New("the period has ended")

// endPeriods deletes the quotas whose period is over. The spends that wait for them end too.
func (cs *counters) endPeriods() {
	if cs.periods.next() > cs.folder.Clock {
		return
	}
	for _, o := range cs.takeWaiting(func(o *placed) bool { return o.id.isQuota() && o.id.end <= cs.folder.Clock }) {
		cs.endOrder(o, errPeriodEnded)
	}
	for cs.periods.next() <= cs.folder.Clock {
		c := cs.periods.takeNext()
		if c.process != nil {
			cs.sleep(c.process)
		}
		cs.forget(c)
	}
}

// dropEnded goes into the same write as the clock by which they have ended.
func (cs *counters) dropEnded() {
	if cs.hasEnded {
		cs.hasEnded = false
		cs.folder.disk.Drop([]byte{quotaPrefix}, binary.BigEndian.AppendUint64([]byte{quotaPrefix}, uint64(cs.folder.Clock)+1))
		cs.folder.change()
	}
}
