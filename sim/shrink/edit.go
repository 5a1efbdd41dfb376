package shrink

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// clone copies a scenario deeply enough that its replicas, links, streams and
// steps can be changed. Lists inside those, and the orders, must be replaced instead.
func clone(sc *scenario.Scenario) *scenario.Scenario {
	c := *sc
	c.Replicas = slices.Clone(sc.Replicas)
	c.Network.Links = slices.Clone(sc.Network.Links)
	c.Streams = slices.Clone(sc.Streams)
	c.Script = slices.Clone(sc.Script)
	return &c
}

func sumOfBudgets(sc *scenario.Scenario) (sum int64) {
	for _, replica := range sc.Replicas {
		sum += replica.Budget
	}
	return sum
}

// addBudget changes a budget, to no less than zero, and the initial value with it.
func addBudget(sc *scenario.Scenario, replica int, change int64) {
	change = max(change, -sc.Replicas[replica].Budget)
	sc.Replicas[replica].Budget += change
	sc.Initial += change
}

func lastStepTime(sc *scenario.Scenario) time.Duration {
	if len(sc.Script) == 0 {
		return 0
	}
	return sc.Script[len(sc.Script)-1].At
}

func isMessageRule(step *scenario.Step) bool {
	return step.Action == scenario.Drop || step.Action == scenario.Duplicate || step.Action == scenario.Delay
}

func liesInWait(step *scenario.Step) bool {
	return isMessageRule(step) || step.Action == scenario.Crash && step.When != scenario.Now
}

func hasPeer(step *scenario.Step) bool {
	return isMessageRule(step) || step.Action == scenario.Grant || step.Action == scenario.Cut ||
		step.Action == scenario.Corrupt && step.Damage == scenario.ForeignFile
}

// mergeReplica has one replica take over the budget, links, demand and steps of
// another. If the two are the same, these go with it.
func mergeReplica(sc *scenario.Scenario, gone, heir int) {
	// renumber returns -1 for the replica that goes, if it has no heir.
	renumber := func(replica int) int {
		if replica == gone {
			replica = heir
		}
		if replica == gone {
			return -1
		}
		return replica - count(replica > gone)
	}
	budget := sc.Replicas[gone].Budget
	addBudget(sc, heir, budget)
	addBudget(sc, gone, -sc.Replicas[gone].Budget)
	sc.Replicas = slices.Delete(sc.Replicas, gone, gone+1)

	linked := map[[2]int]bool{}
	sc.Network.Links = rewrite(sc.Network.Links, func(l *scenario.Link) bool {
		l.A = renumber(l.A)
		l.B = renumber(l.B)
		pair := [2]int{min(l.A, l.B), max(l.A, l.B)}
		isNew := !linked[pair]
		linked[pair] = true
		return isNew && pair[0] >= 0 && l.A != l.B
	})
	others := func(replicas []int) []int {
		return rewrite(replicas, func(replica *int) bool {
			stays := *replica != gone
			*replica = renumber(*replica)
			return stays
		})
	}
	sc.Streams = rewrite(sc.Streams, func(s *scenario.Stream) bool {
		s.Replicas = others(s.Replicas)
		return len(s.Replicas) > 0
	})
	sc.Orders = rewrite(sc.Orders, func(o *scenario.Order) bool {
		o.Replica = int32(renumber(int(o.Replica)))
		return o.Replica >= 0
	})
	if sc.Faults.Outages != nil {
		sc.Faults.Outages = new(rewrite(sc.Faults.Logs(), func(log *scenario.IncidentLog) bool {
			log.Incidents = rewrite(log.Incidents, func(incident *scenario.Incident) bool {
				incident.Replica = renumber(incident.Replica)
				return incident.Replica >= 0
			})
			return true
		}))
	}
	sc.Script = rewrite(sc.Script, func(step *scenario.Step) bool {
		switch {
		case step.Action == scenario.Heal:
			return true
		case step.Action == scenario.Partition:
			step.Groups = rewrite(step.Groups, func(group *[]int) bool {
				*group = others(*group)
				return len(*group) > 0
			})
			return len(step.Groups) > 1 || len(step.Groups) == 1 && len(step.Groups[0]) < len(sc.Replicas)
		case hasPeer(step):
			step.Replica = renumber(step.Replica)
			step.To = renumber(step.To)
			return step.Replica >= 0 && step.To >= 0 && step.Replica != step.To
		}
		step.Replica = renumber(step.Replica)
		return step.Replica >= 0
	})
}

// rewrite returns a new list of the items that edit changes and keeps.
func rewrite[T any](items []T, edit func(*T) (keep bool)) (kept []T) {
	for _, item := range items {
		if edit(&item) {
			kept = append(kept, item)
		}
	}
	return kept
}
