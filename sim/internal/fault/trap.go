package fault

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Trap is a crash that waits for a replica to reach a moment between two effects.
type Trap struct {
	Step   *scenario.Step
	By     Sources
	passed int64 // moments, of those that its step skips
}

// Traps are those of one replica, in the order in which they were set.
type Traps []Trap

// Aim may set a trap in the transfer that a replica is just making or taking in, at one of the given moments.
func (t *Traps) Aim(crashes *scenario.AimedCrashes, draws *random.Stream, moments []scenario.Moment) {
	if !draws.Chance(int64(crashes.Chance)) {
		return
	}
	*t = append(*t, Trap{By: ByAim, Step: &scenario.Step{
		When:    moments[draws.Below(len(moments))],
		Traffic: scenario.TransferTraffic,
		Lasts:   max(random.Between(draws, crashes.Lasts.Min, crashes.Lasts.Max), time.Nanosecond),
	}})
}

// DropAimed removes the traps of [Traps.Aim], whose transfer a crash has ended.
func (t *Traps) DropAimed() {
	*t = slices.DeleteFunc(*t, func(trap Trap) bool { return trap.By == ByAim })
}

// Pass tells every trap of a moment, and takes out the first that it springs, if any.
// class is that of the message, if the moment is about one.
func (t *Traps) Pass(moment scenario.Moment, class node.Class) (sprung Trap, found bool) {
	isSend := moment == scenario.BeforeSend || moment == scenario.AfterSend
	first := -1
	for i := range *t {
		trap := &(*t)[i]
		if trap.Step.When != moment || isSend && !Selects(trap.Step.Traffic, class) {
			continue
		}
		if trap.passed < trap.Step.Skip {
			trap.passed++
		} else if first < 0 {
			first = i
		}
	}
	if first < 0 {
		return Trap{}, false
	}
	sprung = (*t)[first]
	*t = slices.Delete(*t, first, first+1)
	return sprung, true
}
