package sim

import (
	"sort"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// request is a client's request, from its arrival to its answer.
type request struct {
	node.Request
	step    *scenario.Step // the line of the script that made it, if one did
	arrived time.Duration
	// waitingSince is the replica's running time when the request last came.
	waitingSince time.Duration
	wakeups      int64 // the host's count at that time
	debited      bool  // the balance fell by its amount as soon as it was handed over
	answered     bool
	probe        bool // it is a check's, and is in no tally
}

// submit sends a new request to a replica. Only a step can make it a grant.
func (w *world) submit(h *host, kind node.Type, amount int64, step *scenario.Step) {
	w.demand.lastOp++
	r := h.pending.Add()
	*r = request{probe: w.settling.probing}
	r.Op, r.Type, r.Amount, r.step, r.arrived = w.demand.lastOp, kind, amount, step, w.now
	if kind == node.Grant {
		r.To = step.To
	}
	w.note(uint64(amount)<<2 | uint64(kind))
	w.stats.countRequest(h.replica, r)
	w.ledger.open(r)
	if w.Observe != nil {
		w.emitAt(h, Event{Kind: EventRequest, Request: r.Request, Probe: r.probe})
	}
	if h.node == nil || h.ignored && w.shields(h) {
		w.conclude(h, r, node.Refused, "down")
		r.answered = true
		h.dropAnswered()
		return
	}
	w.notice(spendOfExactBalance, kind == node.Spend && amount == h.holder.balance)
	w.present(h, r)
}

// present gives a pending request to a running process.
func (w *world) present(h *host, r *request) {
	r.waitingSince, r.wakeups = h.runningTime(w.now), h.wakeups
	if !h.paused() {
		w.hand(h, r)
		w.watchFirst(h)
		return
	}
	op, epoch := r.Op, h.epoch
	h.backlog = append(h.backlog, func() {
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
	before := h.holder.balance
	w.stepNode(h)
	r.debited = before-h.holder.balance >= r.Amount
	w.carryOut(h)
	w.syncInstantly(h)
}

func (h *host) findPending(op node.Op) *request {
	n, i := h.pending.Len(), 0
	if n > 0 && h.pending.At(0).Op != op {
		i = sort.Search(n, func(i int) bool { return h.pending.At(i).Op >= op })
	}
	if i == n || h.pending.At(i).Op != op || h.pending.At(i).answered {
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
	w.conclude(h, r, answer.Outcome, answer.Reason)
	h.dropAnswered()
}

func (h *host) dropAnswered() {
	for h.pending.Len() > 0 && h.pending.At(0).answered {
		h.pending.Pop()
	}
}

// conclude enters how a request ended.
func (w *world) conclude(h *host, r *request, outcome node.Outcome, reason string) {
	w.note(uint64(r.Op)<<2 | uint64(outcome))
	w.ledger.close(r, outcome)
	var cause Cause
	if r.probe {
		w.checkProbe(h, r, outcome, reason)
	} else if r.Type == node.Spend {
		switch outcome {
		case node.Served:
			w.stats.countServed(h.replica, r.Amount, w.now-r.arrived, r.debited || r.wakeups == h.wakeups)
		case node.Refused:
			cause = w.causeOfRefusal(h, r.Amount)
			w.stats.countRefused(h.replica, r.Amount, cause, reason)
			w.noticeRefusal(cause, reason)
		case node.Unknown:
			w.stats.replicas[h.replica].Unanswered.add(r.Amount)
		}
	}
	if w.rollbacks != nil && outcome == node.Served {
		w.noteServed(h, r.Op)
	}
	if r.step != nil {
		w.script.noteOutcome(r.step, outcome)
	}
	if w.Observe != nil {
		w.emitAt(h, Event{Kind: EventAnswer, Request: r.Request, Outcome: outcome, Cause: cause, Reason: reason, Probe: r.probe})
	}
}

// abandonRequests ends the requests of a process that has crashed.
func (w *world) abandonRequests(h *host) {
	for h.pending.Len() > 0 {
		if r := h.pending.Pop(); !r.answered {
			w.conclude(h, &r, node.Unknown, "crashed")
			w.keepForRetry(h, r)
		}
	}
}
