package replica

import (
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model/node"
)

// serveLine serves the line in order, for as long as the balance allows, and
// then sees to it that the first in line is either on its way or turned away.
func (r *replica) serveLine() {
	for !r.line.isEmpty() {
		if r.keepsLastUnits() {
			r.serveOldestSpend()
			continue
		}
		first := r.line.oldest(r.search.round)
		served := r.serve(first)
		if served {
			continue
		}
		expired := r.expireOne()
		if expired {
			continue
		}
		waits := r.search.pursue(first, r.Balance())
		switch {
		case waits:
			r.shedHopeless()
			return
		case first.asker != nil:
			r.search.giveUp(first)
		default:
			r.refuseOldestSpend(reasonUnreachable)
		}
	}
	r.search.end()
	r.line.rest()
}

// keepsLastUnits reports that the replica's own first spend goes before older
// asks, because it is covered and too little is left for all that wait here.
// Otherwise the last units would keep moving toward whichever request is the oldest,
// and reach each one after its timeout.
func (r *replica) keepsLastUnits() bool {
	q := &r.line
	return len(q.askers) > 0 && q.spends.Len() > 0 && q.spends.At(0).amount <= r.Balance() && !r.scope.mayHold(q.units())
}

// shedHopeless refuses the spends for which a sure view holds nothing, once those ahead of
// them are served. They would otherwise wait for their turn only to be refused then.
func (r *replica) shedHopeless() {
	q := &r.line
	if q.spends.Len() < 2 || r.scope.mayHold(q.spendUnits) {
		return
	}
	r.poll.startIfStale(q.spends.At(q.spends.Len() - 1).arrived)
	if !r.poll.isSure() {
		return
	}
	for _, s := range q.shed(r.scope.value() - q.spends.At(0).amount) {
		request := s.request()
		r.refuseSpend(&request, reasonUnreachable)
	}
}

// serve reports whether the waiter has left the line.
func (r *replica) serve(first *waiter) bool {
	held := r.Balance()
	isCovered := held >= first.need
	l := first.asker
	if l == nil {
		if isCovered {
			r.serveOldestSpend()
		}
		return isCovered
	}
	// A hop passes on what it holds, and no more; the rest follows when it has come.
	if amount := min(held, first.need); amount > 0 {
		if err := r.transfer(l, amount, wire.WithGossip); err != nil {
			r.search.decline(l)
			return true
		}
	}
	if isCovered {
		r.line.removeAsker(l)
	}
	return isCovered
}

// expireOne removes one waiter that is past its timeout, and reports whether there was one.
func (r *replica) expireOne() bool {
	if r.line.spends.Len() > 0 {
		expires := r.line.spends.At(0).expires
		if expires <= r.now {
			r.refuseOldestSpend(reasonDeadline)
			return true
		}
		r.wakeBy(expires)
	}
	for _, l := range r.line.askers {
		if l.theirAsk.expires <= r.now {
			r.line.removeAsker(l)
			return true
		}
		r.wakeBy(l.theirAsk.expires)
	}
	return false
}

func (r *replica) serveOldestSpend() {
	request := r.takeOldestSpend()
	r.conclude(&request, r.spend(request.Amount))
}

func (r *replica) refuseOldestSpend(reason string) {
	request := r.takeOldestSpend()
	r.refuseSpend(&request, reason)
}

func (r *replica) takeOldestSpend() node.Request {
	r.search.nextSpend()
	return r.line.dequeue()
}
