package html

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/output/story"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/timestamp"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Whole is what a [Timeline] of one counter or period is a part of.
type Whole struct {
	// File is the scenario with all its parts.
	File *scenario.Scenario
	// Ran is what the command ran: the file, or as much of it as its flags picked. The page has its verdict.
	Ran story.Subject
	// Why follows the name of the part, as in "which lost most".
	Why string
	// Command returns the command that runs a part.
	Command func(scenario.Part) string
}

// Describe says which part of how many this is, why, and where a period lies in the run.
func (w *Whole) Describe(part scenario.Part) string {
	var which []string
	if part.Counter != "" {
		which = append(which, figures.Grouped.Sprintf("counter %s (one of %d)", wording.Quote(part.Counter), len(w.File.Counters)))
	}
	if part.Period == 0 {
		return which[0] + ", " + w.Why
	}
	which = append(which, fmt.Sprintf("period %d of %d", part.Period, w.File.Periods()))
	return fmt.Sprintf("%s, %s; %s", strings.Join(which, " in "), w.Why, placePeriod(w.File, part.Period))
}

// placePeriod says where a period's times count from.
func placePeriod(sc *scenario.Scenario, number int64) string {
	start, _ := sc.PeriodSpan(number)
	place := "its 0s is " + quantity.FormatDuration(start) + " into the run"
	if start == 0 {
		place = "its 0s is the start of the run"
	}
	if date, isDated := sc.DateAt(start); isDated {
		place += ", at " + timestamp.Format(date)
	}
	return place
}

// span is where a period lies in the run.
type span struct {
	Start  time.Duration `json:"start"`
	Length time.Duration `json:"length"`
}

// period returns nil unless the timeline is of one.
func (t *Timeline) period() *span {
	if t.Scenario.Part.Period == 0 {
		return nil
	}
	start, end := t.Scenario.PeriodSpan(t.Scenario.Part.Period)
	return &span{start, end - start}
}

// way leads to another part.
type way struct {
	Name    string `json:"name"`
	Note    string `json:"note,omitempty"`
	Command string `json:"command"`
}

// mostWays is how many other counters, and periods, are offered for what they lost.
const mostWays = 5

// ways lists the parts that a reader of one is likely to want next.
func (w *Whole) ways(shown scenario.Part) (ways []way) {
	offered := []scenario.Part{shown}
	offer := func(part scenario.Part, name, note string) {
		if !slices.Contains(offered, part) {
			offered = append(offered, part)
			ways = append(ways, way{name, note, w.Command(part)})
		}
	}
	picked := w.Ran.Scenario.Part
	if v := w.Ran.Violation; v != nil {
		part := scenario.Part{Counter: cmp.Or(v.Part.Counter, picked.Counter), Period: cmp.Or(v.Part.Period, picked.Period)}
		offer(part, part.String(), "where "+string(v.Invariant)+" broke")
	}
	offerCounter := func(name, note string) {
		if name != shown.Counter {
			offer(scenario.Part{Counter: name, Period: picked.Period}, scenario.Part{Counter: name}.String(), note)
		}
	}
	losses := firstFew(w.Ran.Result.Losses)
	for _, loss := range losses {
		offerCounter(loss.Counter, lossNote(loss.Lost, w.Ran.Scenario.Periods() > 1, "periods"))
	}
	if len(losses) < 2 {
		for _, counter := range firstFew(w.File.Counters) {
			offerCounter(counter.Name, "")
		}
	}
	offerPeriod := func(number int64, note string) {
		if 1 <= number && number <= w.File.Periods() {
			offer(scenario.Part{Counter: shown.Counter, Period: number}, scenario.Part{Period: number}.String(), note)
		}
	}
	for _, loss := range firstFew(w.Ran.Result.WorstPeriods) {
		offerPeriod(loss.Period, lossNote(loss.Lost, len(w.Ran.Scenario.Counters) > 1, "counters"))
	}
	offerPeriod(shown.Period-1, "the one before")
	offerPeriod(shown.Period+1, "the next")
	if picked != (scenario.Part{}) {
		offer(scenario.Part{}, "the whole scenario", "its verdict, and its worst part")
	}
	return ways
}

func firstFew[T any](list []T) []T { return list[:min(len(list), mostWays)] }

// lossNote says what a counter or a period lost, which may be a sum over all of the other kind.
func lossNote(lost int64, isSum bool, others string) string {
	switch {
	case lost <= 0:
		return ""
	case isSum:
		return "lost " + figures.Count(lost, "unit") + " over all " + others
	}
	return "lost " + figures.Count(lost, "unit")
}

// banner is what web/timeline.html says above the drawing.
type banner struct {
	// Result is that of the run which is drawn, and Ran that of the command, which may have run more.
	Result, Ran *sim.Result
	Seed        string
	Expected    string
	// Violation is the one that the page opens on. With none, Elsewhere is one in another part.
	Violation, Elsewhere *sim.Violation
	Unmet                []string
	Part                 string
	Heading, Moments     string
}

func (t *Timeline) banner() *banner {
	b := &banner{Result: t.Result, Ran: t.Result, Seed: fmt.Sprint(t.Result.Seed), Expected: t.Scenario.Expect.Violation, Violation: t.Violation}
	if w := t.Whole; w != nil {
		b.Ran = w.Ran.Result
		b.Expected = w.Ran.Scenario.Expect.Violation
		b.Elsewhere = w.Ran.Violation
		b.Part = w.Describe(t.Scenario.Part)
	}
	b.Unmet = firstFew(b.Ran.Unmet)
	if more := len(b.Ran.Unmet) - len(b.Unmet); more > 0 {
		b.Unmet = append(slices.Clone(b.Unmet), fmt.Sprintf("%d more", more))
	}
	return b
}
