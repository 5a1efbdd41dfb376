package html

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// In drawn worlds, under every design, the page agrees with the simulator's result,
// and each refusal's places add up to what gave it its cause.
func TestPagesAgreeWithTheLedger(t *testing.T) {
	t.Parallel()
	explained := map[sim.Cause]int{}
	for i, entry := range designs.All() {
		for seed := uint64(3 * i); seed < uint64(3*i+3); seed++ {
			sc := entry.Enter(sim.Swarm(seed), seed)
			if entry.Name == designs.Server { // which needs a mesh
				sc = entry.Enter(sim.SwarmFor(entry.Design)(seed), seed)
			}
			timeline := timelineOfRun(t, sc, sim.Options{Seed: seed, MaxEvents: 1500})
			h, moments := unpack(t, timeline.html(t, pageCapacity))
			t.Run(fmt.Sprint(entry.Name, "/", seed), func(t *testing.T) {
				if sc.Clients.Retries == 0 { // a page counts attempts, and a result orders
					checkTotals(t, timeline.Result, &h, moments)
				}
				slack := h.Detail.Before.Slack
				for _, m := range moments {
					if slack = *cmp.Or(m.Slack, &slack); m.Refusal != nil {
						checkRefusal(t, &m, slack, entry.Safe)
						explained[m.Refusal.Cause]++
					}
				}
			})
		}
	}
	if len(explained) < len(causes) {
		t.Errorf("some cause was never met: %v", explained)
	}
}

func checkTotals(t *testing.T, r *sim.Result, h *heading, moments []moment) {
	now, refusals := h.Detail.Before, int64(0)
	for _, m := range moments {
		if m.Balance != nil {
			now.Balances[m.At] = *m.Balance
		}
		if m.Slack != nil {
			now.Slack = *m.Slack
		}
		if m.Refusal != nil {
			refusals++
		}
	}
	for i, replica := range r.Replicas {
		if now.Balances[i] != amount(replica.Avail) {
			t.Errorf("%s ends with %d on the page, and %d in the result", replica.Name, now.Balances[i], replica.Avail)
		}
	}
	var sum slice
	for _, s := range h.Overview.Slices {
		sum.add(&s)
	}
	refused := r.Spends.Refused
	got := []int64{int64(now.Slack + h.Floor), refusals, sum.Served}
	want := []int64{r.Value.Final, refused.All().Count, r.Spends.Served.Count, refused.SoldOut.Count, refused.Partition.Count, refused.Late.Count, refused.Down.Count}
	if got = append(got, sum.Refused[:]...); !slices.Equal(got, want) {
		t.Errorf("value, refusals, served and causes are %v on the page, and %v in the result", got, want)
	}
}

func checkRefusal(t *testing.T, m *moment, slack amount, safe bool) {
	r := m.Refusal
	for _, p := range slices.Concat(r.Near, r.Far, r.Open, r.Excess) {
		if p.Units <= 0 || p.Name == "" {
			t.Errorf("step %d: %q is %d", m.Step, p.Name, p.Units)
		}
	}
	if safe && slices.ContainsFunc(r.Excess, func(p place) bool { return p.Name != "counted twice" }) {
		t.Errorf("step %d: a safe design has an excess of %v", m.Step, r.Excess)
	}
	near, excess, enough := sumOf(r.Near), sumOf(r.Excess), r.Existed >= m.Amount
	follows := map[sim.Cause]bool{
		sim.SoldOut: r.Least < m.Amount && r.Least <= r.Existed, sim.Down: enough,
		sim.Partition: enough && near-excess < m.Amount, sim.Late: enough && near >= m.Amount,
	}
	if near+sumOf(r.Far)-excess != r.Existed || r.Existed+sumOf(r.Open) != slack || !follows[r.Cause] || r.Arrived > m.Time {
		t.Errorf("step %d: a spend of %d is explained as %+v", m.Step, m.Amount, r)
	}
}

