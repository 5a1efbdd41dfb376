package designs

import (
	"math"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/internal/designs/escrowd"
	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Challenge turns some of the worlds of [Entry.Enter] into rushes and errands, whose spends expect to be served.
// That asks more than any claim does, so it is only for escrow, under a policy that fetches budget.
func (e Entry) Challenge(world *scenario.Scenario, seed uint64) *scenario.Scenario {
	waits := world.Policy.Name != policy.RefuseThenAsk
	fetches := world.Policy.Name != policy.Static && (waits || e.Name != Server) // a counter that falls asleep forgets its refusals
	if !e.Safe || !e.AllPolicies || !fetches || world.Probe == scenario.NoProbe || !isConnected(len(world.Replicas), world.Network.Links) {
		return world
	}
	draws := random.New(seed, math.MaxUint64-2)
	switch kind := draws.Below(10); {
	case kind < 2 && waits:
		drawRush(world, &draws)
	case kind <= 2 && len(world.Replicas) > 1:
		drawErrand(world, &draws, e.Name == Server)
	}
	return world
}

// script is a world to which steps are added in order. Its Duration is the time of the last.
type script struct{ *scenario.Scenario }

func (s script) add(after time.Duration, step scenario.Step) {
	s.Duration += after
	step.At = s.Duration
	s.Script = append(s.Script, step)
}

// calmDown keeps a world's cluster, and takes away all that happens to it.
func calmDown(world *scenario.Scenario, draws *random.Stream) script {
	*world = scenario.Scenario{
		Name: world.Name, Initial: world.Initial, Floor: world.Floor, Replicas: world.Replicas, Design: world.Design, Policy: world.Policy,
		GossipEvery: world.GossipEvery, GossipScope: world.GossipScope, DiskSync: world.DiskSync, Network: world.Network,
		Timeout: world.Timeout * time.Duration(2+draws.Below(2)), Drain: true,
	}
	world.Network.Loss = 0
	delete(world.Design.Settings, escrowd.PlacesSetting) // a peer with no place free drops what it is asked
	return script{world}
}

func isConnected(replicas int, links []scenario.Link) bool {
	reached := make([]bool, replicas)
	reached[0] = true
	for hasGrown := true; hasGrown; {
		hasGrown = false
		for _, link := range links {
			if reached[link.A] != reached[link.B] {
				reached[link.A] = true
				reached[link.B] = true
				hasGrown = true
			}
		}
	}
	return !slices.Contains(reached, false)
}
