package sim

import "github.com/escrowsim/escrowsim/model/node"

// Cause is what was true of the whole cluster when a spend was refused.
type Cause string

// The causes. All but SoldOut are avoidable.
const (
	SoldOut   Cause = "sold_out"  // too little budget existed anywhere, at some moment while the order was open
	Down      Cause = "down"      // enough existed, but the replica was not running
	Partition Cause = "partition" // enough existed, but out of the replica's reach
	Late      Cause = "late"      // enough was within reach, and did not come in time
)

// causeOfRefusal also returns the least budget that existed while the order was open.
func (w *world) causeOfRefusal(h *host, r *request, answer *node.Answer) (cause Cause, least int64) {
	l, least := &w.ledger, w.leastSince(r.arrivedIn)
	if l.pool != nil && answer.SoldOut && least >= r.Amount {
		// No balance shows which spends in doubt the pool has paid, so the node is believed if they could explain it.
		least = min(least, max(l.confirmed()-l.pending.spends-l.unanswered.spends, l.held+l.inTransit))
	}
	switch {
	case least < r.Amount:
		return SoldOut, least
	case h.node == nil || h.ignored:
		return Down, least
	}
	within := l.existing() - w.outOfReach(h)
	if !w.reachesPool(h) {
		within -= l.pooled()
	}
	if within < r.Amount {
		return Partition, least
	}
	return Late, least
}

// existing returns the budget that is left. Whether an unanswered request took
// effect shows in what the replicas hold. So does a pending spend that has, if
// nodes report what is in transit. Neither shows in a pool.
func (l *ledger) existing() int64 {
	confirmed, inDoubt := l.confirmed(), l.unanswered.spends
	if l.pool != nil {
		inDoubt = 0
	} else if !l.noAccountant {
		inDoubt += l.pending.spends
	}
	return min(max(l.held+l.inTransit, confirmed-inDoubt), confirmed+l.unanswered.deposits)
}

// outOfReach returns the budget that is neither held on a replica's island nor
// in transit within it.
func (w *world) outOfReach(h *host) int64 {
	l, c := &w.ledger, &w.network.connectivity
	islands, count := w.islands()
	if count == 1 && len(l.successors) == 0 && !h.holder.halted {
		return 0
	}
	if len(c.budgets) == 0 {
		c.budgets = append(c.budgets, make([]int64, count+1)...)
		for i := range w.hosts {
			w.enterOnIsland(i, w.hosts[i].holder.balance)
			for _, account := range w.hosts[i].holder.accounts {
				w.enterTransitOnIsland(i, account.Peer, account.Sent-account.Received)
			}
		}
	}
	return l.held + l.inTransit - c.budgets[islands[h.replica]]
}

// enterOnIsland keeps the islands' budgets current once they have been summed, so
// that a refusal costs the same whatever the size of the cluster.
func (w *world) enterOnIsland(replica int, units int64) {
	if c := &w.network.connectivity; len(c.budgets) > 0 {
		c.budgets[c.islands[replica]] += units
	}
}

func (w *world) enterTransitOnIsland(replica int, peer node.Identity, units int64) {
	if c := &w.network.connectivity; len(c.budgets) > 0 {
		if holder := w.ledger.holderOf(peer); holder != nil && !holder.dead() && c.islands[w.config.Replica(peer)] == c.islands[replica] {
			w.enterOnIsland(replica, units)
		}
	}
}
