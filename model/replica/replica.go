// Package replica is the escrow protocol, as a pure state machine that a
// simulator or a real server can host. docs/protocol.md gives its rules and
// the reason for each.
//
// Safety rests on three duties of order, all kept in Step:
//
//   - A replica changes only its own row, and only after checking its own balance.
//   - All that one step changes is one record on disk, so a crash cannot keep a
//     spend and lose the received total that paid for it.
//   - No answer or message leaves before every earlier record is durable. That
//     includes gossip and acknowledgements: a peer that has heard of a grant may
//     spend it, and a peer whose total was acknowledged stops resending it.
//
// The host has one duty: a replica whose disk was lost or restored must be
// started under a new identity, because it cannot tell that by itself.
package replica

import (
	"math"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/journal"
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// never is the time of what is not scheduled.
const never = time.Duration(math.MaxInt64)

type replica struct {
	*cluster
	here    int
	session wire.Session
	state   *model.EscrowState
	// balance is the state's, or 0 once halted. The host reads it after every step.
	balance int64
	// halted is set when the replica finds that it cannot trust its own row.
	halted bool

	// counter orders this session's changes, messages and asks.
	counter  uint64
	gossipAt time.Duration
	// wakeAt is the earliest time at which anything may be due, and timerAt is
	// when the newest timer fires.
	wakeAt, timerAt time.Duration

	// The current step.
	now time.Duration
	out *node.Effects

	links   []link
	gate    node.Gate
	journal journal.Writer
	books   books
	news    news
	moving  moving
	waiting waiting
	planner planner
	resync  resync
}

// Step implements [node.Node].
func (r *replica) Step(in *node.Input, out *node.Effects) {
	r.now, r.out = in.Now, out
	switch {
	case in.Kind == node.WritesSynced:
		r.gate.Pass(in, out)
		return
	case in.Kind == node.Start:
		r.start(in)
	case in.Kind == node.Requested:
		r.handleRequest(&in.Request, in.Wall)
	case r.halted:
	case in.Kind == node.Received:
		r.receive(in.From, in.Message)
	case in.Kind == node.TimerFired && time.Duration(in.Timer) == r.timerAt:
		r.wake()
	}
	if !r.halted {
		r.advance()
		r.store()
		for _, l := range r.toSend {
			r.transmit(l)
		}
		r.setTimer()
	}
	r.toSend = r.toSend[:0]
	r.gate.Pass(in, out)
}

func (r *replica) start(in *node.Input) {
	r.gossipAt, r.moving.planAt, r.wakeAt, r.timerAt = never, never, never, never
	id := model.ID(in.Identity)
	saved, err := readDisk(in.Disk, id)
	if err == nil {
		r.state, err = r.budgets.NewState(id, saved.cells)
	}
	if err != nil {
		r.halted = true
		return
	}
	r.here, r.session = r.replicaOf(id), wire.Session{ID: id, Boot: saved.boot + 1}
	r.balance, r.books.served = r.state.Balance(), saved.served
	r.openLinks()
	r.planner.init(r)
	for _, cell := range r.state.AppendCells(nil) {
		r.books.enter(id, cell)
		to, _ := cell.Receiver()
		r.noteIdentity(to)
		r.noteIdentity(cell.Owner)
		if !r.NeighboursOnly {
			r.post(cell.Owner, nil)
		}
	}
	if r.NeighboursOnly {
		r.openNeighbourhood()
	}
	r.startMover()
	// On the cluster's first start there is nothing to tell, and nothing to learn.
	if r.session != firstSession(r.here) {
		r.greetAll()
	}
}

// halt stops for good a replica that was restored or cloned behind its back.
// What it would spend now may already have been spent.
func (r *replica) halt() {
	r.halted, r.balance = true, 0
	for r.waiting.spends.Len() > 0 {
		r.refuseOldest(reasonHalted)
	}
}

func (r *replica) tick() uint64 {
	r.counter++
	return r.counter
}

func (r *replica) wakeBy(t time.Duration) { r.wakeAt = min(r.wakeAt, t) }

// wake does whatever is due, and finds the next time at which something is.
func (r *replica) wake() {
	r.wakeAt, r.timerAt, r.waiting.provided = never, never, false
	if r.moving.planAt <= r.now {
		r.planMoves()
	}
	if r.gossipAt <= r.now {
		r.gossip()
	}
	r.wakeBy(min(r.gossipAt, r.moving.planAt))
	for i := range r.links {
		r.watch(&r.links[i])
	}
}

func (r *replica) setTimer() {
	if r.wakeAt < r.timerAt {
		r.timerAt = r.wakeAt
		r.out.Timers = append(r.out.Timers, node.Timer{ID: uint64(r.timerAt), After: max(r.timerAt-r.now, 0)})
	}
}

// Balance implements [node.Node].
func (r *replica) Balance() int64 { return r.balance }
