package sim

import (
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/check"
	"github.com/escrowsim/escrowsim/sim/internal/ledger"
	"github.com/escrowsim/escrowsim/sim/internal/situation"
)

// clients follows each request from its arrival to its answer, and keeps the tallies.
//
// It never calls a node. Where a request is to reach one, a method returns it, and the cluster
// presents it. So an answer can be taken in the middle of a node's effects. Every request is
// opened in the ledger once and closed once, and again for each time that it is sent again.
type clients struct {
	run    *run
	ledger *ledger.Ledger
	fleet  *fleet

	lastOp      node.Op
	orders      orders
	holds       holds
	retries     crashRetries
	itineraries *itineraries

	stats    stats
	outcomes outcomes
	// lows is kept only while less budget exists than largestSpend, the most that was ever asked for.
	lows         ledger.Lows
	largestSpend int64
}

func (c *clients) init(r *run, l *ledger.Ledger, f *fleet, itineraries *itineraries) {
	*c = clients{run: r, ledger: l, fleet: f, itineraries: itineraries}
	c.retries.init(r)
	c.stats.init(len(f.hosts), l.Sums().Budgets)
}

// newRequest adds a request to a replica's pending ones, for the caller to complete and submit.
func (c *clients) newRequest(h *host, kind node.Type, amount int64) *request {
	c.lastOp++
	c.run.waiting++
	r := h.desk.pending.Add()
	*r = request{}
	r.Op = c.lastOp
	r.Type = kind
	r.Amount = amount
	r.home = int32(h.replica)
	r.arrived = c.run.now
	r.arrivedIn = c.run.step
	return r
}

// submit counts a new request and opens it. It reports whether the request reaches a process.
func (c *clients) submit(h *host, r *request) (reached bool) {
	if !r.probe {
		c.stats.countRequest(r)
		if r.Type == node.Spend {
			c.largestSpend = max(c.largestSpend, r.Amount)
		}
	}
	if c.run.sc.Clients.Retries > 0 && r.Type != node.Grant && !c.run.faultsEnded {
		c.beginOrder(r)
	}
	return c.open(h, r)
}

// open enters the request that was last added to a replica's pending ones, and reports
// whether it reaches a process. If not, it has been refused.
func (c *clients) open(h *host, r *request) (reached bool) {
	if r.isRelease() {
		r.releases.introduce(&r.Request, h.page.Identity())
	}
	c.run.note(uint64(r.Amount)<<2 | uint64(r.Type))
	c.ledger.Open(&r.Request)
	if c.run.observer != nil {
		c.run.emitAt(h, r.event(EventRequest))
	}
	if !h.takesClients() {
		c.conclude(h, r, &node.Answer{Outcome: node.Refused, Reason: "down"})
		r.answered = true
		c.dropAnswered(h)
		return false
	}
	c.run.situations.Notice(situation.SpendOfExactBalance, r.Type == node.Spend && r.Amount == h.page.Balance())
	return true
}

// answer takes a node's answer to its client.
func (c *clients) answer(h *host, answer *node.Answer) {
	r := h.desk.findOpen(answer.Op)
	if r == nil || answer.Outcome > node.Unknown {
		c.run.breach("%s gave answer %d to request %d; answer each request once, with a known outcome",
			c.run.name(h.replica), answer.Outcome, answer.Op)
		return
	}
	if r.metHalt && h.page.Halted() && answer.Outcome == node.Served {
		c.run.breach("%s served request %d, which came after it had halted", c.run.name(h.replica), answer.Op)
	}
	if c.timeLeft(h, r) < 0 {
		c.reportOverdue(h, r)
	}
	r.answered = true
	c.conclude(h, r, answer)
	c.dropAnswered(h)
}

func (c *clients) dropAnswered(h *host) {
	for pending := &h.desk.pending; pending.Len() > 0 && pending.At(0).answered; {
		pending.Pop()
		c.run.waiting--
	}
}

// abandon ends the requests of a process that has crashed.
func (c *clients) abandon(h *host) {
	for pending := &h.desk.pending; pending.Len() > 0; {
		if r := pending.At(0); !r.answered {
			r.crashed = true
			c.conclude(h, r, &node.Answer{Outcome: node.Unknown, Reason: "crashed"})
			if r.order == nil {
				c.keepForRetry(h, *r)
			}
		}
		pending.Pop()
		c.run.waiting--
	}
}

