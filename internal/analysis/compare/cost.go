package compare

import (
	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Cost is what a run takes of a search's effort, in events. It stands in for time, which differs
// from machine to machine: building the world counts too, and an event of Raft's takes about three of escrow's.
func Cost(sc *scenario.Scenario, design string, events int64) int64 {
	if entry, _ := designs.Find(design); entry.Pooled {
		events *= 3
	}
	return events + int64(500+len(sc.Replicas)+len(sc.Network.Links))
}
