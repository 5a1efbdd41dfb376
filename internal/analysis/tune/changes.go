package tune

import (
	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

const splitKey, replicasKey = compare.SplitSetting, "replicas"

func (s *search) changes(sc *scenario.Scenario) []compare.Change {
	if s.pick == s.own {
		return []compare.Change{}
	}
	changes := s.pick.Changes(sc)
	if s.pick.Weights() == nil {
		return changes
	}
	// A scenario whose replicas have budgets refuses a split.
	picked := s.pick.Enter(sc)
	budgets := compare.Change{Key: replicasKey, Value: compare.ByReplica(sc, func(i int) int64 { return picked.Replicas[i].Budget })}
	if doc, err := readDocument(s.File); err != nil {
		s.assume("The scenario's text could not be read again. If it gives budgets under replicas, leave out split, and write replicas: %s.", budgets.Value)
	} else if replicas := doc.Root.Get(replicasKey); replicas != nil && replicas.Kind == yamltree.Map {
		changes[len(changes)-1] = budgets
	}
	return changes
}