// ending is how an attempt or an order ended, as its client saw it.
type ending struct {
	outcome node.Outcome
	cause   Cause // of a spend's refusal
	reason  string
	wait    time.Duration
	local   bool // it waited for no message
	// The attempt that was answered, and where.
	op node.Op
	at node.Identity
}

// conclude enters how a request ended.
func (c *clients) conclude(h *host, r *request, answer *node.Answer) {
	end := ending{
		outcome: answer.Outcome, reason: answer.Reason, wait: c.run.now - r.arrived, local: r.debited || r.wakeups == h.wakeups,
		op: r.Op, at: h.page.Identity(),
	}
	c.run.note(uint64(r.Op)<<2 | uint64(end.outcome))
	c.ledger.Close(&r.Request, end.outcome, r.probe)
	var least int64
	if r.probe {
		c.run.situations.Notice(situation.ProbeServed, end.outcome == node.Served)
		c.run.judge(Available, check.Probe{Replica: h.replica, Amount: r.Amount}.Answered(c.run.sc, answer, c.run.sinceFaults()))
	} else if r.Type == node.Spend && end.outcome == node.Refused {
		least = c.leastWhileOpen(r, answer)
		end.cause = c.causeOfRefusal(h, r, least)
		c.noticeRefusal(&end)
	}
	if h.rollback != nil && end.outcome == node.Served {
		c.followServed(h, r)
	}

	endsOrder := true
	if r.order == nil {
		c.endOrder(r, &end)
	} else {
		endsOrder = c.endAttempt(h, r, end, end.outcome == node.Refused && answer.SoldOut)
	}
	if c.run.observer != nil {
		e := r.event(EventAnswer)
		e.Outcome = end.outcome
		e.Cause = end.cause
		e.Reason = end.reason
		e.Superseded = !endsOrder
		if end.cause != "" {
			e.Whereabouts = c.whereabouts(h, least)
		}
		c.run.emitAt(h, e)
	}
}

// followServed notes that a backup is now out of date, and enters what an old disk has served.
func (c *clients) followServed(h *host, r *request) {
	if r.Op > h.backup.lastOp {
		h.rollback.noteOutdated(c.run.messages)
	}
	if !h.rollback.mayAct || h.page.Heeded() {
		return
	}
	c.run.situations.Notice(situation.OldDiskServed, true)
	switch r.Type {
	case node.Spend:
		c.ledger.Charge(h.page, r.Amount)
	case node.Deposit:
		c.ledger.Charge(h.page, -r.Amount)
	}
	c.run.emitAt(h, Event{Kind: EventBalance, Amount: h.page.Balance()})
}

// endOrder counts a client's last answer.
func (c *clients) endOrder(r *request, end *ending) {
	if r.step != nil {
		c.outcomes.note(r.step, end.outcome)
	}
	if r.Type != node.Spend || r.probe {
		return
	}
	switch end.outcome {
	case node.Served:
		c.stats.countServed(r, end.wait, end.local)
		if r.Holds {
			c.beginHold(r, end)
		}
	case node.Refused:
		c.stats.countRefused(r, end)
	default:
		c.stats.replicas[r.home].Unanswered.add(r.Amount)
		r.waited = end.wait
		if !r.crashed || !c.retries.possible { // else it may yet be answered
			c.stats.otherWaits.Add(end.wait)
		}
	}
}

// report puts what clients saw in the result of a run that has ended.
func (c *clients) report(r *Result) {
	for i := range c.fleet.hosts {
		c.giveUpUnanswered(&c.fleet.hosts[i])
	}
	c.stats.report(r, c.holds.released)
	r.Unconfirmed = c.holds.unconfirmed
	charged, told := c.orders.debits.twice(c.ledger.Missing())
	r.ChargedTwice = charged
	r.Value.Final -= max(charged-told, 0) // the ledger has what clients were told
	r.Value.Lowest = min(r.Value.Lowest, r.Value.Final)
	r.Unmet = c.outcomes.unmet(c.run.sc)
	c.run.situations.Notice(situation.ManyRequests, c.lastOp > 1<<16)
}
