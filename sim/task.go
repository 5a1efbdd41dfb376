package sim

import (
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/fault"
)

// task is something that will happen at a time. Its kind says which fields count.
type task struct {
	kind     taskKind
	class    node.Class
	repeated bool // the message is on its way twice, so neither copy may recycle it
	from, to int32
	epoch    uint32 // the process that a timer or a sync is for, or that a message is from
	value    int64
	due      time.Duration // a timer's time on its process's clock
	message  any
}

// taskKind goes into the digest, so a new one belongs at the end.
type taskKind uint8

const (
	messageDue  taskKind = iota // from, to, epoch, class, message; value: its number
	timerDue                    // to, epoch, due; value: the timer's ID
	syncDue                     // to, epoch; value: how many writes are then durable
	arrivalDue                  // value: a stream of the workload
	orderDue                    // the next of a file of orders
	stepDue                     // the next of the script
	faultDue                    // value: a [fault.Kind]
	recoveryDue                 // to; from: the [fault.Sources] that let go; value: a [fault.Kind]
	retryDue                    // to
	answerDue                   // to
	settleDue                   // faults end, or the cluster is looked at again
	nothingDue                  // a timer that has moved
	attemptDue                  // value: an order's place
	patienceDue                 // to; value: an op
	incidentDue                 // value: a log
	releaseDue                  // to; value: units; message: their [hold]
	ambushDue                   // to; from: the neighbour, or [fault.NoPeer]
)

// recovery returns the task that ends one source's part in an outage.
func recovery(replica int, kind fault.Kind, by fault.Sources) task {
	return task{kind: recoveryDue, to: int32(replica), from: int32(by), value: int64(kind)}
}