func TestRefusalFindsBudgetInNobodysHands(t *testing.T) {
	_, moments := unpack(t, timelineOf(t, `
		initial: 100
		replicas: {a: 5, b: 50, c: 30, d: 15}
		policy: static
		script:
		  - {at: 1s, wipe: c}
		  - {at: 2s, partition: [[b]]}
		  - {at: 2s, replica: b, grant: 20, to: a}
		  - {at: 3s, pause: d}
		  - {at: 4s, replica: a, spend: 60}`).html(t, pageCapacity))
	r := moments[slices.IndexFunc(moments, func(m moment) bool { return m.Refusal != nil })].Refusal
	far := []place{{"b", "across the partition", 30}, {"d", "paused", 15}, {"in transit", "", 20}, {"stranded", "on a disk that was replaced", 30}}
	if !slices.Equal(r.Near, []place{{"a", "", 5}}) || !slices.Equal(r.Far, far) || r.Held != 5 || r.Arrived != 4*time.Second {
		t.Errorf("got %+v", r)
	}
}

func TestRestartInheritsOnlyWhatWasDurable(t *testing.T) {
	_, moments := unpack(t, timelineOf(t, `
		initial: 100
		replicas: 1
		script:
		  - {at: 1s, replica: r0, spend: 1}
		  - {at: 2s, backup: r0}
		  - {at: 3s, replica: r0, spend: 2}
		  - {at: 4s, crash: r0, when: after-store, unsynced: lost, lasts: 1s}
		  - {at: 4s, replica: r0, spend: 3}
		  - {at: 6s, restore: r0}
		  - {at: 7s, wipe: r0}`).html(t, pageCapacity))
	var inherited []amount // the spend that each restart's last write was for
	for _, m := range moments {
		if m.Inherits != nil {
			inherited = append(inherited, moments[*m.Inherits].Amount)
		}
	}
	if !slices.Equal(inherited, []amount{2, 1}) {
		t.Errorf("restarts inherited the spends of %v", inherited)
	}
}

func TestWindowIsTheSamePartOfTheRun(t *testing.T) {
	timeline := timelineOf(t, busy("4s")+`
		script: [{at: 1s, crash: r1}, {at: 1s, partition: [[r2]]}, {at: 1s, cut: r3, to: r4}]`)
	page := timeline.html(t, pageCapacity)
	if !bytes.Equal(page, timeline.html(t, pageCapacity)) {
		t.Error("one run gave two pages")
	}
	_, all := unpack(t, page)
	h, part := unpack(t, timeline.within(t, "2s..3s").html(t, pageCapacity))
	all = slices.DeleteFunc(all, func(m moment) bool { return m.Time < 2*time.Second || m.Time > 3*time.Second })
	if len(part) == 0 || !slices.EqualFunc(all, part, func(a, b moment) bool { return a.Step == b.Step && slices.Equal(a.Lines, b.Lines) }) {
		t.Errorf("the window has %d moments, and the run had %d others then", len(part), len(all))
	}
	if d := h.Detail; d.Full || d.From != 2*time.Second || d.To != 3*time.Second || !d.Before.Down[1] || len(d.Before.Groups) < 2 || len(d.Before.Cuts) != 1 {
		t.Errorf("the detail is %+v", d)
	}
}

func TestDetailTakesInALateViolation(t *testing.T) {
	timeline := timelineOf(t, `
		initial: 1000
		replicas: 2
		design: reuse-identity
		duration: 10s
		workload: [{rate: 20/s, spend: 1}]
		script: [{at: 8s, wipe: r0}]`)
	for _, room := range []int{4, 30, 200} {
		h, moments := unpack(t, timeline.html(t, holding(room)))
		at := slices.IndexFunc(moments, func(m moment) bool { return m.Invariant == timeline.Violation.Invariant })
		if at < room/2 || len(moments) > room || h.Detail.FirstStep == 0 {
			t.Errorf("with room for %d, the violation is moment %d of %d, from step %d", room, at, len(moments), h.Detail.FirstStep)
		}
	}
}

func TestMillionEventsFitInFiveMegabytes(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("takes seconds")
	}
	timeline := millionEvents(t)
	var html bytes.Buffer
	note, err := timeline.Write(t.Context(), &html)
	if events := timeline.Result.Events; err != nil || events < 1_000_000 || html.Len() >= 5_000_000 || !strings.Contains(note, "--window") {
		t.Errorf("%d events gave %d bytes, the note %q and the error %v", events, html.Len(), note, err)
	}
}

