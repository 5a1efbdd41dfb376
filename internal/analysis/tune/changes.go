package tune

import (
	"fmt"
	"maps"
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Change is a key of a scenario file with its new value, in YAML.
type Change struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

const splitKey, replicasKey = "split", "replicas"

func (s *search) changes(sc *scenario.Scenario) []Change {
	if s.pick == s.own {
		return []Change{}
	}
	picked := s.pick.Enter(sc)
	weights := s.pick.Weights()
	changes := changedChoices(sc, picked)
	if weights == nil {
		return changes
	}
	// A scenario whose replicas have budgets refuses a split.
	budgets := Change{replicasKey, byReplica(sc, func(i int) int64 { return picked.Replicas[i].Budget })}
	if doc, err := readDocument(s.File); err != nil {
		s.assume("The scenario's text could not be read again. If it gives budgets under replicas, leave out split, and write replicas: %s.", budgets.Value)
	} else if replicas := doc.Root.Get(replicasKey); replicas != nil && replicas.Kind == yamltree.Map {
		return append(changes, budgets)
	}
	if s.pick.Settings()[compare.SplitSetting] == compare.ByDemand {
		return append(changes, Change{splitKey, "demand"})
	}
	return append(changes, Change{splitKey, byReplica(sc, func(i int) int64 { return weights[i] })})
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

func byReplica(sc *scenario.Scenario, value func(replica int) int64) string {
	var pairs []string
	for i, replica := range sc.Replicas {
		pairs = append(pairs, fmt.Sprint(yamltree.Quote(replica.Name), ": ", value(i)))
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}
