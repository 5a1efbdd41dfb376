package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/identity"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/ledger"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Recovery returns how long an early probe waits, on a clock that may run at half
// speed, for what was under way when faults ended. It does not allow for resends.
// A client that gives a hold back also goes on for this long.
func (t Times) Recovery() time.Duration { return 4*t.Scenario.Timeout + t.exchanges(16) }

// ProbeTimeout returns the bound of the claim: the time in which a lone spend must be served.
// A search may have to poll each replica and ask on each link, one after another. It gets
// two round trips for each, since a clock may run fast, and as long again for the budget to come.
// The first half is the patience of the search in model/replica, and a test keeps the two in step.
func ProbeTimeout(sc *scenario.Scenario) time.Duration {
	trip := SlowestRoundTrip(sc) + 2*(sc.Network.Jitter+sc.Network.Margin+sc.DiskSync) + time.Millisecond
	trips := time.Duration(4 * (len(sc.Replicas) + len(sc.Network.Links)))
	return trips * min(trip, LongestWait/trips)
}

// ValidateProbe refuses a scenario whose probe could fail for lack of time alone.
func ValidateProbe(sc *scenario.Scenario) error {
	if sc.Probe == scenario.NoProbe || sc.Timeout >= ProbeTimeout(sc) {
		return nil
	}
	return &scenario.Error{
		Cause:  fmt.Sprintf("on this network a probe needs a timeout of %s, and it is %s", ProbeTimeout(sc), sc.Timeout),
		Remedy: "raise timeout, or remove probe",
	}
}

// Probe is a spend that the simulator makes itself once faults have ended, and that must be served.
type Probe struct {
	Replica int
	Amount  int64
}

// Probes asks the poorest replica of each island for all that the island holds.
func Probes(l *ledger.Ledger, islands ledger.Islands) (probes []Probe) {
	poorest := make([]*ledger.Page, islands.Count+1)
	held := make([]int64, islands.Count+1)
	for replica, island := range islands.Of {
		p := l.Current(replica)
		held[island] += max(p.Balance(), 0)
		if poorest[island] == nil || p.Balance() < poorest[island].Balance() {
			poorest[island] = p
		}
	}
	for island, p := range poorest {
		if held[island] > 0 {
			probes = append(probes, Probe{Replica: p.Replica(), Amount: min(held[island], scenario.MaxTotal)})
		}
	}
	return probes
}

// Answered checks the answer to a probe, which came some time after faults ended.
func (p Probe) Answered(sc *scenario.Scenario, answer *node.Answer, after time.Duration) string {
	if answer.Outcome == node.Served {
		return ""
	}
	return fmt.Sprintf("%s after faults ended, %s answered %s (%s) to a lone spend of %d, which the replicas within its reach held",
		after, sc.Replicas[p.Replica].Name, answer.Outcome, answer.Reason, p.Amount)
}

// Receiver checks that budget does not go to an identity whose successor the donor knows of,
// by its accounts, its view, or the identities that its process has heard from.
func Receiver(l *ledger.Ledger, donor *ledger.Page, grant ledger.Grant, heard []node.Identity, viewOf Views) string {
	receiver := l.PageOf(grant.To)
	if receiver == nil || !receiver.Replaced() {
		return ""
	}
	succeeds := func(id node.Identity) bool {
		return id > grant.To && identity.Replica(id, l.Replicas()) == receiver.Replica()
	}
	knows := slices.ContainsFunc(heard, succeeds) ||
		slices.ContainsFunc(donor.Accounts(), func(a node.Account) bool { return succeeds(a.Peer) }) ||
		slices.ContainsFunc(viewOf(donor.Replica()), func(seen node.Holding) bool { return succeeds(seen.Identity) })
	if !knows {
		return ""
	}
	return fmt.Sprintf("%s gave %d to %s, though it knows of that identity's successor", nameOf(l, donor.Replica()), grant.Units, l.Name(grant.To))
}
