package sim

import (
	"slices"
	"sort"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/fifo"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// request is one attempt at what a client wants, from its arrival to its answer.
type request struct {
	node.Request
	step *scenario.Step // the line of the script that made it, if one did
	// When its order arrived, in which step, and at which replica.
	arrived   time.Duration
	arrivedIn int64
	home      int32
	attempt   int32  // counted from 1, if order is set
	order     *order // nil unless its client may try again
	// waitingSince is the replica's running time when the request last came.
	waitingSince time.Duration
	heldFor      time.Duration // before its client releases it; 0 if it is kept
	givenBack    int64         // the units that it then releases
	releases     *hold         // set on a deposit that gives a hold back
	basket       int32
	wakeups      int64 // the host's count at that time
	debited      bool  // the balance fell by its amount as soon as it was handed over
	answered     bool
	probe        bool          // it is a check's, and is in no tally
	drain        bool          // it is the drain's, and so no sale
	crashed      bool          // a crash ended it
	metHalt      bool          // it was handed to a process that had halted
	abandoned    bool          // its client has gone elsewhere
	waited       time.Duration // until it was left unanswered
}

func (r *request) isRelease() bool { return r.releases != nil }

func (r *request) event(kind EventKind) Event {
	e := Event{Kind: kind, Request: r.Request, Probe: r.probe, Release: r.isRelease(), HeldFor: r.heldFor, GivenBack: r.givenBack}
	if e.Release {
		e.Hold = r.releases.op
	}
	if r.order != nil {
		e.Order = r.order.first.Op
		e.Attempt = int(r.attempt)
	}
	return e
}

// desk is the requests that clients have with one replica. Each list is in order of op.
type desk struct {
	// pending starts with a request that is not yet answered. Later ones stay until all before
	// them are, and a pointer to one is valid until the next is added.
	pending fifo.Queue[request]
	watched bool // an answerDue task is scheduled
	// What a crash left without an answer, and the node must recognise if it comes again.
	unanswered []request // the script or faults.retries may send these
	awaited    []node.Op // their own clients are still trying
}

// placeOf returns how many of the pending are older than an op.
func (d *desk) placeOf(op node.Op) int {
	return sort.Search(d.pending.Len(), func(i int) bool { return d.pending.At(i).Op >= op })
}

// find returns a request among the pending, answered or not.
func (d *desk) find(op node.Op) *request {
	n := d.pending.Len()
	i := 0
	if n > 0 && d.pending.At(0).Op != op {
		i = d.placeOf(op)
	}
	if i == n || d.pending.At(i).Op != op {
		return nil
	}
	return d.pending.At(i)
}

// findOpen returns a request that still waits for its answer.
func (d *desk) findOpen(op node.Op) *request {
	if r := d.find(op); r != nil && !r.answered {
		return r
	}
	return nil
}

// oldest returns the first op that a node may still be sent. Some request must be pending.
func (d *desk) oldest() node.Op {
	op := d.pending.At(0).Op
	if len(d.unanswered) > 0 {
		op = min(op, d.unanswered[0].Op)
	}
	if len(d.awaited) > 0 {
		op = min(op, d.awaited[0])
	}
	return op
}

// insert puts an old request back among the pending.
func (d *desk) insert(r request) *request {
	place := d.pending.Insert(d.placeOf(r.Op))
	*place = r
	return place
}

func (d *desk) keepUnanswered(r request) {
	i := sort.Search(len(d.unanswered), func(i int) bool { return d.unanswered[i].Op > r.Op })
	d.unanswered = slices.Insert(d.unanswered, i, r)
}

func (d *desk) await(op node.Op) {
	i, _ := slices.BinarySearch(d.awaited, op)
	d.awaited = slices.Insert(d.awaited, i, op)
}

func (d *desk) awaits(op node.Op) bool {
	_, found := slices.BinarySearch(d.awaited, op)
	return found
}

func (d *desk) stopAwaiting(op node.Op) {
	if i, found := slices.BinarySearch(d.awaited, op); found {
		d.awaited = slices.Delete(d.awaited, i, i+1)
	}
}
