package html

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/output/story"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// hostile is a name that would end a script and begin an element, if it were read as markup.
const hostile = "</script><b>x"

// busy returns a scenario in which budget moves all the time, under faults.
func busy(duration string) string {
	return `
		initial: 4_000_000
		replicas: {r0: 0, r1: 1_000_000, r2: 1_000_000, r3: 1_000_000, r4: 1_000_000}
		network: {latency: 40ms, jitter: 5ms, loss: 1%}
		workload:
		  - {replicas: [r0], rate: 30/s, spend: 1..4}
		  - {rate: 6/s, spend: 1..4}
		faults:
		  partitions: {every: 60s, lasts: 5s..20s}
		  crashes: {every: 90s, lasts: 1s..10s}
		duration: ` + duration
}

func millionEvents(t testing.TB) *Timeline {
	t.Helper()
	return timelineOfRun(t, simtest.Parse(t, busy("6h")), sim.Options{Seed: 1, MaxEvents: 1_000_000})
}

// timelineOf runs a scenario under seed 1, with the design that it names.
func timelineOf(t testing.TB, text string) *Timeline {
	t.Helper()
	return timelineOfRun(t, simtest.Parse(t, text), sim.Options{Seed: 1})
}

func timelineOfRun(t testing.TB, sc *scenario.Scenario, run sim.Options) *Timeline {
	t.Helper()
	entry, err := designs.Find(sc.Design.Name)
	if err != nil {
		t.Fatal(err)
	}
	result, err := sim.Run(t.Context(), sc, entry.Design, run)
	if err != nil {
		t.Fatal(err)
	}
	return &Timeline{Scenario: sc, Design: entry.Design, Run: run, Result: result, Violation: story.Choose(result, ""), Command: "escrowsim run test.yaml"}
}

func (t *Timeline) within(tb testing.TB, window string) *Timeline {
	tb.Helper()
	if err := t.Window.Set(window); err != nil {
		tb.Fatal(err)
	}
	return t
}

func (t *Timeline) html(tb testing.TB, c capacity) []byte {
	tb.Helper()
	var html bytes.Buffer
	if _, err := t.write(tb.Context(), &html, c); err != nil {
		tb.Fatal(err)
	}
	return html.Bytes()
}

// holding returns the capacity of a page with room for only so many moments.
func holding(moments int) capacity {
	return capacity{pageCapacity.packed, pageCapacity.plain, moments}
}

// unpack reads a page's data back.
func unpack(t testing.TB, html []byte) (heading, []moment) {
	t.Helper()
	var headings []heading
	var moments []moment
	for id, into := range map[string]any{"heading": &headings, "moments": &moments} {
		letters := regexp.MustCompile(`id="` + id + `" value="([^"]*)"`).FindSubmatch(html)[1]
		zip, err := gzip.NewReader(base64.NewDecoder(base64.RawURLEncoding, bytes.NewReader(letters)))
		if err == nil {
			err = json.NewDecoder(zip).Decode(into)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return headings[0], moments
}

func (a *amount) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(bytes.Trim(data, `"`), (*int64)(a))
}
