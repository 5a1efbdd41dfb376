package sim

import (
	"fmt"

	"github.com/escrowsim/escrowsim/model/node"
)

// divergence says how the cluster has not converged, or nothing if it has. All
// replicas that are not lost are running, and all links work.
func (w *world) divergence() string {
	islands, _ := w.islands()
	for i := range w.hosts {
		h := &w.hosts[i]
		if h.pending.Len() > 0 && w.checkAnswered(h, h.pending.At(0)) >= 0 {
			return w.name(i) + " has a request pending"
		}
		for _, account := range h.holder.accounts {
			peer := w.ledger.holderOf(account.Peer)
			if peer == nil || peer.successor != nil || islands[w.config.Replica(account.Peer)] != islands[i] {
				continue
			}
			if units := account.Sent - peer.account(h.holder.identity).Received; units > 0 {
				return fmt.Sprintf("%d is still in transit from %s to %s", units, w.name(i), w.identityName(account.Peer))
			}
		}
	}
	if w.ledger.anyLost {
		return "" // it may have told its last news to only some, and nobody is told that it is gone
	}
	return w.disagreement(islands)
}

// disagreement compares each view with what the replicas of its island hold. On
// a dead identity it compares the views with each other.
func (w *world) disagreement(islands []int) string {
	type subject struct {
		island   int
		identity node.Identity
	}
	type belief struct {
		believer int
		balance  int64
	}
	beliefs := map[subject]belief{}
	view := make([]node.Holding, 0, 16)
	for i := range w.hosts {
		viewer, ok := w.hosts[i].node.(node.Viewer)
		if !ok {
			w.stats.noViewer = true
			continue
		}
		w.stepping, w.inNode = i, true
		view = viewer.AppendView(view[:0])
		w.inNode = false
		for _, holding := range view {
			holder := w.ledger.holderOf(holding.Identity)
			if holder == nil || islands[w.config.Replica(holding.Identity)] != islands[i] {
				continue
			}
			other := belief{w.config.Replica(holding.Identity), holder.balance}
			if holder.successor != nil {
				key := subject{islands[i], holding.Identity}
				if other, ok = beliefs[key]; !ok {
					other = belief{i, holding.Balance}
					beliefs[key] = other
				}
			}
			if other.balance != holding.Balance {
				return fmt.Sprintf("%s believes that %s holds %d, but %s says %d",
					w.name(i), w.identityName(holding.Identity), holding.Balance, w.name(other.believer), other.balance)
			}
		}
	}
	return ""
}
