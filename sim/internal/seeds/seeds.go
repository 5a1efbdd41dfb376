// Package seeds numbers the streams of random draws that a run takes from its seed.
//
// Each source of chance has a stream of its own, so that under one seed all designs meet the
// same demand and the same outages. To change a number is to change every run.
package seeds

import (
	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// The streams, for [random.New].
const (
	Network = iota
	Disk
	AimedCrashes
	Retries
	Swarm
	Partitions
	Cuts
	Crashes
	Pauses
	ClockJumps
	ClockDrifts
	Backups
	Restores
	Wipes
	FirstDemand // and one more for each further stream of a workload
)

// These lie above the streams of demand, however many a scenario has. A new one goes at the end.
const (
	Corruptions = 1<<32 + 9 + iota
	Rollbacks
	SwarmReach
	Ambushes
)

// These lie above all others.
const (
	Holds = 1<<40 - 2 + iota
	Incidents
	FirstOrder // and one more for each order whose client may try again
)

// OfPart gives each part of a scenario a seed of its own, whichever other parts there are.
// That of a whole scenario is the run's.
func OfPart(seed uint64, part scenario.Part) uint64 {
	for _, letter := range part.Counter {
		seed = random.Mix(seed) + uint64(letter)
	}
	if part.Period > 0 {
		seed = random.Mix(seed) - uint64(part.Period)
	}
	return seed
}
