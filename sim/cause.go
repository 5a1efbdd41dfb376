package sim

import "github.com/escrowsim/escrowsim/model/node"

// Cause is what was true of the whole cluster when a spend was refused.
type Cause string

// The causes. All but SoldOut are avoidable.
const (
	SoldOut   Cause = "sold_out"  // too little budget existed anywhere
	Down      Cause = "down"      // enough existed, but the replica was not running
	Partition Cause = "partition" // enough existed, but out of the replica's reach
	Late      Cause = "late"      // enough was within reach, and did not come in time
)

func (w *world) causeOfRefusal(h *host, amount int64) Cause {
	exists := w.ledger.existing()
	switch {
	case exists < amount:
		return SoldOut
	case h.node == nil || h.ignored:
		return Down
	case exists-w.outOfReach(h) < amount:
		return Partition
	}
	return Late
}

// existing returns the budget that is left. Whether an unanswered request took
// effect shows in what the replicas hold. So does a pending spend that has, if
// nodes report what is in transit.
func (l *ledger) existing() int64 {
	confirmed, inDoubt := l.confirmed(), l.unanswered.spends
	if !l.noAccountant {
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
