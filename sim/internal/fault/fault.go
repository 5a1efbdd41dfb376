// Package fault decides which faults strike a run, and when: those drawn at random, those of a
// log of incidents, and crashes that wait for a moment. It carries none out. A fault is a
// [scenario.Step], like a line of a script, so whatever strikes a run can be written down as one.
package fault

import (
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Sources is a set of the reasons for an outage. It lasts until all have let go,
// so that no source shortens the outage of another.
type Sources uint8

// The sources.
const (
	ByScript Sources = 1 << iota
	ByChance
	ByAim // a crash aimed at a transfer, or an ambush
	ByLog
	ByLoss // which never lets go

	ByAny = ByScript | ByChance | ByAim | ByLog
)

// Selects reports whether a step that waits for some traffic takes a message of this class.
func Selects(traffic scenario.Traffic, class node.Class) bool {
	return traffic == scenario.AnyTraffic || class <= node.Transfer && traffic == scenario.TrafficOf(class)
}
