package lease

import "time"

const slots = 8

// demand is the units that were served in the last window of time.
type demand struct {
	slotTime time.Duration
	units    [slots]int64
	latest   int64 // the number of the slot that was last looked at
}

func (d *demand) moveTo(now time.Duration) {
	slot := int64(now / d.slotTime)
	for stale := max(d.latest, slot-slots) + 1; stale <= slot; stale++ {
		d.units[stale%slots] = 0
	}
	d.latest = slot
}

func (d *demand) add(now time.Duration, units int64) {
	d.moveTo(now)
	d.units[d.latest%slots] += units
}

func (d *demand) at(now time.Duration) (total int64) {
	d.moveTo(now)
	for _, units := range d.units {
		total += units
	}
	return total
}
