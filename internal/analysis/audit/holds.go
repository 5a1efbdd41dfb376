package audit

import (
	"cmp"
	"fmt"
	"slices"
)

// settlementOf returns what has, or may have, settled a hold, or nil.
func (a *auditor) settlementOf(hold int32) *op {
	if int(hold) >= len(a.settlements) || a.settlements[hold] == 0 {
		return nil
	}
	return a.ops.at(a.settlements[hold] - 1)
}

func (a *auditor) settle(hold, settlement int32) {
	if lack := int(a.ops.len()) - len(a.settlements); lack > 0 {
		a.settlements = append(a.settlements, make([]int32, lack)...)
	}
	a.settlements[hold] = settlement + 1
}

// mostPairs bounds the holds times the settlements of one key.
const mostPairs = 1_000_000

// matchSettlements gives each spend among the effects of a key the settlement that fits it best. One that names
// no counter settles all that the key holds. One at a replica that holds nothing under the key settles what others do.
func (j *joiner) matchSettlements() error {
	firstOfType := func(t Type) int {
		place, _ := slices.BinarySearchFunc(j.effects, t, func(i int32, t Type) int { return cmp.Compare(j.termsOf(j.ops.at(i)).Type, t) })
		return place
	}
	holds, settlements := j.effects[:firstOfType(Deposit)], j.effects[firstOfType(Settle):]
	if int64(len(holds))*int64(len(settlements)) > mostPairs {
		return fmt.Errorf("%s: the key of this row names %d holds and %d settlements; give each hold a key of its own", j.where(j.ops.at(holds[0])), len(holds), len(settlements))
	}
	for _, s := range settlements {
		isLocal := slices.ContainsFunc(holds, func(hold int32) bool { return j.isSameReplica(hold, s) })
		isStray := true
		// Several holds of one counter and replica have had the key in turn.
		for inTurn := range runs(holds, func(x, y int32) bool { return j.isSameOrder(x, y) && j.isSameReplica(x, y) }) {
			if !j.isOfCounter(s, inTurn[0]) || isLocal && !j.isSameReplica(inTurn[0], s) {
				continue
			}
			isStray = false
			j.offer(j.latestBefore(inTurn, j.ops.at(s)), s)
		}
		if isStray && j.ops.at(s).outcome == Served {
			j.takeStray(j.ops.at(s))
		}
	}
	return nil
}

func (j *joiner) isOfCounter(settlement, hold int32) bool {
	named := j.ops.at(settlement).counter
	return named == anyCounter || j.counters[named].name == j.counters[j.ops.at(hold).counter].name
}

func (j *joiner) latestBefore(holds []int32, settlement *op) int32 {
	for _, hold := range slices.Backward(holds) {
		if j.ops.at(hold).start <= settlement.end {
			return hold
		}
	}
	return holds[0]
}

// offer prefers a settlement that was served, and then one that keeps less. It may have come as early as any other.
func (j *joiner) offer(hold, settlement int32) {
	offered, held := j.ops.at(settlement), j.settlementOf(hold)
	if held == nil {
		j.settle(hold, settlement)
		return
	}
	start := min(offered.start, held.start)
	if cmp.Or(cmp.Compare(offered.outcome, held.outcome), cmp.Compare(offered.amount, held.amount)) < 0 {
		j.settle(hold, settlement)
	}
	j.settlementOf(hold).start = start
}
