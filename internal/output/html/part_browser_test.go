package html

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/escrowsim/escrowsim/internal/output/story"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// narrowed returns the timeline of one part of a run, or of its worst.
func (t *Timeline) narrowed(tb testing.TB, part scenario.Part) *Timeline {
	tb.Helper()
	ran := story.Subject{Scenario: t.Scenario, Result: t.Result, Violation: t.Violation}
	if part == (scenario.Part{}) {
		part = ran.Focus()
	}
	one, err := ran.Narrow(tb.Context(), part, t.Design, t.Run)
	if err != nil {
		tb.Fatal(err)
	}
	whole := &Whole{File: t.Scenario, Ran: ran, Why: ran.Why(one), Command: func(other scenario.Part) string { return "run " + other.String() }}
	return &Timeline{Scenario: one.Scenario, Design: t.Design, Run: t.Run, Result: one.Result, Violation: one.Violation, Whole: whole}
}

// longOutages has outages that begin before period 3, which lasts from 120s to 180s, and end after it.
const longOutages = `
	initial: 10
	replicas: [a, b, c]
	period: 1m
	duration: 5m
	workload: [{replicas: [a], rate: 8/m, spend: 1}]
	script:
	  - {at: 90s, partition: [[a]]}
	  - {at: 100s, crash: c}
	  - {at: 150s, cut: b, to: c}
	  - {at: 250s, heal: true}
	  - {at: 250s, restart: c}`

func TestAPartHasTheVerdictOfTheWhole(t *testing.T) {
	t.Parallel()
	catalogue, quota := shipped(t, "catalogue", "escrow"), shipped(t, "quota", "escrow")
	for name, c := range map[string]struct {
		timeline *Timeline
		part     scenario.Part
		phrases  []string
	}{
		"unmet":     {timelineOf(t, longOutages+"\n\texpect: {max_lost: 0%}"), scenario.Part{}, []string{"FAIL", "Not as expected: lost sales"}},
		"cut short": {timelineOfRun(t, catalogue, sim.Options{Seed: 1, MaxEvents: 3000}), scenario.Part{}, []string{"INCONCLUSIVE", "limit of 3000 events"}},
		"never ran": {timelineOfRun(t, quota, sim.Options{Seed: 1, MaxEvents: 1}), scenario.Part{}, []string{"INCONCLUSIVE", "period 1 of 6"}},
		"elsewhere": {timelineOf(t, longOutages+"\n\t  - {at: 200s, wipe: a}\n\tdesign: reuse-identity"), scenario.Part{Period: 1}, []string{"FAIL", "broke in another part: in period 4"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := open(t, c.timeline.narrowed(t, c.part).html(t, pageCapacity))
			p.shows("header", append(c.phrases, "The verdict is on all of the scenario")...)
			if strings.Contains(p.text("#inspector"), "Run it again") {
				t.Error("a command that may well pass is offered as the same run")
			}
		})
	}
}

func TestAPageSaysWhichPartItIsAndLeadsToOthers(t *testing.T) {
	t.Parallel()
	whole := timelineOfRun(t, shipped(t, "catalogue", "leader"), sim.Options{Seed: 1})
	losses := whole.Result.Losses
	p := open(t, whole.narrowed(t, scenario.Part{}).html(t, pageCapacity))
	p.shows("h1", losses[0].Counter)
	p.shows("#part", fmt.Sprintf("counter %q (one of 24), which lost most", losses[0].Counter))
	p.do(chromedp.EmulateViewport(390, 700))
	p.click("#next-refusal")
	p.click("#to-ways")
	p.shows("#ways", fmt.Sprintf("counter %q · lost %d unit", losses[1].Counter, losses[1].Lost), "--counter NAME")
	p.click("#ways li:nth-child(2) button")
	p.shows("#ways code", "run "+p.text("#ways li:nth-child(2) button")+" --html")
}

