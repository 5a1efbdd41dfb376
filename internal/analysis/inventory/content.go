package inventory

import (
	"slices"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Content returns a scenario without what only tells where it was read from.
func Content(sc scenario.Scenario) scenario.Scenario {
	sc.Sources, sc.Notes = nil, nil
	sc.Design.At, sc.Policy.At = scenario.Position{}, scenario.Position{}
	sc.Script = slices.Clone(sc.Script)
	for i := range sc.Script {
		sc.Script[i].Source = scenario.Position{}
	}
	if logs := slices.Clone(sc.Faults.Logs()); logs != nil {
		for i := range logs {
			logs[i].Name = ""
		}
		sc.Faults.Outages = &logs
	}
	return sc
}
