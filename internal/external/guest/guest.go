// Package guest is what the simulator knows of nodes that live in another process.
package guest

import (
	"context"
	"errors"

	"github.com/escrowsim/escrowsim/model/node"
)

// Node stands in for a node in another process. As [node.Node] has no errors,
// its methods panic with a [Breach] or an [Abort].
type Node interface {
	node.Node
	// BeginRun is called on the first node of a run, before any step. step points
	// to the number of the run's current step. Once ctx ends, so does the run.
	BeginRun(ctx context.Context, seed uint64, step *int64)
	// EndRun is called on the same node, however the run ends. An error voids the run.
	EndRun(failed bool) error
	// Share returns a new batch of the node's program, or nil if that serves one run at a time.
	// It may be called from any goroutine, and on a node that is in no run.
	Share() Batch
}

// Batch is a process that serves many runs at once. They take turns on the goroutine
// that calls its methods, each going on until it needs a reply.
type Batch interface {
	// HasRoom reports whether Go may be called.
	HasRoom() bool
	// Go starts a job, which may make one run after another with the design that it is given.
	Go(job func(node.Design))
	// Turn gets the replies that the jobs wait for, and lets each go on.
	Turn()
	// Close gives the process up, once every job has returned.
	Close()
	// Blame is called if the runs that ended with [ErrAlone] were made again, and none broke
	// the contract. If the process had failed, that was for serving many, and Blame returns the fault.
	Blame() error
}

// ErrAlone ends a run of a [Batch] that must be made again outside it, since only then can
// a failure be told from that of another run.
var ErrAlone = errors.New("the run must be made alone")

// Message is what such a node sends.
type Message interface{ JSONSize() int }

// Breach ends a run as a failure of the contract.
type Breach struct {
	Detail string
	// StopSweep, if set, is the error with which a sweep ends, since further seeds
	// would take long to show the same.
	StopSweep error
}

// Fatal is the error of the run in which the program did what ends all its runs. The others get the bare cause.
type Fatal struct{ Cause error }

func (f Fatal) Error() string { return f.Cause.Error() }
func (f Fatal) Unwrap() error { return f.Cause }

// Abort ends a run with an error, and no result. A [*node.SettingError] says that
// the design cannot run the scenario.
type Abort struct{ Err error }
