package sim

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/base/muldiv"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// clock is a machine's oscillator, from which both of its clocks count. They run
// on while the process is paused.
type clock struct {
	drift, slowest scenario.Chance // in parts per billion, which are nanoseconds in a second
	since          time.Duration   // the real time at which drift was set
	ticks          time.Duration   // the oscillator's count at that time
	bootTicks      time.Duration
	jumped         time.Duration
}

func (c *clock) count(now time.Duration) time.Duration {
	if c.drift == 0 {
		return c.ticks + now - c.since
	}
	return c.ticks + muldiv.Floor(now-c.since, time.Second+time.Duration(c.drift), time.Second)
}

func (c *clock) setDrift(now time.Duration, drift scenario.Chance) {
	c.ticks, c.since, c.drift, c.slowest = c.count(now), now, drift, min(c.slowest, drift)
}

// realTime returns a time in which the clock advances by at least d.
func (c *clock) realTime(d time.Duration) time.Duration { return stretch(d, c.drift) }

func stretch(d time.Duration, drift scenario.Chance) time.Duration {
	if drift == 0 {
		return d
	}
	return muldiv.Floor(d, time.Second, time.Second+time.Duration(drift)) + 1
}
