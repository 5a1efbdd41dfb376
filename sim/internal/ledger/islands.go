package ledger

// Islands divides the replicas into the sets within which budget can move.
type Islands struct {
	// Of has each replica's island, from 1 to Count.
	Of    []int
	Count int
}

// islandSums has what each island holds. It is summed when it is first needed and then kept
// current, so that a refusal costs the same whatever the size of the cluster.
type islandSums struct {
	of      []int   // the islands that budgets is for
	budgets []int64 // held on each, or in transit within it; empty until needed
	keepers []int   // of the pool, that are heeded; likewise
}

func (s *islandSums) add(replica int, units int64) {
	if len(s.budgets) > 0 {
		s.budgets[s.of[replica]] += units
	}
}

func (s *islandSums) addTransit(p, peer *Page, units int64) {
	if len(s.budgets) > 0 && peer != nil && !peer.dead() && s.of[peer.replica] == s.of[p.replica] {
		s.add(p.replica, units)
	}
}

// ForgetIslands must be called whenever the islands may have changed, or an identity has died or come back.
func (l *Ledger) ForgetIslands() {
	l.islands.budgets = l.islands.budgets[:0]
	l.islands.keepers = l.islands.keepers[:0]
}

// OutOfReach returns the budget that is neither held on an identity's island nor in transit within it.
func (l *Ledger) OutOfReach(p *Page, islands Islands) int64 {
	if islands.Count == 1 && len(l.successors) == 0 && !p.halted {
		return 0
	}
	s := &l.islands
	if len(s.budgets) == 0 {
		s.of = islands.Of
		s.budgets = append(s.budgets, make([]int64, islands.Count+1)...)
		for replica := range l.firsts {
			current := l.Current(replica)
			s.add(replica, current.balance)
			for _, account := range current.accounts {
				s.addTransit(current, l.PageOf(account.Peer), account.Sent-account.Received)
			}
		}
	}
	return l.held + l.inTransit - s.budgets[islands.Of[p.replica]]
}
