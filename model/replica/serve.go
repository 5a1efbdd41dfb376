package replica

import (
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model/node"
)

// advance serves the waiting in order, for as long as the balance allows, and
// then sees to it that the first in line is either on its way or turned away.
func (r *replica) advance() {
	for !r.waiting.empty() {
		if r.keepsLastUnits() {
			r.serveOldest()
			continue
		}
		switch first := r.waiting.oldest(); {
		case r.serve(first) || r.expire():
		case r.search.goesOn(first, r.Balance()):
			r.shedHopeless()
			return
		case first.asker != nil:
			first.asker.exhausted = first.attempt
			r.waiting.decline(first.asker)
		default:
			r.refuseOldest(reasonUnreachable)
		}
	}
	r.waiting.rest()
}

// keepsLastUnits reports that the replica's own first spend goes before older
// pleas, because it is covered and too little is left for all that wait here.
// Otherwise the last units would keep moving toward whichever request is the oldest,
// and reach each one after its deadline.
func (r *replica) keepsLastUnits() bool {
	w := &r.waiting
	return len(w.askers) > 0 && w.spends.Len() > 0 && w.spends.At(0).amount <= r.Balance() && !r.scope.mayHold(w.units())
}

// shedHopeless refuses the spends for which the view holds nothing, once those ahead of
// them are served. They would otherwise wait for their turn only to be refused then.
func (r *replica) shedHopeless() {
	w := &r.waiting
	if w.spends.Len() < 2 || !r.search.showsTooLittle() {
		return
	}
	left := r.scope.value() - w.spends.At(0).amount
	for _, s := range w.shed(left) {
		r.refuseSpend(&node.Request{Op: s.op, Type: node.Spend, Amount: s.amount}, reasonUnreachable)
	}
}

// serve reports whether the waiter has left the line.
func (r *replica) serve(first *waiter) bool {
	held := r.Balance()
	l := first.asker
	if l == nil {
		if held >= first.need {
			r.serveOldest()
		}
		return held >= first.need
	}
	// A hop passes on what it holds, and no more; the rest follows when it has come.
	if amount := min(held, first.need); amount > 0 && r.transfer(l, amount, wire.WithGossip) != nil {
		r.waiting.decline(l)
		return true
	}
	if held >= first.need {
		r.waiting.closePlea(l)
	}
	return held >= first.need
}

// expire removes one waiter that is past its deadline, and reports whether there was one.
func (r *replica) expire() bool {
	if r.waiting.spends.Len() > 0 {
		deadline := r.waiting.spends.At(0).arrived + r.Timeout
		if deadline <= r.now {
			r.refuseOldest(reasonDeadline)
			return true
		}
		r.wakeBy(deadline)
	}
	for _, l := range r.waiting.askers {
		if l.plea.expires <= r.now {
			r.waiting.closePlea(l)
			return true
		}
		r.wakeBy(l.plea.expires)
	}
	return false
}

func (r *replica) serveOldest() {
	request := r.waiting.dequeue()
	r.conclude(&request, r.spend(request.Amount))
}

func (r *replica) refuseOldest(reason string) {
	request := r.waiting.dequeue()
	r.refuseSpend(&request, reason)
}
