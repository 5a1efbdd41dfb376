package trace_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/output/trace"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/sim"
)

const awkwardName = `São "Paulo" \ <1>`

const everyKind = `
	initial: 20
	replicas: [a, 'São "Paulo" \ <1>', c]
	design: reuse-identity
	script:
	  - {at: 0s, duplicate: transfer, from: c, to: a}
	  - {at: 0s, replica: c, grant: 2, to: a}
	  - {at: 1s, partition: [[a]]}
	  - {at: 1s, replica: a, spend: 15}
	  - {at: 4s, cut: c, to: a}
	  - {at: 5s, heal: true}
	  - {at: 6s, pause: c}
	  - {at: 7s, resume: c}
	  - {at: 7s, backup: c}
	  - {at: 7s, replica: c, clock_jump: -5s}
	  - {at: 7s, replica: c, clock_drift: 1%}
	  - {at: 8s, replica: a, deposit: 3}
	  - {at: 8s, replica: a, grant: 1, to: c}
	  - {at: 8s, restart: a}
	  - {at: 9s, retry: a}
	  - {at: 10s, wipe: c}
	  - {at: 11s, lose: c}`

// claimedKinds has the kinds that only a design with claims gives.
const claimedKinds = `
	initial: 20
	replicas: [a, b]
	probe: late
	script: [{at: 1s, corrupt: a}]`

// leaderKinds has a leader that is cut off, and later hears of its successor.
const leaderKinds = `
	initial: 20
	replicas: [a, b, c]
	design: raft
	script:
	  - {at: 1s, partition: [[a]]}
	  - {at: 2s, replica: b, spend: 1}
	  - {at: 9s, heal: true}
	  - {at: 10s, replica: a, spend: 1}`

type line map[string]any

func traceOf(t *testing.T, world string) (lines []line) {
	t.Helper()
	sc := simtest.Parse(t, world)
	entry, err := designs.Find(sc.Design.Name)
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	w := trace.NewWriter(&file, sc)
	if _, err := sim.Run(t.Context(), sc, entry.Design, sim.Options{Observe: w.Observe}); errors.Join(err, w.Flush()) != nil {
		t.Fatal(err)
	}
	for text := range bytes.Lines(file.Bytes()) {
		var l line
		if err := json.Unmarshal(text, &l); err != nil {
			t.Fatalf("%v: %s", err, text)
		}
		lines = append(lines, l)
	}
	return lines
}

// documentedFields reads the table of kinds, whose second column begins with the fields.
func documentedFields(t *testing.T) map[string][]string {
	t.Helper()
	doc, err := os.ReadFile(filepath.Join("..", "..", "..", "docs", "output.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(doc), "| Kind | Fields |")
	fields, word := map[string][]string{}, regexp.MustCompile("`(\\w+)`")
	for row := range strings.Lines(table) {
		if cells := strings.Split(row, "|"); len(cells) > 3 {
			for _, kind := range word.FindAllStringSubmatch(cells[1], -1) {
				fields[kind[1]] = []string{"kind", "step", "time_ns"}
				for _, field := range word.FindAllStringSubmatch(cells[2], -1) {
					fields[kind[1]] = append(fields[kind[1]], field[1])
				}
				slices.Sort(fields[kind[1]])
			}
		}
	}
	return fields
}

func TestKindsAndFieldsAreThoseDocumented(t *testing.T) {
	written := map[string][]string{}
	for _, l := range slices.Concat(traceOf(t, everyKind), traceOf(t, claimedKinds), traceOf(t, leaderKinds)) {
		kind := l["kind"].(string)
		written[kind] = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(written[kind], maps.Keys(l)))))
	}
	if documented := documentedFields(t); !maps.EqualFunc(written, documented, slices.Equal) {
		t.Errorf("written:\n%v\ndocumented:\n%v", written, documented)
	}
}

func TestValues(t *testing.T) {
	var got []string
	for _, l := range traceOf(t, everyKind) {
		delete(l, "step")
		text, _ := json.Marshal(l)
		got = append(got, string(text))
	}
	name, _ := json.Marshal(awkwardName)
	for _, want := range []string{
		`{"kind":"start","replica":` + string(name) + `,"time_ns":0,"version":1}`,
		`{"amount":2,"kind":"grant_request","op":1,"replica":"c","time_ns":0,"to":"a","type":"grant"}`,
		`{"groups":[["a"],[` + string(name) + `,"c"]],"kind":"partition","time_ns":1000000000}`,
		`{"amount":15,"kind":"request","op":2,"replica":"a","time_ns":1000000000,"type":"spend"}`,
		`{"groups":[["a",` + string(name) + `,"c"]],"kind":"heal","time_ns":5000000000}`,
		`{"from":"c","kind":"mend","time_ns":5000000000,"to":"a"}`,
		`{"by_ns":-5000000000,"kind":"clock_jump","replica":"c","time_ns":7000000000}`,
		`{"kind":"clock_drift","parts_per_billion":10000000,"replica":"c","time_ns":7000000000}`,
		`{"amount":3,"kind":"answer","op":3,"outcome":"unknown","reason":"crashed","replica":"a","time_ns":8000000000,"type":"deposit"}`,
		`{"disk":"wiped","identity":"c#2","kind":"restart","replica":"c","time_ns":10000000000}`,
	} {
		if !slices.Contains(got, want) {
			t.Errorf("no line %s", want)
		}
	}
}

func TestAReleaseNamesItsHold(t *testing.T) {
	holds, released := map[any]line{}, 0
	for _, l := range traceOf(t, `
		initial: 50
		replicas: [a, b]
		duration: 20s
		clients: {retries: 2, failover: nearest}
		workload: [{rate: 2/s, spend: 1..3, hold: {lasts: 1s..3s, released: 70%}}]
		script: [{at: 5s, crash: a, lasts: 4s}]`) {
		switch {
		case l["outcome"] == "served" && l["gives_back"] != nil:
			holds[l["op"]] = l
		case l["release"] == true && l["kind"] == "request" && l["attempt"] == 1.0:
			hold := holds[l["hold"]]
			if hold == nil || l["amount"] != hold["gives_back"] || l["time_ns"] != hold["time_ns"].(float64)+hold["after_ns"].(float64) {
				t.Fatalf("%v is not the release of %v", l, hold)
			}
			released++
		}
	}
	if released == 0 || released != len(holds) {
		t.Errorf("%d releases of %d holds", released, len(holds))
	}
}

// A period's script ends one outage by ending all and restating the rest.
func TestAPeriodHasOnlyTheChangesThatHappened(t *testing.T) {
	var got []string
	for _, l := range traceOf(t, `
		initial: 9
		replicas: [a, b, c]
		period: 1m
		duration: 3m
		workload: [{rate: 1/m, spend: 1}]
		script:
		  - {at: 30s, partition: [[a]]}
		  - {at: 70s, cut: b, to: c}
		  - {at: 80s, partition: [[b]]}
		  - {at: 170s, heal: true}`) {
		if l["period"] == 2.0 && (l["groups"] != nil || l["kind"] == "cut" || l["kind"] == "mend") {
			got = append(got, fmt.Sprint(l["kind"], " ", l["lifted"] == true))
		}
	}
	if want := []string{"partition false", "cut false", "partition false", "heal true", "mend true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space") }

func TestFlushReportsAFailedWrite(t *testing.T) {
	w := trace.NewWriter(fullDisk{}, simtest.Parse(t, everyKind))
	for range 10_000 {
		w.Observe(&sim.Event{Kind: sim.EventTimer})
	}
	if w.Flush() == nil {
		t.Error("no error")
	}
}
