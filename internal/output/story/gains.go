package story

import (
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/text/overcount"
)

// gains finds the fault of a design that keeps no accounts, when a step of one
// identity has shown it. It sets what some have gained against what others gave up.
func (a *audit) gains(last *book, step int64) []fault {
	var gainers, givers []*book
	var gains []string
	var gained, givenUp int64
	for _, b := range a.books {
		if gain := b.excess(); gain > 0 {
			gainers = append(gainers, b)
			gains = append(gains, fmt.Sprintf("%s gained %d", a.name(b), gain))
			gained += gain
		} else if gain < 0 {
			givers = append(givers, b)
			givenUp -= gain
		}
	}
	excess := gained - givenUp
	switch {
	case excess <= 0:
		return nil
	case last.restartsIn(step) && last.relapse == last.restart:
		return []fault{a.wrongBalance(last, fmt.Sprintf("%s restarts with %d.", a.name(last), last.Balance), excess)}
	case len(givers) > 0:
	case !a.begun:
		return []fault{a.wrongStart(gainers, excess)}
	case last.lender != nil && last.lender.claimed() >= excess:
		givers = []*book{last.lender}
	default:
		verdict := fmt.Sprintf("%d that does not exist is counted by %s", excess, a.names(gainers))
		if b := gainers[0]; len(gainers) == 1 && b.given() >= excess {
			verdict = overcount.CountedTwice(excess, a.name(b), "both times by "+a.name(b))
		}
		sentence := fmt.Sprintf("%s, while nobody gave anything up. So %s.", list(gains), verdict)
		return []fault{{sentence: sentence, replicas: replicasOf(gainers), cause: a.gained(gainers[0], step)}}
	}
	sentence := fmt.Sprintf("%s, while %s gave up %s. So %s.", list(gains), a.names(givers), overcount.Only(givenUp), a.countedTwice(excess, gainers, givers, givenUp))
	replicas := replicasOf(slices.Concat(gainers, givers))
	return []fault{{sentence, replicas, a.lastRace(replicas), a.gained(gainers[0], step)}}
}

// wrongStart is the fault of replicas that start with more than their budgets.
func (a *audit) wrongStart(gainers []*book, excess int64) fault {
	owners := slices.DeleteFunc(slices.Clone(a.books), func(b *book) bool { return b.budget == 0 || len(gainers) == 1 && b == gainers[0] })
	how := fmt.Sprintf("From the start, %s could spend %d more than their budgets.", a.names(gainers), excess)
	if len(gainers) == 1 {
		how = fmt.Sprintf("From the start, %s could spend %d more than its budget.", a.names(gainers), excess)
	}
	var owned int64
	for _, b := range owners {
		owned += b.budget
	}
	verdict := fmt.Sprintf("%d is counted twice: by the replica that owns it, and by another", excess)
	switch {
	case len(owners) == 0:
		return a.wrongBalance(gainers[0], how, excess)
	case excess > owned:
		verdict = fmt.Sprintf("the %d of %s is counted several times over", owned, a.names(owners))
	case len(owners) == 1:
		verdict = overcount.CountedTwice(excess, a.name(owners[0]), "by "+a.names(slices.Concat(owners, gainers)))
	}
	return fault{sentence: how + " So " + verdict + ".", replicas: replicasOf(slices.Concat(gainers, owners))}
}

// countedTwice blames the gainers alone if what was given up can have reached two
// of them, or if the givers have too little left to be counting the excess.
func (a *audit) countedTwice(excess int64, gainers, givers []*book, givenUp int64) string {
	var left int64
	for _, b := range givers {
		left += b.claimed()
	}
	counters := gainers
	if excess <= left && (len(gainers) == 1 || excess > givenUp) {
		counters = slices.Concat(gainers, slices.DeleteFunc(slices.Clone(givers), func(b *book) bool { return slices.Contains(gainers, b) }))
	}
	by := "by " + a.names(counters)
	if len(counters) == 1 {
		by = "both times " + by
	}
	if len(givers) > 1 {
		return fmt.Sprintf("%d of their budget is counted twice: %s", excess, by)
	}
	return overcount.CountedTwice(excess, a.name(givers[0]), by)
}

// lastRace returns the last two concurrent transfers to one of the replicas.
func (a *audit) lastRace(replicas []int) []stamp {
	for i, later := range slices.Backward(a.transfers) {
		for _, earlier := range slices.Backward(a.transfers[:i]) {
			if earlier.to == later.to && slices.Contains(replicas, later.to) && earlier.isConcurrentWith(later.stamp) {
				return []stamp{earlier.stamp, later.stamp}
			}
		}
	}
	return nil
}

// racingDebits returns the last debit of a replica, and one of another's that is concurrent with it.
func (a *audit) racingDebits(replica int) []stamp {
	last := a.current[replica].debit
	for _, b := range a.books {
		if b.debit.isConcurrentWith(last) {
			return []stamp{b.debit, last}
		}
	}
	return nil
}

func (a *audit) names(books []*book) string {
	names := make([]string, len(books))
	for i, b := range books {
		names[i] = a.name(b)
	}
	return list(names)
}

func replicasOf(books []*book) []int {
	replicas := make([]int, len(books))
	for i, b := range books {
		replicas[i] = b.replica
	}
	return replicas
}
