package tune

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Change is a key of a scenario file with its new value, in YAML.
type Change struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

const splitKey = "split"

func (s *search) changes(sc *scenario.Scenario) []Change {
	if s.pick == s.own {
		return []Change{}
	}
	picked := s.pick.Enter(sc)
	changes := changedChoices(sc, picked)
	switch weights := s.pick.Weights(); {
	case s.pick.Settings()[compare.SplitSetting] == compare.ByDemand:
		changes = append(changes, Change{splitKey, "demand"})
	case weights != nil:
		changes = append(changes, Change{splitKey, byReplica(sc, func(i int) int64 { return weights[i] })})
	}
	return changes
}

func changedChoices(from, to *scenario.Scenario) []Change {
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

// isSameSetup compares all that a search can change.
func isSameSetup(a, b *scenario.Scenario) bool {
	return len(changedChoices(a, b)) == 0 && slices.Equal(a.Replicas, b.Replicas)
}

func byReplica(sc *scenario.Scenario, value func(replica int) int64) string {
	var pairs []string
	for i, replica := range sc.Replicas {
		pairs = append(pairs, fmt.Sprint(scenario.SpellName(replica.Name), ": ", value(i)))
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}
