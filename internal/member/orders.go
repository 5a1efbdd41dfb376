package member

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
)

// placed is an order to a counter's replica: a spend or a deposit, whole or not at all.
type placed struct {
	id           counterID
	units, limit int64
	isDeposit    bool
	insists      bool
	arrived      time.Duration // its request
	// sale and line say what it is for, and mean nothing to the counters.
	sale *sale
	line int

	hasEnded bool
	err      error
	// isOverLimit says that a quota has used up a limit that is lower than the one which it was stocked for.
	isOverLimit bool
	// If it was refused: the peers that had spoken of the counter, and those whose links had timed out.
	heard, timedOut slots
}

// submit gives an order to its counter's replica. It joins those that have ended once that has answered.
func (cs *counters) submit(o *placed) {
	isServed := cs.spendInPassing(o)
	if isServed {
		cs.endOrder(o, nil)
		return
	}
	if c := cs.find(o.id); c != nil && o.limit > c.Limit && c.process != nil && c.process.waiting == 0 {
		cs.sleep(c.process) // or it would trust what its peers said before they heard of this limit
	}
	p := cs.wake(o.id, forClient)
	if o.id.isQuota() {
		cs.topUp(p, o.limit)
		o.isOverLimit = o.limit < p.counter.Limit && o.units > cs.leftOf(o.id, o.limit)-p.waitingUnits
	}
	if o.isOverLimit {
		cs.endOrder(o, ErrSoldOut)
		return
	}
	p.lastArrival = max(p.lastArrival, o.arrived)
	cs.lastOp++
	request := node.Request{Op: cs.lastOp, Type: node.Spend, Amount: o.units, Insists: o.insists, Waited: cs.round.now - p.lastArrival}
	if o.isDeposit {
		request.Type = node.Deposit
	}
	cs.waiting[request.Op] = o
	p.waiting++
	p.waitingUnits += min(o.units, MaxLimit)
	cs.step(p, node.Input{Kind: node.Requested, Request: request})
}

var errOverflow = fmt.Errorf("%w: the counter's totals would overflow", ErrLimit)

func (cs *counters) takeAnswer(p *process, a *node.Answer) {
	o := cs.waiting[a.Op]
	if o == nil { // see askAtOnce
		return
	}
	delete(cs.waiting, a.Op)
	p.waiting--
	p.waitingUnits -= min(o.units, MaxLimit)
	if a.Outcome == node.Served {
		cs.endOrder(o, nil)
		return
	}
	o.heard = p.heard
	_, _, o.timedOut = cs.linksOf(p)
	switch {
	case a.SoldOut:
		cs.endOrder(o, ErrSoldOut)
	case a.Reason == "overflow":
		cs.endOrder(o, errOverflow)
	case a.Reason == "scarce":
		cs.endOrder(o, fmt.Errorf("%w: demand outruns what is deposited, so the budget is rationed (scarce)", ErrUnavailable))
	default:
		cs.endOrder(o, fmt.Errorf("%w: the budget is with other members (%s)", ErrUnavailable, a.Reason))
	}
}

func (cs *counters) endOrder(o *placed, err error) {
	o.hasEnded = true
	o.err = err
	cs.ended.Push(o)
}

// takeWaiting returns those of the orders that wait which match, the oldest first. They have taken
// no effect, and their replicas must be put to sleep.
func (cs *counters) takeWaiting(matches func(*placed) bool) (orders []*placed) {
	for _, op := range slices.Sorted(maps.Keys(cs.waiting)) {
		if o := cs.waiting[op]; matches(o) {
			orders = append(orders, o)
			delete(cs.waiting, op)
		}
	}
	slices.SortStableFunc(orders, func(a, b *placed) int { return cmp.Compare(a.arrived, b.arrived) })
	return orders
}

// askAtOnce is for a deposit or a grant, which a replica answers in the same step.
func (cs *counters) askAtOnce(p *process, request node.Request) node.Answer {
	cs.lastOp++
	request.Op = cs.lastOp
	cs.step(p, node.Input{Kind: node.Requested, Request: request})
	return cs.out.Answers[slices.IndexFunc(cs.out.Answers, func(a node.Answer) bool { return a.Op == request.Op })]
}

// credit reports false if the counter's totals would overflow.
func (cs *counters) credit(p *process, units int64) bool {
	return cs.askAtOnce(p, node.Request{Type: node.Deposit, Amount: units}).Outcome == node.Served
}

// giveBack returns units that this member has spent, unless they are of a period that has ended.
func (cs *counters) giveBack(id counterID, units int64) {
	if units == 0 || id.isQuota() && id.end <= cs.folder.Clock {
		return
	}
	p := cs.wake(id, forClient)
	if !cs.credit(p, units) {
		cs.config.Logger.Warn("units of a hold are lost, as the counter's totals would overflow", "counter", id.name, "units", units)
	}
	cs.giveAway(p)
}
