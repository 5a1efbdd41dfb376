// Package machine is the hardware under a replica: a clock that may drift and jump, and a disk
// that may lose, tear and damage what is written to it.
package machine

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/base/muldiv"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Clock is a machine's oscillator, from which both the process's clock and the wall clock
// count. They run on while the process is paused. Methods take the run's true time as now.
// The zero Clock keeps that time.
type Clock struct {
	drift, slowest scenario.Chance // in parts per billion, which are nanoseconds in a second
	since          time.Duration   // the true time at which drift was set
	ticks          time.Duration   // the oscillator's count at that time
	bootTicks      time.Duration
	jumped         time.Duration
}

func (c *Clock) count(now time.Duration) time.Duration {
	if c.drift == 0 {
		return c.ticks + now - c.since
	}
	return c.ticks + muldiv.Floor(now-c.since, time.Second+time.Duration(c.drift), time.Second)
}

// Read returns the time since the process started, and the wall clock.
func (c *Clock) Read(now time.Duration) (running, wall time.Duration) {
	ticks := c.count(now)
	return ticks - c.bootTicks, ticks + c.jumped
}

// Boot starts the clock of a new process from 0.
func (c *Clock) Boot(now time.Duration) { c.bootTicks = c.count(now) }

// Jump sets the wall clock forward, or back.
func (c *Clock) Jump(by time.Duration) { c.jumped += by }

// SetDrift changes the pace of both clocks.
func (c *Clock) SetDrift(now time.Duration, drift scenario.Chance) {
	c.ticks = c.count(now)
	c.since = now
	c.drift = drift
	c.slowest = min(c.slowest, drift)
}

// TrueTime returns a time in which the clock advances by at least d.
func (c *Clock) TrueTime(d time.Duration) time.Duration { return stretch(d, c.drift) }

// AtSlowest returns how long timers of d in all could take, at the slowest that the clock has ever run.
func (c *Clock) AtSlowest(d time.Duration) time.Duration {
	if c.slowest == 0 {
		return d
	}
	return stretch(d, c.slowest) + time.Microsecond // each of them may be rounded up
}

func stretch(d time.Duration, drift scenario.Chance) time.Duration {
	if drift == 0 {
		return d
	}
	return muldiv.Floor(d, time.Second, time.Second+time.Duration(drift)) + 1
}
