package designs

import (
	"math"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/internal/designs/escrowd"
	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Enter puts the design into the world that a seed of the swarm drew. Such a world
// has a policy that all designs know; if this one has more, the seed draws among them.
func (e Entry) Enter(world *scenario.Scenario, seed uint64) *scenario.Scenario {
	world.Design.Name = e.Name
	if e.AllPolicies && world.Policy.Name == policy.OnDemand {
		names := [...]string{policy.OnDemand, policy.OnDemand, policy.OnDemand, policy.OnDemand, policy.Diffuse, policy.Diffuse, policy.Threshold, policy.RefuseThenAsk}
		draws := random.New(seed, math.MaxUint64) // a stream that no run uses
		world.Policy.Name = names[draws.Below(len(names))]
		if draws.Below(4) == 0 {
			world.Policy.Settings = drawSettings(world, &draws)
		}
	}
	if e.Name == Server {
		world.Design.Settings = drawStrain(world, seed)
		// Its heartbeats stop when it is idle, so that runs end. Members then meet later after an outage than real ones.
		if world.Probe == scenario.EarlyProbe {
			world.Probe = scenario.LateProbe
		}
	}
	return world
}

// drawStrain scales the server's waits to a short world, and has its counter sleep, which it else never would.
func drawStrain(world *scenario.Scenario, seed uint64) map[string]string {
	draws := random.New(seed, math.MaxUint64-1)
	pick := func(choices ...string) string { return choices[draws.Below(len(choices))] }
	soon := quantity.FormatDuration(world.Timeout / 2)
	settings := map[string]string{
		escrowd.PeerWaitSetting: pick("0s", soon, soon, "1s", "forever"), escrowd.RestartSetting: pick("crash", "crash", "reboot"),
	}
	if losesDisks(world) { // after which no peer may know a folder, and only an operator could let it serve
		delete(settings, escrowd.RestartSetting)
	}
	if draws.Below(3) == 0 {
		settings[escrowd.LingerSetting] = "0s"
	}
	if draws.Below(4) == 0 {
		settings[escrowd.PlacesSetting] = pick("1", "2", "4")
		settings[escrowd.BystandersSetting] = pick("1", "3")
	}
	return settings
}

func losesDisks(world *scenario.Scenario) bool {
	f := &world.Faults
	return f.WipeEvery+f.RestoreEvery+f.CorruptEvery+f.RollbackEvery > 0 || f.Ambushes.Strike == scenario.WipeStrike ||
		slices.ContainsFunc(world.Script, func(step scenario.Step) bool { return step.Action == scenario.Wipe || step.Action == scenario.Restore })
}

// drawSettings moves a policy off its defaults.
func drawSettings(world *scenario.Scenario, draws *random.Stream) map[string]string {
	pick := func(choices ...string) string { return choices[draws.Below(len(choices))] }
	every := quantity.FormatDuration(world.GossipEvery * [...]time.Duration{1, 2, 4, 200}[draws.Below(4)] / 4)
	switch world.Policy.Name {
	case policy.OnDemand:
		return nil
	case policy.Threshold:
		return map[string]string{"every": every, "low": pick("1", "5", "1000")}
	case policy.RefuseThenAsk:
		return map[string]string{"every": every}
	}
	settings := map[string]string{"every": every, "window": pick("8", "256"), "reserve": pick("10%", "100%"), "tolerance": pick("2%", "30%")}
	if draws.Below(2) == 0 {
		for _, replica := range world.Replicas {
			settings["weights."+replica.Name] = pick("0", "1", "7")
		}
	}
	if draws.Below(2) == 0 {
		settings["prior"] = pick("1", "12", "1000")
	}
	return settings
}
