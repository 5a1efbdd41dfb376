package sim

import (
	"sort"
	"time"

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
	basket       int32
	wakeups      int64 // the host's count at that time
	debited      bool  // the balance fell by its amount as soon as it was handed over
	answered     bool
	probe        bool          // it is a check's, and is in no tally
	drain        bool          // it is the drain's, and so no sale
	release      bool          // it is a deposit that gives a hold back
	crashed      bool          // a crash ended it
	abandoned    bool          // its client has gone elsewhere
	waited       time.Duration // until it was left unanswered
}

// newRequest adds a request to a replica's pending ones, for the caller to submit.
func (w *world) newRequest(h *host, kind node.Type, amount int64) *request {
	w.demand.lastOp++
	r := w.addPending(h)
	*r = request{drain: w.settling.drained, arrivedIn: w.step, home: int32(h.replica)}
	r.Op, r.Type, r.Amount, r.arrived = w.demand.lastOp, kind, amount, w.now
	return r
}

// submit counts a new request, and sends it to its replica.
func (w *world) submit(h *host, r *request) {
	w.stats.countRequest(h.replica, r)
	if w.sc.Clients.Retries > 0 && r.Type != node.Grant && !w.settling.begun {
		w.beginOrder(r)
	}
	w.open(h, r)
}

// open starts the request that was last added to a replica's pending ones.
func (w *world) open(h *host, r *request) {
	w.note(uint64(r.Amount)<<2 | uint64(r.Type))
	w.ledger.open(r)
	if w.Observe != nil {
		w.emitAt(h, r.event(EventRequest))
	}
	if !w.takesClients(h) {
		w.conclude(h, r, &node.Answer{Outcome: node.Refused, Reason: "down"})
		r.answered = true
		w.dropAnswered(h)
		return
	}
	w.notice(spendOfExactBalance, r.Type == node.Spend && r.Amount == h.holder.balance)
	w.present(h, r)
}

// takesClients reports whether a request, new or sent again, can reach a replica's process.
func (w *world) takesClients(h *host) bool { return h.node != nil && (!h.ignored || !w.shields(h)) }

func (r *request) event(kind EventKind) Event {
	e := Event{Kind: kind, Request: r.Request, Probe: r.probe, Release: r.release, HeldFor: r.heldFor}
	if r.order != nil {
		e.Order, e.Attempt = r.order.first.Op, int(r.attempt)
	}
	return e
}

// present gives a pending request to a running process.
func (w *world) present(h *host, r *request) {
	r.waitingSince, r.wakeups = h.runningTime(w.now), h.wakeups
	if !h.paused() {
		w.hand(h, r)
		w.watchFirst(h)
		return
	}
	w.watchPaused(h, r)
	op, epoch := r.Op, h.epoch
	w.postpone(h, func() {
		if r := h.findPending(op); r != nil && epoch == h.epoch {
			w.hand(h, r)
		}
	})
}

func (w *world) hand(h *host, r *request) {
	in := &w.input.Request
	w.input.Kind, in.Op, in.Type, in.Amount, in.To, in.Oldest = node.Requested, r.Op, r.Type, r.Amount, r.To, h.pending.At(0).Op
	if len(h.unanswered) > 0 {
		in.Oldest = min(in.Oldest, h.unanswered[0].Op)
	}
	if len(h.awaited) > 0 {
		in.Oldest = min(in.Oldest, h.awaited[0])
	}
	before := h.holder.balance
	w.stepNode(h)
	r.debited = before-h.holder.balance >= r.Amount
	w.carryOut(h)
	w.syncInstantly(h)
}

func (h *host) findPending(op node.Op) *request {
	if r := h.place(op); r != nil && !r.answered {
		return r
	}
	return nil
}

// place returns a request among the pending, answered or not.
func (h *host) place(op node.Op) *request {
	n, i := h.pending.Len(), 0
	if n > 0 && h.pending.At(0).Op != op {
		i = sort.Search(n, func(i int) bool { return h.pending.At(i).Op >= op })
	}
	if i == n || h.pending.At(i).Op != op {
		return nil
	}
	return h.pending.At(i)
}

// answer takes a node's answer to its client.
func (w *world) answer(h *host, answer *node.Answer) {
	r := h.findPending(answer.Op)
	if r == nil || answer.Outcome > node.Unknown {
		w.breach("%s gave answer %d to request %d; answer each request once, with a known outcome",
			w.name(h.replica), answer.Outcome, answer.Op)
		return
	}
	w.checkAnswered(h, r)
	r.answered = true
	w.conclude(h, r, answer)
	w.dropAnswered(h)
}

func (w *world) addPending(h *host) *request {
	w.waiting++
	return h.pending.Add()
}

func (w *world) dropAnswered(h *host) {
	for ; h.pending.Len() > 0 && h.pending.At(0).answered; w.waiting-- {
		h.pending.Pop()
	}
}

// conclude enters how a request ended.
func (w *world) conclude(h *host, r *request, answer *node.Answer) {
	outcome := answer.Outcome
	w.note(uint64(r.Op)<<2 | uint64(outcome))
	w.ledger.close(r, outcome)
	var cause Cause
	var least int64
	if r.probe {
		w.checkProbe(h, r, outcome, answer.Reason)
	} else if r.Type == node.Spend && outcome == node.Refused {
		cause, least = w.causeOfRefusal(h, r, answer)
		w.noticeRefusal(cause, answer.Reason)
	}
	if w.rollbacks != nil && outcome == node.Served {
		w.noteServed(h, r.Op)
	}
	end, ends := ending{outcome, cause, answer.Reason, w.now - r.arrived, r.debited || r.wakeups == h.wakeups}, true
	if r.order == nil {
		w.endOrder(r, end)
	} else {
		ends = w.endAttempt(h, r, end, outcome == node.Refused && answer.SoldOut)
	}
	if w.Observe != nil {
		e := r.event(EventAnswer)
		e.Outcome, e.Cause, e.Reason, e.Superseded = outcome, cause, answer.Reason, !ends
		if cause != "" {
			e.Whereabouts = w.whereabouts(h, least)
		}
		w.emitAt(h, e)
	}
}

// ending is how an order ended, as its client saw it.
type ending struct {
	outcome node.Outcome
	cause   Cause
	reason  string
	wait    time.Duration
	local   bool
}

func (w *world) endOrder(r *request, end ending) {
	if r.step != nil {
		w.script.noteOutcome(r.step, end.outcome)
	}
	switch {
	case r.Type != node.Spend || r.probe:
	case end.outcome == node.Served:
		if w.stats.countServed(r, end.wait, end.local); r.heldFor > 0 {
			w.beginHold(r)
		}
	case end.outcome == node.Refused:
		w.stats.countRefused(r, end.wait, end.cause, end.reason)
	default:
		w.stats.replicas[r.home].Unanswered.add(r.Amount)
		if r.waited = end.wait; !r.crashed || !w.faults.retries {
			w.stats.otherWaits.add(end.wait) // else it may yet be answered
		}
	}
}

// abandonRequests ends the requests of a process that has crashed.
func (w *world) abandonRequests(h *host) {
	for ; h.pending.Len() > 0; w.waiting-- {
		if r := h.pending.At(0); !r.answered {
			r.crashed = true
			w.conclude(h, r, &node.Answer{Outcome: node.Unknown, Reason: "crashed"})
			if r.order == nil {
				w.keepForRetry(h, *r)
			}
		}
		h.pending.Pop()
	}
}
