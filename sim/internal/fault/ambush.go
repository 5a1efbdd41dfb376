package fault

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/seeds"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// NoPeer stands for the neighbour of a cue that concerns none.
const NoPeer = -1

// Ambusher draws a scenario's [scenario.Ambushes].
type Ambusher struct {
	sc    *scenario.Scenario
	left  int64
	draws random.Stream
}

// Init takes the seed of the run's part.
func (a *Ambusher) Init(sc *scenario.Scenario, seed uint64) {
	*a = Ambusher{sc: sc}
	if sc.Faults.Ambushes.Chance > 0 {
		a.left = sc.Faults.Ambushes.Most
		a.draws = random.New(seed, seeds.Ambushes)
	}
}

// Awaits reports whether a cue may yet be followed by a strike.
func (a *Ambusher) Awaits(cue scenario.Cue) bool {
	return a.left > 0 && (a.sc.Faults.Ambushes.When == cue || a.sc.Faults.Ambushes.When == scenario.AnyCue)
}

// Spring draws whether a cue that it awaits is followed by a strike, and when: at once, or within a trip.
func (a *Ambusher) Spring(now, trip time.Duration) (at time.Duration, strikes bool) {
	strikes = a.draws.Chance(int64(a.sc.Faults.Ambushes.Chance))
	if !strikes {
		return 0, false
	}
	a.left--
	at = now + 1
	if a.draws.Below(2) == 0 {
		at += random.Between(&a.draws, 0, trip)
	}
	return at, at < a.sc.Duration
}

// Draw returns a strike at a replica or at its peer, with how long it lasts in Lasts. It returns
// nil if the strike needs a link, and the replica has none.
func (a *Ambusher) Draw(now time.Duration, replica, peer int, links []node.Link, balanceOf func(replica int) int64) *scenario.Step {
	settings, draws := &a.sc.Faults.Ambushes, &a.draws
	if peer == NoPeer && len(links) > 0 {
		peer = links[draws.Below(len(links))].Peer
	}
	if peer != NoPeer && draws.Below(2) == 0 {
		replica, peer = peer, replica
	}
	strike := settings.Strike
	if strike == scenario.AnyStrike {
		strike = scenario.CrashStrike + scenario.Strike(draws.Below(int(scenario.SpendStrike)))
	}
	step := &scenario.Step{Replica: replica, Lasts: max(random.Between(draws, settings.Lasts.Min, settings.Lasts.Max), 1)}
	switch strike {
	case scenario.CrashStrike:
		step.Action = scenario.Crash
	case scenario.PauseStrike:
		step.Action = scenario.Pause
	case scenario.WipeStrike:
		step.Action = scenario.Wipe
	case scenario.SpendStrike:
		step.Amount = min(max(balanceOf(replica)+int64(draws.Below(2)), 1), scenario.MaxTotal)
	default:
		if peer == NoPeer {
			return nil
		}
		step.To = peer
		a.drawOnLink(step, strike, a.sc.Duration-now)
	}
	return step
}

// drawOnLink has every copy of a replay arrive in the time that is left for faults.
func (a *Ambusher) drawOnLink(step *scenario.Step, strike scenario.Strike, left time.Duration) {
	switch strike {
	case scenario.CutStrike:
		step.Action = scenario.Cut
	case scenario.DropStrike:
		step.Action = scenario.Drop
		step.Traffic = scenario.TrafficOf(node.Class(a.draws.Below(int(node.Transfer) + 1)))
	default:
		step.Action = scenario.Duplicate
		step.Lasts = min(step.Lasts, (left+1)/2)
		step.By = random.Between(&a.draws, 0, left-step.Lasts)
	}
}
