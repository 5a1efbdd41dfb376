package designs

import (
	"math"

	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/internal/random"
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
	}
	return world
}