// A design's own words may not compress at all.
func TestAFullPackIsUnderFiveMegabytes(t *testing.T) {
	p, noise, words := newPack(pageCapacity), rand.NewChaCha8([32]byte{}), make([]byte, 1000)
	for !p.isFull() {
		_, _ = noise.Read(words)
		p.add(words)
	}
	if size := len(p.finish()); size > 4_200_000 {
		t.Errorf("the moments take %d bytes, which leaves too little for the rest of the page", size)
	}
}

func TestSurveyKeepsToItsSlices(t *testing.T) {
	v := newSurvey(newTruth(timelineOf(t, "initial: 1000\nreplicas: 1").Scenario))
	for at := time.Duration(1); at < 1<<62; at *= 2 {
		v.observe(&sim.Event{Time: at, Kind: sim.EventAnswer, Request: node.Request{Amount: 1}, Outcome: node.Served})
	}
	first, last := v.Slices[0], v.Slices[len(v.Slices)-1]
	if n := len(v.Slices); n > maxSlices || n < maxSlices/2 || first.High != 1000 || last.Low != 1000-62 || last.Served != 1 {
		t.Errorf("%d slices, from %+v to %+v", n, first, last)
	}
}

func TestSlowSettlingDoesNotCrowdTheOverview(t *testing.T) {
	v := newSurvey(newTruth(timelineOf(t, "initial: 1\nreplicas: 1").Scenario))
	v.observe(&sim.Event{Time: 10 * time.Second, Kind: sim.EventSettle})
	v.observe(&sim.Event{Time: time.Hour, Kind: sim.EventAnswer, Outcome: node.Served})
	if v.Span != 15*time.Second || v.Slices[len(v.Slices)-1].Served != 1 || v.End != time.Hour || v.Width > 20*time.Millisecond {
		t.Errorf("slices of %s span %s of %s", v.Width, v.Span, v.End)
	}
}

func TestARunThatDoesNotRepeatIsNotDrawn(t *testing.T) {
	timeline := timelineOf(t, busy("1s"))
	timeline.Run.Seed++
	if _, err := timeline.Write(t.Context(), io.Discard); err == nil || !strings.Contains(err.Error(), "another run") {
		t.Errorf("got %v", err)
	}
}

func TestAmountsKeepEveryDigit(t *testing.T) {
	got, _ := json.Marshal([]amount{1<<53 - 1, 1<<53 + 1, -1<<53 - 1})
	if want := `[9007199254740991,"9007199254740993","-9007199254740993"]`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWindowSpellings(t *testing.T) {
	for text, want := range map[string][2]time.Duration{
		"1s..2.5s": {time.Second, 2500 * time.Millisecond}, "..1m": {0, time.Minute}, "0..1s": {0, time.Second},
		"1d2h..": {26 * time.Hour, forever}, "90s": {90 * time.Second, forever}, "1s .. 1s": {time.Second, time.Second},
	} {
		var w Window
		if err := w.Set(text); err != nil || [2]time.Duration{w.From, w.To} != want {
			t.Errorf("%q is %s to %s, %v", text, w.From, w.To, err)
		}
	}
	for text, cause := range map[string]string{"": "give times", "..": "give times", "-1s": "give times", "12..14s": "no unit", "2s..1s": "ends before", "1s-2s": "not a duration",
		"refusal:0": "give the op", "refusal": "give the op", "order:x": "give the op", "violation:flor": "one of floor",
	} {
		if err := new(Window).Set(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gave %v; want %q", text, err, cause)
		}
	}
}

func TestAPeriodLeadsToThoseThatLostMost(t *testing.T) {
	timeline := timelineOf(t, `
		initial: 10
		replicas: [a, b]
		policy: static
		period: 1m
		script: [{at: 30s, replica: a, spend: 6}, {at: 270s, replica: a, spend: 9}]`).narrowed(t, scenario.Part{Period: 3})
	want := []way{
		{"period 5", "lost 9 units", "run period 5"}, {"period 1", "lost 6 units", "run period 1"},
		{"period 2", "the one before", "run period 2"}, {"period 4", "the next", "run period 4"},
	}
	if got := timeline.heading().Ways; !slices.Equal(got, want) {
		t.Errorf("the page leads to %v", got)
	}
}
