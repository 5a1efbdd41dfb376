package tables

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/sim"
)

// Title names the scenario and the seeds.
func Title(r *compare.Report) string {
	if r.Seeds == 1 {
		return fmt.Sprintf("%s, seed %d", r.Scenario, r.FirstSeed)
	}
	return fmt.Sprintf("%s, seeds %d to %d", r.Scenario, r.FirstSeed, r.FirstSeed+uint64(r.Seeds-1))
}

// Findings says in sentences which rows broke an invariant or reached a limit,
// how the checked rows did, and which faults never struck.
func Findings(r *compare.Report) (sentences []string) {
	for i := range r.Rows {
		row := &r.Rows[i]
		sentences = append(sentences, breaches(row, r.Seeds)...)
		if row.CutShort > 0 {
			sentences = append(sentences, fmt.Sprintf("%s reached a limit in %d of %d seeds, so its figures are partial; see --max-events.",
				row.Name, row.CutShort, r.Seeds))
		}
		for _, unmet := range row.Unmet {
			sentences = append(sentences, fmt.Sprintf("%s missed an expectation: %s.", row.Name, unmet))
		}
		if row.Checked && len(row.Unmet) == 0 && row.CutShort == 0 {
			sentences = append(sentences, row.Name+" met the scenario's expectations.")
		}
	}
	unstruck := slices.Clone(r.Rows[0].Unstruck)
	for i := range r.Rows {
		unstruck = slices.DeleteFunc(unstruck, func(fault string) bool { return !slices.Contains(r.Rows[i].Unstruck, fault) })
	}
	if len(unstruck) > 0 {
		sentences = append(sentences, "These faults struck in no run: "+strings.Join(unstruck, ", ")+".")
	}
	return sentences
}

var breachTexts = map[sim.Invariant]string{sim.Floor: "oversold", sim.Rights: "let replicas hold more than existed"}

// breaches says which invariants a row broke, in plain words where there are any.
func breaches(row *compare.Row, seeds int64) (sentences []string) {
	for _, invariant := range append(sim.Invariants(), sim.Determinism) {
		text := cmp.Or(breachTexts[invariant], "failed the check "+string(invariant))
		if count := row.FailedBy[invariant]; count > 0 {
			sentences = append(sentences, fmt.Sprintf("%s %s in %d of %d seeds.", row.Name, text, count, seeds))
		}
	}
	return sentences
}

// Conclusion returns a heading that says what to choose, and the reasons for it.
func Conclusion(r *compare.Report) (heading, why string) {
	for _, row := range r.Ranked() {
		if r.Recommended != nil && row.Name == r.Recommended.Name {
			return "Recommended: " + row.Label, r.Recommended.Why + " A safe row is one whose design cannot oversell, and that failed none of the simulator's checks here."
		}
	}
	if r.Ranked()[0].Ordered.Units == 0 {
		return "No recommendation", "Nothing was ordered."
	}
	return "No recommendation", "Each row can oversell, failed a check or was cut short."
}

// Descriptions says what each row is, in the order of the tables.
func Descriptions(r *compare.Report) (facts []Fact) {
	for _, row := range r.Ranked() {
		facts = append(facts, Fact{row.Label, row.About})
	}
	return facts
}
