package sim

import (
	"fmt"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// recoveryTime returns how long an early probe waits, on a clock that may run at half
// speed, for what was under way when faults ended. It does not allow for resends.
func (w *world) recoveryTime() time.Duration { return 4*w.sc.Timeout + w.exchanges(16) }

// routeTime returns the timeout that a probe needs on a graph: enough for a round trip
// to each replica and on each link, one after another, several times over.
func routeTime(sc *scenario.Scenario) time.Duration {
	var slowest time.Duration
	for _, link := range sc.Network.Links {
		slowest = max(slowest, link.AToB+link.BToA)
	}
	trip := slowest + 2*(sc.Network.Jitter+sc.Network.Margin+sc.DiskSync) + time.Millisecond
	trips := time.Duration(4 * (len(sc.Replicas) + len(sc.Network.Links)))
	return trips * min(trip, longestWait/trips)
}

// checkProbeTime refuses a scenario whose probe could fail for lack of time alone.
func checkProbeTime(sc *scenario.Scenario) error {
	if sc.Probe == scenario.NoProbe || sc.Timeout >= routeTime(sc) {
		return nil
	}
	return &scenario.Error{
		Cause: fmt.Sprintf("on this network a probe needs a timeout of %s, and it is %s", routeTime(sc), sc.Timeout), Remedy: "raise timeout, or remove probe",
	}
}

// probe asks the poorest replica of each island for all that the island holds.
func (w *world) probe() {
	w.settling.probe = scenario.NoProbe
	islands, count := w.islands()
	poorest, held := make([]*host, count+1), make([]int64, count+1)
	for i, island := range islands {
		h := &w.hosts[i]
		if held[island] += max(h.holder.balance, 0); poorest[island] == nil || h.holder.balance < poorest[island].holder.balance {
			poorest[island] = h
		}
	}
	for island, h := range poorest {
		if held[island] > 0 {
			w.step++
			r := w.newRequest(h, node.Spend, min(held[island], scenario.MaxTotal))
			r.probe = true
			w.submit(h, r)
			w.check()
		}
	}
}

func (w *world) checkProbe(h *host, r *request, outcome node.Outcome, reason string) {
	if w.notice(probeServed, outcome == node.Served); outcome != node.Served {
		w.violate(Available, "%s after faults ended, %s answered %s (%s) to a lone spend of %d, which the replicas within its reach held",
			w.sinceFaults(), w.name(h.replica), outcome, reason, r.Amount)
	}
}

// checkReceiver checks that budget does not go to an identity whose successor the
// donor knows of, by its accounts or its view.
func (w *world) checkReceiver(h *host, receiver node.Identity, units int64) {
	if to := w.ledger.holderOf(receiver); to == nil || to.successor == nil || w.claims&node.Available == 0 {
		return
	}
	succeeds := func(id node.Identity) bool {
		return id > receiver && w.config.Replica(id) == w.config.Replica(receiver)
	}
	knows := slices.ContainsFunc(h.holder.accounts, func(a node.Account) bool { return succeeds(a.Peer) })
	if viewer, ok := h.node.(node.Viewer); ok && !knows {
		w.inNode = true
		knows = slices.ContainsFunc(viewer.AppendView(nil), func(seen node.Holding) bool { return succeeds(seen.Identity) })
		w.inNode = false
	}
	if knows {
		w.violate(Available, "%s gave %d to %s, though it knows of that identity's successor", w.name(h.replica), units, w.identityName(receiver))
	}
}