func TestAPeriodLiesWithinItsOutages(t *testing.T) {
	t.Parallel()
	timeline := timelineOf(t, longOutages).narrowed(t, scenario.Part{Period: 3})
	p := open(t, timeline.html(t, pageCapacity))
	p.shows("#part", "period 3 of 5", "its 0s is 2m into the run")
	p.shows("#ways", "period 2 · lost 2 units", "--period N")
	var faults []string
	panels := p.panels("forward", 1<<20)
	for _, one := range panels {
		if !strings.HasPrefix(one.Title, "a ") && !strings.HasPrefix(one.Title, "Why") {
			faults = append(faults, one.Title)
		}
		if strings.Contains(one.Title, "cut off") && !strings.Contains(one.Text, "30s · 2m 30s into the run") {
			t.Errorf("the cut is not placed in the run: %s", one.Text)
		}
	}
	const over = "the period is over; to check that it settles, the simulator "
	want := []string{
		"the period begins in a partition: a | b and c", "the period begins with c down", "messages from b to c are cut off",
		over + "ends all faults", over + "lifts the partition", over + "mends the link from b to c", over + "restarts c",
	}
	if !slices.Equal(faults, want) {
		t.Errorf("the faults are told as %q", faults)
	}
	checkStates(t, oracleOf(t, timeline), panels, timeline.heading().Names)
}

func TestAMonthIsPlacedByTheCalendar(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, text := range map[string]string{
		"orders.csv": "time,amount\n2024-01-31 12:00:00,1\n2024-02-29 23:00:00,2\n2024-03-02 00:00:00,3\n",
		"s.yaml":     "initial: 9\nreplicas: [a]\nperiod: 1mo\nworkload: [{file: orders.csv, columns: {time: time, amount: amount}}]",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	sc, err := scenario.Load(filepath.Join(dir, "s.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	whole := timelineOfRun(t, sc, sim.Options{Seed: 1}).within(t, "30d..")
	timeline := whole.narrowed(t, scenario.Part{Period: whole.Window.IntoPeriod(sc)})
	timeline.Window = whole.Window
	p := open(t, timeline.html(t, pageCapacity))
	p.shows("#part", "period 3 of 3", "its 0s is 29d12h into the run, at 2024-03-01 00:00 UTC")
	p.shows("#left-out", "Detail from 12h to")
	p.stepTo("is asked to spend 3")
	p.shows("#inspector", "· 1d · 30d 12h into the run")
}

func TestAWindowInAPeriodTakesEitherClock(t *testing.T) {
	t.Parallel()
	whole := timelineOf(t, longOutages)
	for _, c := range []struct {
		period int64
		window string
		from   time.Duration
	}{{3, "130s..140s", 10}, {3, "10s..20s", 10}, {2, "70s..", 10}, {2, "10s..", 10}, {3, "61s..", 61}, {2, "121s..", 61}} {
		timeline := whole.narrowed(t, scenario.Part{Period: c.period}).within(t, c.window)
		timeline.Window.IntoPeriod(timeline.Scenario)
		if h, _ := unpack(t, timeline.html(t, pageCapacity)); h.Detail.From != c.from*time.Second {
			t.Errorf("in period %d, %s begins at %s", c.period, c.window, h.Detail.From)
		}
	}
	timeline := whole.narrowed(t, scenario.Part{Period: 3}).within(t, "100s..")
	if _, err := timeline.Write(t.Context(), io.Discard); err == nil || !strings.Contains(err.Error(), "period 3, which lasts from 2m to 3m") {
		t.Errorf("a window outside the period gave %v", err)
	}

	// What a page offers for the times after its period must not be taken for the run's.
	timeline = whole.narrowed(t, scenario.Part{Period: 2}).within(t, "0s..1s")
	p := open(t, timeline.html(t, pageCapacity))
	strip := p.box("#overview-canvas")
	_, y := strip.centre()
	p.do(chromedp.DragAndDropXY(strip.X+strip.Width-24, y, strip.X+strip.Width-2, y, 2))
	timeline.within(t, p.offered()).Window.IntoPeriod(timeline.Scenario)
	if timeline.Window.From < time.Minute {
		t.Errorf("the page offers %s for its end, which is read as from %s", p.offered(), timeline.Window.From)
	}
}
