package shrink

import (
	"reflect"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// calm switches off each setting and source of randomness that the failure does
// not need, so that less has to be recorded. Attempt 0 keeps to the failing seed;
// later ones try others, and fewer replicas.
func (t *tester) calm(world *scenario.Scenario, seed, attempt uint64) (*scenario.Scenario, uint64) {
	others, v := random.New(seed, attempt), t.violation(world, seed, nil)
	// A default can make a large cluster far busier, and so its script longer.
	mostEvents := 1000 + 2*t.lastEvents
	try := func(edit func(*scenario.Scenario)) {
		candidate := clone(world)
		edit(candidate)
		if reflect.DeepEqual(candidate, world) {
			return
		}
		for i, next := uint64(0), seed; i <= min(8*attempt, 64) && !t.spent(); i, next = i+1, others.Uint64() {
			if i == 0 && attempt > 0 { // only the first attempt keeps the seed
				continue
			}
			fails := t.violation(candidate, next, nil) != nil
			if fails && t.lastEvents <= mostEvents {
				world, seed = candidate, next
				return
			}
		}
	}
	if v != nil && v.Time < world.Duration {
		try(func(sc *scenario.Scenario) { endAt(sc, v.Time) })
	}
	for replica := len(world.Replicas) - 1; attempt > 0 && replica >= 0 && len(world.Replicas) > 2; replica-- {
		try(func(sc *scenario.Scenario) { mergeReplica(sc, replica, others.Below(len(sc.Replicas))) })
	}
	for _, edit := range slices.Concat(protocolDefaults, switchesOff) {
		try(edit)
	}
	return world, seed
}

var switchesOff = []func(*scenario.Scenario){
	func(sc *scenario.Scenario) { sc.Clients = scenario.Clients{} },
	func(sc *scenario.Scenario) {
		for i := range sc.Streams {
			sc.Streams[i].Hold = nil
		}
	},
	func(sc *scenario.Scenario) {
		for i, stream := range sc.Streams {
			if stream.Hold != nil { // which other scenarios share
				sc.Streams[i].Hold = &scenario.Hold{Lasts: stream.Hold.Lasts, Released: stream.Hold.Released}
			}
		}
	},
	func(sc *scenario.Scenario) { sc.Network.Jitter = 0 },
	func(sc *scenario.Scenario) { sc.Network.Loss = 0 },
	func(sc *scenario.Scenario) { sc.Network.Duplicate = 0 },
	func(sc *scenario.Scenario) { sc.Faults.ClockDrifts.Every = 0 },
	func(sc *scenario.Scenario) { sc.Faults.ClockJumps.Every = 0 },
	func(sc *scenario.Scenario) { sc.Faults.Pauses.Every = 0 },
	func(sc *scenario.Scenario) { sc.Faults.Cuts.Every = 0 },
	func(sc *scenario.Scenario) { sc.Faults.Partitions.Every = 0 },
	func(sc *scenario.Scenario) { sc.Faults.Outages = nil },
	func(sc *scenario.Scenario) { sc.Faults.Ambushes = scenario.Ambushes{} },
	func(sc *scenario.Scenario) { sc.Faults.CorruptEvery = 0 },
	func(sc *scenario.Scenario) { sc.Faults.RollbackEvery = 0 },
	func(sc *scenario.Scenario) { sc.Faults.RestoreEvery = 0 },
	func(sc *scenario.Scenario) { sc.Faults.WipeEvery = 0 },
	func(sc *scenario.Scenario) { sc.Faults.Crashes.Every = 0 },
	func(sc *scenario.Scenario) { sc.Faults.MidTransferCrashes.Chance = 0 },
}

// endAt ends the scenario's demand and faults at a time before its duration.
func endAt(sc *scenario.Scenario, end time.Duration) {
	sc.Duration = end
	sc.Script = slices.DeleteFunc(sc.Script, func(step scenario.Step) bool { return step.At > end })
	sc.Streams = slices.DeleteFunc(sc.Streams, func(stream scenario.Stream) bool { return stream.From >= end })
	for i := range sc.Streams {
		sc.Streams[i].Until = min(sc.Streams[i].Until, end)
	}
	if i := slices.IndexFunc(sc.Orders, func(order scenario.Order) bool { return order.At > end }); i >= 0 {
		sc.Orders = sc.Orders[:i]
	}
}
