package sim

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// trap is a crash that waits for a replica to reach a moment between two effects.
type trap struct {
	step   *scenario.Step
	by     culprits
	passed int64 // moments, of those that its step skips
}

// aim may set a trap in the transfer that a replica is just making or taking in,
// at one of the given moments.
func (w *world) aim(h *host, moments ...scenario.Moment) {
	crashes, draws := &w.sc.Faults.MidTransferCrashes, &w.faults.aimRandom
	if w.now > w.sc.Duration || !draws.Chance(int64(crashes.Chance)) {
		return
	}
	h.traps = append(h.traps, trap{by: byAim, step: &scenario.Step{
		When:    moments[draws.Below(len(moments))],
		Traffic: scenario.TransferTraffic,
		Lasts:   max(random.Between(draws, crashes.Lasts.Min, crashes.Lasts.Max), time.Nanosecond),
	}})
}

// spring crashes the replica if a trap is set at this moment, and reports whether one was.
func (w *world) spring(h *host, moment scenario.Moment, class node.Class) bool {
	isSend := moment == scenario.BeforeSend || moment == scenario.AfterSend
	i := -1
	for j := range h.traps {
		switch t := &h.traps[j]; {
		case t.step.When != moment || isSend && !selects(t.step.Traffic, class):
		case t.passed < t.step.Skip:
			t.passed++
		case i < 0:
			i = j
		}
	}
	if i < 0 {
		return false
	}
	t := h.traps[i]
	h.traps = slices.Delete(h.traps, i, i+1)
	w.faults.struck.aimed = w.faults.struck.aimed || t.by == byAim
	w.crashAs(h, t.step, t.by, class)
	return true
}

func (w *world) crashAs(h *host, step *scenario.Step, by culprits, class node.Class) {
	w.crash(h, by, Event{When: step.When, Class: class, Unsynced: step.Unsynced, Amount: step.Writes})
	if step.Lasts > 0 {
		w.releaseAfter(h, by, step.Lasts)
	}
}

func selects(traffic scenario.Traffic, class node.Class) bool {
	return traffic == scenario.AnyTraffic || class <= node.Transfer && traffic == scenario.TrafficOf(class)
}
