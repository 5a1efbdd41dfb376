package check

import (
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/ledger"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Settle returns the bound on converging. It allows for a resend that has
// backed off for as long as the run lasted, up to an hour; for a message that the
// script holds up; and for news to cross every replica several times.
func (t Times) Settle() time.Duration {
	sc := t.Scenario
	var held time.Duration
	for i := range sc.Script {
		if step := &sc.Script[i]; step.Action == scenario.Delay || step.Action == scenario.Duplicate {
			held = max(held, step.By)
		}
	}
	return time.Minute + min(sc.Duration, time.Hour) + 4*sc.Timeout + t.exchanges(8*len(sc.Replicas)) + held
}

// MayBeSlow reports that a cluster has taken too few steps in settling to be called
// restless, however long they took: a policy may plan seldom, and evening budget out between
// neighbours takes rounds by the square of their number.
func (t Times) MayBeSlow(steps int64, now time.Duration) bool {
	const mostSteps = 1 << 24
	sc := t.Scenario
	n := int64(min(len(sc.Replicas), 1<<12))
	return steps < min(10_000+256*n*n*int64(len(sc.Network.Links)), mostSteps) && now-sc.Duration < LongestWait
}

// Arrived checks that all which an identity has sent to current ones on its island has been received.
func Arrived(l *ledger.Ledger, sender *ledger.Page, islands ledger.Islands) string {
	for _, account := range sender.Accounts() {
		peer := l.PageOf(account.Peer)
		if peer == nil || peer.Replaced() || islands.Of[peer.Replica()] != islands.Of[sender.Replica()] {
			continue
		}
		if units := account.Sent - peer.Account(sender.Identity()).Received; units > 0 {
			return fmt.Sprintf("%d is still in transit from %s to %s", units, nameOf(l, sender.Replica()), l.Name(account.Peer))
		}
	}
	return ""
}

// Views returns what a replica's node believes that identities hold, valid until the next
// call. It returns nothing for a node that does not say.
type Views func(replica int) []node.Holding

// ViewsAgree compares each view with what the replicas of its island hold. On
// an identity that has been replaced, it compares the views with each other.
func ViewsAgree(l *ledger.Ledger, islands ledger.Islands, viewOf Views) string {
	type subject struct {
		island   int
		identity node.Identity
	}
	type belief struct {
		believer int
		balance  int64
	}
	firstBeliefs := map[subject]belief{}
	for replica, island := range islands.Of {
		for _, holding := range viewOf(replica) {
			page := l.PageOf(holding.Identity)
			if page == nil || islands.Of[page.Replica()] != island {
				continue
			}
			other := belief{page.Replica(), page.Balance()}
			if page.Replaced() {
				about := subject{island, holding.Identity}
				if _, known := firstBeliefs[about]; !known {
					firstBeliefs[about] = belief{replica, holding.Balance}
				}
				other = firstBeliefs[about]
			}
			if other.balance != holding.Balance {
				return fmt.Sprintf("%s believes that %s holds %d, but %s says %d",
					nameOf(l, replica), l.Name(holding.Identity), holding.Balance, nameOf(l, other.believer), other.balance)
			}
		}
	}
	return ""
}

func nameOf(l *ledger.Ledger, replica int) string { return l.Name(node.Identity(replica)) }
