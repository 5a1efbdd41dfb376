package replica

import (
	"math"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
)

const (
	never   = time.Duration(math.MaxInt64) // the time of what is not scheduled
	longAgo = -never                       // the time of what has not happened
)

// alarm is the time of the current step, and one timer for all that is due later.
// A timer cannot be cancelled, so only the newest counts. When it rings, each part
// of the replica must say again when it next needs to be woken.
type alarm struct {
	now time.Duration
	// wakeAt is the earliest time that was asked for, and timerAt that of the newest timer.
	wakeAt, timerAt time.Duration
}

func (a *alarm) wakeBy(t time.Duration) { a.wakeAt = min(a.wakeAt, t) }

func (a *alarm) clearAlarm() { a.wakeAt, a.timerAt = never, never }

func (a *alarm) setTimer(out *node.Effects) {
	if a.wakeAt < a.timerAt {
		a.timerAt = a.wakeAt
		out.Timers = append(out.Timers, node.Timer{ID: uint64(a.timerAt), After: max(a.timerAt-a.now, 0)})
	}
}
