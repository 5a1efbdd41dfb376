package ledger

import (
	"fmt"
	"slices"
)

// pool is who keeps the budget that is in no balance, for a design that is a [node.Pooler].
// A replica is a keeper only under its first identity.
type pool struct {
	keepers []int
	quorum  int
}

// HasPool reports that the design keeps a pool.
func (l *Ledger) HasPool() bool { return l.pool != nil }

// EnterPool takes what a node says of its pool. If no pool can be like that, it returns why.
func (l *Ledger) EnterPool(p *Page, keepers []int, quorum int) (problem string) {
	if len(keepers) == 0 && quorum == 0 {
		return ""
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(keepers)))
	if quorum < 1 || quorum > len(distinct) || distinct[0] < 0 || distinct[len(distinct)-1] >= len(l.firsts) {
		return fmt.Sprintf("%s says that its pool takes %d of the replicas %v; name replicas that exist, and a quorum from 1 to their number",
			l.sc.Replicas[p.replica].Name, quorum, keepers)
	}
	l.pool = &pool{distinct, quorum}
	l.noAccounts = true // they do not cover the pool, so they cannot be summed up
	return ""
}

// Pooled returns what the pool holds, if no spend that is still in doubt has taken effect.
func (l *Ledger) Pooled() int64 {
	if l.pool == nil {
		return 0
	}
	return max(l.Existing()-l.held-l.inTransit, 0)
}

// ExistingAtLeast returns the budget that is left if the pool has paid every spend in doubt.
func (l *Ledger) ExistingAtLeast() int64 {
	return max(l.confirmed()-l.pending.spends-l.unanswered.spends, l.held+l.inTransit)
}

// poolIsDead reports that too few keepers are left ever to agree again.
func (l *Ledger) poolIsDead() bool {
	if l.pool == nil {
		return false
	}
	alive := 0
	for _, keeper := range l.pool.keepers {
		if !l.firsts[keeper].dead() {
			alive++
		}
	}
	return alive < l.pool.quorum
}

// ReachesPool reports whether a quorum of keepers is on an identity's island.
func (l *Ledger) ReachesPool(p *Page, islands Islands) bool {
	if l.pool == nil {
		return false
	}
	s := &l.islands
	if len(s.keepers) == 0 {
		s.keepers = append(s.keepers, make([]int, islands.Count+1)...)
		for _, keeper := range l.pool.keepers {
			if l.firsts[keeper].heeded {
				s.keepers[islands.Of[keeper]]++
			}
		}
	}
	return s.keepers[islands.Of[p.replica]] >= l.pool.quorum
}
