package shrink

import (
	"cmp"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// size is what a reader must take in, the gravest first. Every edit that is kept
// lowers it, so shrinking ends.
type size [6]int64

func (s size) less(other size) bool { return slices.Compare(s[:], other[:]) < 0 }

// A result this small is not worth a wider search.
const fewReplicas, fewSteps = 3, 6

func isSmall(sc *scenario.Scenario) bool {
	return len(sc.Replicas) <= fewReplicas && len(sc.Script) <= fewSteps
}

// What a scenario file gets if it does not say.
const (
	usualLatency = 20 * time.Millisecond
	usualTimeout = 2 * time.Second
	usualGossip  = 100 * time.Millisecond
	usualSync    = time.Millisecond
	usualPolicy  = "on-demand"
)

func sizeOf(sc *scenario.Scenario) size {
	var units, digits, total int64
	addTime := func(d time.Duration) {
		digits += fractionDigits(d)
		total += int64(max(d, -d) / time.Microsecond)
	}
	oddities := oddSettings(sc) + count(sc.Duration != lastStepTime(sc))
	for i := range sc.Script {
		step := &sc.Script[i]
		oddities += count(step.Unsynced > scenario.UnsyncedLost) + count(step.Lasts != 0) +
			2*count(step.Action == scenario.Crash && step.When == scenario.Now) + count(step.When == scenario.AfterStore)
		// A step that lies in wait is safer ahead of the others of its time.
		oddities += count(i > 0 && liesInWait(step) && !liesInWait(&sc.Script[i-1]) && sc.Script[i-1].At == step.At)
		units += max(step.Amount, 0)
		addTime(step.At)
		addTime(step.By)
		addTime(step.Lasts)
	}
	if sc.Duration != lastStepTime(sc) {
		addTime(sc.Duration)
	}
	return size{int64(len(sc.Replicas)), int64(len(sc.Script)), int64(oddities), units + sumOfBudgets(sc), digits, total}
}

// oddSettings counts the settings that a file would have to spell out.
func oddSettings(sc *scenario.Scenario) int {
	return count(sc.Floor != 0) + count(sc.Initial != sc.Floor+sumOfBudgets(sc)) + count(sc.Timeout != usualTimeout) +
		count(sc.GossipEvery != usualGossip) + count(sc.GossipScope != scenario.ClusterScope) + count(sc.DiskSync != usualSync) +
		count(sc.Policy.Name != usualPolicy) + len(sc.Policy.Settings) + count(sc.Network.Margin != 0) + count(sc.Network.Encode) +
		count(sc.Probe != scenario.NoProbe) + networkOddities(sc)
}

func networkOddities(sc *scenario.Scenario) int {
	links, n := sc.Network.Links, len(sc.Replicas)
	uneven := slices.ContainsFunc(links, func(l scenario.Link) bool { return l.AToB != links[0].AToB || l.BToA != links[0].AToB })
	// A file can say "mesh" only for links in this order.
	ordered := slices.IsSortedFunc(links, func(l, k scenario.Link) int { return cmp.Or(l.A-k.A, l.B-k.B) }) &&
		!slices.ContainsFunc(links, func(l scenario.Link) bool { return l.A > l.B })
	return count(len(links) != n*(n-1)/2 || !ordered) + 2*count(uneven) + count(len(links) > 0 && links[0].AToB != usualLatency)
}

// fractionDigits counts the decimals of a time in seconds. Round times read
// well, and leave room for a protocol's timing to change.
func fractionDigits(d time.Duration) (digits int64) {
	for unit := time.Second; d%unit != 0; unit /= 10 {
		digits++
	}
	return digits
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
