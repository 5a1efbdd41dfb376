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
	changes, doubt := ChangesIn(s.File, sc, s.pick.Candidate)
	if doubt != "" {
		s.assume("%s", doubt)
	}
	return changes
}

// ChangesIn returns what turns the scenario in a file into a candidate, spelled as that
// file needs it; and a sentence of doubt, if the file cannot be read again.
func ChangesIn(path string, sc *scenario.Scenario, c compare.Candidate) (changes []compare.Change, doubt string) {
	changes = c.Changes(sc)
	if c.Weights() == nil {
		return changes, ""
	}
	// A scenario whose replicas have budgets refuses a split.
	picked := c.Enter(sc)
	budgets := compare.Change{Key: replicasKey, Value: compare.ByReplica(sc, func(i int) int64 { return picked.Replicas[i].Budget })}
	doc, err := readDocument(path)
	if err != nil {
		return changes, "The scenario's text could not be read again. If it gives budgets under replicas, leave out split, and write replicas: " + budgets.Value + "."
	}
	if replicas := doc.Root.Get(replicasKey); replicas != nil && replicas.Kind == yamltree.Map {
		changes[len(changes)-1] = budgets
	}
	return changes, ""
}
