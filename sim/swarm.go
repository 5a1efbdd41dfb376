package sim

import (
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/swarm"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// SwarmMaxEvents is a limit for runs of a [Swarm] world, which have some hundreds
// of events. It ends a livelock within a second.
const SwarmMaxEvents = 1_000_000

// Swarm draws a world from a seed: its size, links, budgets, floor, policy, scope of
// gossip, demand, and which faults it has at all. Leaving most faults out of each world
// lets the others go deep (Groce et al., "Swarm Testing", ISSTA 2012). Most worlds are
// small and short, and every one ends by spending each replica dry.
//
// These worlds suit any design that takes any graph; [SwarmFor] also tests what a design claims. Which world
// a seed draws may change from one build to the next.
func Swarm(seed uint64) *scenario.Scenario { return swarm.Draw(seed, swarm.Subject{}) }

// SwarmFor is [Swarm] with the faults and the probes that test a design's [node.Claims]:
// those that it makes for one replica, or for a mesh of three, under the policy on-demand.
// A design that refuses a line of three gets only meshes, of up to 12, with gossip among all.
func SwarmFor(design node.Design) Worlds {
	subject := examine(design)
	return func(seed uint64) *scenario.Scenario { return swarm.Draw(seed, subject) }
}

func examine(design node.Design) (subject swarm.Subject) {
	defer func() { _ = recover() }() // the first run reports that, or an error
	for _, size := range []int{3, 1} {
		sc := smallMesh(size)
		newNode, err := design(ConfigOf(sc))
		if err != nil {
			continue
		}
		subject.Claims |= claimsOf(newNode())
		if size == 3 {
			sc.Network.Links = sc.Network.Links[1:]
			_, err = design(ConfigOf(sc))
			subject.NeedsMesh = err != nil
		}
	}
	return subject
}

func smallMesh(size int) *scenario.Scenario {
	sc := &scenario.Scenario{Policy: scenario.Choice{Name: "on-demand"}, Timeout: time.Second, GossipEvery: time.Second}
	for b := range size {
		sc.Replicas = append(sc.Replicas, scenario.Replica{Name: "abc"[b : b+1], Budget: 10})
		for a := range b {
			sc.Network.Links = append(sc.Network.Links, scenario.Link{A: a, B: b, AToB: time.Millisecond, BToA: time.Millisecond})
		}
	}
	return sc
}

func claimsOf(n node.Node) node.Claims {
	if claimer, ok := n.(node.Claimer); ok {
		return claimer.Claims()
	}
	return 0
}
