package compare

import (
	"fmt"
	"maps"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/yamltree"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Change is a key of a scenario file with its new value, in YAML.
type Change struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Changes returns what turns a scenario into the candidate. Any first budgets come last, as a split.
func (c Candidate) Changes(sc *scenario.Scenario) []Change {
	changes := ChangedChoices(sc, c.Enter(sc))
	switch {
	case c.splitByDemand:
		return append(changes, Change{SplitSetting, ByDemand})
	case c.split != nil:
		return append(changes, Change{SplitSetting, ByReplica(sc, func(i int) int64 { return c.split[i] })})
	}
	return changes
}

// ChangedChoices returns the design and the policy of one scenario, as far as they are not another's.
func ChangedChoices(from, to *scenario.Scenario) []Change {
	changes := []Change{}
	if !isSameChoice(from.Design, to.Design) {
		changes = append(changes, Change{"design", to.Design.Spell()})
	}
	if !isSameChoice(from.Policy, to.Policy) {
		changes = append(changes, Change{"policy", to.Policy.Spell()})
	}
	return changes
}

func isSameChoice(a, b scenario.Choice) bool {
	return strings.EqualFold(a.Name, b.Name) && maps.Equal(a.Settings, b.Settings)
}

// ByReplica spells a value for each replica, in YAML.
func ByReplica(sc *scenario.Scenario, value func(replica int) int64) string {
	var pairs []string
	for i, replica := range sc.Replicas {
		pairs = append(pairs, fmt.Sprint(yamltree.Quote(replica.Name), ": ", value(i)))
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}
