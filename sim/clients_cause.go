package sim

import (
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/situation"
)

// leastWhileOpen returns the least budget that existed while a refused spend's order was open,
// if that was too little for some spend.
func (c *clients) leastWhileOpen(r *request, answer *node.Answer) int64 {
	least := c.lows.Since(r.arrivedIn, c.ledger.Existing())
	if c.ledger.HasPool() && answer.SoldOut && least >= r.Amount {
		// No balance shows which spends in doubt the pool has paid, so the node is believed if they could explain it.
		return min(least, c.ledger.ExistingAtLeast())
	}
	return least
}

func (c *clients) causeOfRefusal(h *host, r *request, least int64) Cause {
	switch {
	case least < r.Amount:
		return SoldOut
	case h.node == nil || h.page.Halted():
		return Down
	}
	l, islands := c.ledger, c.fleet.islands()
	withinReach := l.Existing() + l.DepositedEarly() - l.OutOfReach(h.page, islands)
	if !l.ReachesPool(h.page, islands) {
		withinReach -= l.Pooled()
	}
	if withinReach < r.Amount {
		return Partition
	}
	return Late
}

func (c *clients) whereabouts(h *host, least int64) *Whereabouts {
	l, islands := c.ledger, c.fleet.islands()
	sums := l.Sums()
	return &Whereabouts{
		Existed: l.Existing(), Counted: sums.Held + sums.InTransit, OutOfReach: l.OutOfReach(h.page, islands), Islands: islands.Of,
		Least: least, Pool: l.Pooled(), PoolInReach: l.ReachesPool(h.page, islands),
	}
}

func (c *clients) noticeRefusal(end *ending) {
	seen := &c.run.situations
	seen.Notice(situation.RefusedSoldOut, end.cause == SoldOut)
	seen.Notice(situation.RefusedUnreachable, end.cause == Partition && end.reason == "unreachable")
	seen.Notice(situation.RefusedAtDeadline, end.reason == "deadline")
}

// noteLow is told, between steps, of budget that is too little for some spend.
func (c *clients) noteLow(existing int64) {
	c.lows.Add(c.run.step, existing)
	if c.lows.Long() {
		c.lows.ForgetBefore(c.oldestOpen())
	}
}

// oldestOpen returns the step in which the oldest open order arrived, and how many places it looked in.
func (c *clients) oldestOpen() (step int64, searched int) {
	step = c.run.step
	for i := range c.fleet.hosts {
		d := &c.fleet.hosts[i].desk
		for j := range d.pending.Len() {
			step = min(step, d.pending.At(j).arrivedIn)
		}
		for j := range d.unanswered {
			step = min(step, d.unanswered[j].arrivedIn)
		}
		searched += 1 + d.pending.Len() + len(d.unanswered)
	}
	for _, o := range c.orders.all {
		if o.open {
			step = min(step, o.first.arrivedIn)
		}
	}
	return step, searched + len(c.orders.all)
}
