// Package check states the invariants that are more than a sum, and the time that a design is
// allowed for each. A check is a function of the ledger and of what a node says. It changes
// nothing, and returns what is wrong as a sentence, or "" if nothing is.
//
// The sums, which are floor, rights and total-avail, are checked in package ledger.
package check

import (
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// LongestWait keeps sums of times from overflowing.
const LongestWait = 20 * 365 * 24 * time.Hour

// Times works out how long things may take in a scenario.
type Times struct {
	Scenario *scenario.Scenario
	// SlowestRoundTrip is what [SlowestRoundTrip] returns, which many runs can share.
	SlowestRoundTrip time.Duration
}

// SlowestRoundTrip returns the latency there and back on the slowest link.
func SlowestRoundTrip(sc *scenario.Scenario) (slowest time.Duration) {
	for _, link := range sc.Network.Links {
		slowest = max(slowest, link.AToB+link.BToA)
	}
	return slowest
}

// Answer returns the running time that a replica has to answer a request, if its
// clock takes timeout to count the scenario's.
func (t Times) Answer(timeout time.Duration) time.Duration {
	const syncsAllowed = 3
	return timeout + syncsAllowed*t.Scenario.DiskSync
}

// Patience returns how long a client waits for an answer: as long as a replica with a true clock may take.
func (t Times) Patience() time.Duration { return t.Answer(t.Scenario.Timeout) }

// FaultsEnd returns when the last client has stopped trying. Outages last until then, or their
// end would rescue those orders.
func (t Times) FaultsEnd() time.Duration {
	return t.Scenario.Duration + t.Patience() + 1 + t.retries()
}

// retries returns how long a client may go on after its first answer.
func (t Times) retries() time.Duration {
	const longest = 365 * 24 * time.Hour
	c := &t.Scenario.Clients
	if c.Retries == 0 {
		return 0
	}
	hops := time.Duration(min(c.Retries, len(t.Scenario.Replicas)-1))
	each := t.Patience() + 1 + c.Backoff.Max + hops*t.SlowestRoundTrip
	return time.Duration(c.Retries) * min(each, longest/time.Duration(c.Retries))
}

// Exchange returns the longest that news and its acknowledgement take on one link.
func (t Times) Exchange() time.Duration {
	sc := t.Scenario
	return t.SlowestRoundTrip + 2*(sc.GossipEvery+sc.Network.Jitter+sc.Network.Margin+sc.DiskSync)
}

func (t Times) exchanges(count int) time.Duration {
	return time.Duration(count) * min(t.Exchange(), LongestWait/time.Duration(count))
}
