package sim

import (
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
)

// pool is who keeps the budget that is in no balance, for a design that is a [node.Pooler].
type pool struct {
	keepers []int
	quorum  int
}

// findPool asks a node that has just been built.
func (w *world) findPool(h *host) {
	pooler, ok := h.node.(node.Pooler)
	if !ok || w.ledger.pool != nil {
		return
	}
	keepers, quorum := pooler.Pool()
	if len(keepers) == 0 && quorum == 0 {
		return
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(keepers)))
	if quorum < 1 || quorum > len(distinct) || distinct[0] < 0 || distinct[len(distinct)-1] >= len(w.hosts) {
		w.breach("%s says that its pool takes %d of the replicas %v; name replicas that exist, and a quorum from 1 to their number",
			w.name(h.replica), quorum, keepers)
		return
	}
	// Accounts do not cover the pool, so they cannot be summed up.
	w.ledger.pool, w.ledger.noAccountant = &pool{distinct, quorum}, true
}

// pooled returns what the pool holds, if no spend that is still in doubt has taken effect.
func (l *ledger) pooled() int64 {
	if l.pool == nil {
		return 0
	}
	return max(l.existing()-l.held-l.inTransit, 0)
}

// poolIsDead reports that too few keepers are left ever to agree again.
func (l *ledger) poolIsDead() bool {
	if l.pool == nil {
		return false
	}
	alive := 0
	for _, keeper := range l.pool.keepers {
		if !l.holders[keeper].dead() {
			alive++
		}
	}
	return alive < l.pool.quorum
}

// reachesPool reports whether a quorum of keepers is on a replica's island.
func (w *world) reachesPool(h *host) bool {
	l, c := &w.ledger, &w.network.connectivity
	if l.pool == nil {
		return false
	}
	islands, count := w.islands()
	if len(c.keepers) == 0 {
		c.keepers = append(c.keepers, make([]int, count+1)...)
		for _, keeper := range l.pool.keepers {
			if !l.holders[keeper].dead() && !w.hosts[keeper].ignored {
				c.keepers[islands[keeper]]++
			}
		}
	}
	return c.keepers[islands[h.replica]] >= l.pool.quorum
}
