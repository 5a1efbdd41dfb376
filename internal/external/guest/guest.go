// Package guest is what the simulator knows of nodes that live in another process.
package guest

import "github.com/escrowsim/escrowsim/model/node"

// Node stands in for a node in another process. As [node.Node] has no errors,
// its methods panic with a [Breach] or an [Abort].
type Node interface {
	node.Node
	// BeginRun is called on the first node of a run, before any step. step points
	// to the number of the run's current step.
	BeginRun(seed uint64, step *int64)
	// EndRun is called on the same node, however the run ends. An error voids the run.
	EndRun() error
}

// Message is what such a node sends.
type Message interface{ JSONSize() int }

// Breach ends a run as a failure of the contract.
type Breach struct {
	Detail string
	// StopSweep, if set, is the error with which a sweep ends, since further seeds
	// would take long to show the same.
	StopSweep error
}

// Abort ends a run with an error, and no result. A [*node.SettingError] says that
// the design cannot run the scenario.
type Abort struct{ Err error }
