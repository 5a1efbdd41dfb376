package replica

import (
	"math"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/muldiv"
)

// demandRate measures demand over the last so many spends, and not over a span of
// time. So it needs no tuning to a pace: it is as exact at one order an hour as
// at thousands a second, and it falls by itself while nothing is asked.
type demandRate struct {
	spends int64
	// The window slides a block at a time. The blocks form a ring.
	blocks  [8]demandBlock
	current int
}

type demandBlock struct {
	since        time.Duration
	units, count int64
}

// ratePer is long, so that one unit a week is still a rate above zero.
const ratePer = 1 << 53 * time.Nanosecond

func (d *demandRate) add(now time.Duration, amount, window int64) {
	block := &d.blocks[d.current]
	block.units += min(amount, math.MaxInt64/int64(len(d.blocks))-block.units)
	block.count++
	d.spends++
	if d.spends%max(window/int64(len(d.blocks)), 1) == 0 {
		d.current = (d.current + 1) % len(d.blocks)
		d.blocks[d.current] = demandBlock{since: now}
	}
}

func (d *demandRate) sums() (units, count int64) {
	for _, block := range d.blocks {
		units += block.units
		count += block.count
	}
	return units, count
}

// meanAmount is 1 until there has been a spend.
func (d *demandRate) meanAmount() int64 {
	units, count := d.sums()
	return max(units/max(count, 1), 1)
}

// rate returns the units asked for in each ratePer.
func (d *demandRate) rate(now time.Duration) int64 {
	units, _ := d.sums()
	oldest := d.blocks[(d.current+1)%len(d.blocks)]
	return muldiv.Floor(units, int64(ratePer), int64(max(now-oldest.since, 1)))
}
