package scenario

import (
	"fmt"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/model"
)

func (v *validator) checkCounter() {
	if v.Name != "" {
		v.checkName(root("name"), v.Name)
	}
	initialFits := within(v, root("initial"), v.Initial, -MaxTotal, MaxTotal, formatWhole)
	floorFits := within(v, root("floor"), v.Floor, -MaxTotal, MaxTotal, formatWhole)
	switch {
	case !initialFits || !floorFits:
	case v.Initial < v.Floor:
		v.fail(root("initial"), fmt.Sprintf("initial is %d, below the floor of %d", v.Initial, v.Floor), "raise initial or lower floor")
	case v.Initial-v.Floor > MaxTotal:
		v.fail(root("floor"), fmt.Sprintf("initial − floor is above the limit of %d", int64(MaxTotal)), "count in larger units")
	default:
		v.held = max(v.Initial, v.Initial-v.Floor)
		v.checkBudgets()
	}
	v.checkReplicaNames()
}

func (v *validator) checkBudgets() {
	budgets := make([]int64, 0, 16)
	for i, replica := range v.Replicas {
		if within(v, place{inReplicas, i, "budget"}, replica.Budget, 0, MaxTotal, formatWhole) {
			budgets = append(budgets, replica.Budget)
		}
	}
	if len(budgets) == 0 {
		return
	}
	if err := model.Certify(v.Initial, v.Floor, budgets); err != nil {
		v.fail(root("replicas"), err.Error(), "lower the budgets, or raise initial")
	}
}

func replicaCountMistake(count int64) *wording.Mistake {
	if 1 <= count && count <= maxReplicas {
		return nil
	}
	return wording.Wrong(fmt.Sprintf("there are %d replicas", count), fmt.Sprintf("use 1 to %d", maxReplicas))
}

func (v *validator) checkReplicaNames() {
	if mistake := replicaCountMistake(int64(len(v.Replicas))); mistake != nil {
		v.fail(root("replicas"), mistake.Cause, mistake.Remedy)
	}
	seen := map[string]bool{}
	for i, replica := range v.Replicas {
		at := place{list: inReplicas, index: i}
		v.checkName(at, replica.Name)
		if seen[replica.Name] {
			v.fail(at, "two replicas are named "+v.quoted(i), "give each its own name")
		}
		seen[replica.Name] = true
	}
}

func (v *validator) checkName(at place, name string) {
	switch {
	case strings.TrimSpace(name) == "":
		v.fail(at, "a name is blank", "use any printable text")
	case len(name) > maxNameBytes:
		v.fail(at, fmt.Sprintf("the name %s is longer than the limit of %d bytes", wording.Quote(name), maxNameBytes), "shorten it")
	case strings.ContainsFunc(name, wording.Unprintable):
		v.fail(at, "the name "+wording.Quote(name)+" is not printable", "remove its control characters")
	}
}
