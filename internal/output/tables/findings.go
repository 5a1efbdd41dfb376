package tables

import (
	"cmp"
	"fmt"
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
func Findings(r *compare.Report) []string { return findings(r, true) }

// Surprises is the findings less those that are to be expected of a design that is not safe.
func Surprises(r *compare.Report) []string { return findings(r, false) }

func findings(r *compare.Report, ofUnsafe bool) (sentences []string) {
	for i := range r.Rows {
		row := &r.Rows[i]
		if entry := row.Candidate().Entry(); ofUnsafe || entry.Safe || entry.Name == "" || row.IsOwn() {
			sentences = append(sentences, breaches(row, row.Seeds)...)
		}
		if row.CutShort > 0 {
			sentences = append(sentences, fmt.Sprintf("%s reached a limit in %d of %d seeds, so its figures are partial; see --max-events.",
				row.Name, row.CutShort, row.Seeds))
		}
		for _, unmet := range row.Unmet {
			sentences = append(sentences, fmt.Sprintf("%s missed an expectation: %s.", row.Name, unmet))
		}
		if row.Checked && len(row.Unmet) == 0 && row.CutShort == 0 {
			sentences = append(sentences, row.Name+" met the scenario's expectations.")
		}
	}
	if unstruck := r.Unstruck(); len(unstruck) > 0 {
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

// Conclusion is what to choose, why, what would change that, and what to do next. Any but the first two may be empty.
type Conclusion struct {
	Heading, Why string
	Unless       []string
	// Server says whether escrowd runs the pick, and leads up to the command Next.
	Server, Next string
}

// Conclude returns a report's conclusion.
func Conclude(r *compare.Report) Conclusion {
	advice := r.Recommended
	if advice == nil {
		return Conclusion{Heading: "No recommendation", Why: r.WhyNone}
	}
	return Conclusion{"Recommended: " + advice.Row.Label, strings.Join(advice.Reasons, " "), advice.Unless, ServerText(advice.Server), advice.Server.Next}
}

// ServerText says whether escrowd runs a pick, and what must precede the next command.
func ServerText(s *compare.Server) string {
	var changes []string
	for _, change := range s.Changes {
		changes = append(changes, `"`+change.Key+": "+change.Value+`"`)
	}
	switch {
	case s.Next == "":
		return s.Why
	case changes == nil:
		return s.Why + " To set it up:"
	}
	return s.Why + " To set it up, put " + strings.Join(changes, " and ") + " in the scenario, and run:"
}

// Descriptions says what each row is, in the order of the tables.
func Descriptions(r *compare.Report) (facts []Fact) {
	for _, row := range r.Ranked() {
		facts = append(facts, Fact{row.Label, row.About})
	}
	return facts
}
