package compare

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func mustRun(t *testing.T, sc *scenario.Scenario, seeds int64, jobs int, rows ...string) *Report {
	t.Helper()
	own, err := designs.Find(sc.Design.Name)
	if err != nil {
		t.Fatal(err)
	}
	r, err := Run(t.Context(), sc, own.Design, Options{Compare: rows, Sweep: sim.SweepOptions{First: 1, Seeds: seeds, Jobs: jobs}})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

const stormy = `
	initial: 300
	replicas: [a, b, c, d]
	duration: 10s
	network: {topology: ring, jitter: 10ms, loss: 5%, duplicate: 5%}
	drain: true
	workload:
	- {replicas: [a, b], rate: 5/s, spend: 1..9}
	- {rate: 1/2s, deposit: 1..4}
	faults:
	  partitions: {every: 2s, lasts: 100ms..1s}
	  cuts: {every: 2s, lasts: 100ms..1s}
	  crashes: {every: 2s, lasts: 100ms..1s}
	  pauses: {every: 2s, lasts: 100ms..1s}
	  wipes: {every: 8s}
	  clock_jumps: {every: 3s}
	  retries: {chance: 50%}
	  mid_transfer_crashes: {chance: 20%, lasts: 1s}
	script:
	- {at: 1s, crash: b, when: after-send, lasts: 1s}
	- {at: 2s, replica: c, spend: all}
	- {at: 3s, replica: d, spend: 7}
	- {at: 4s, partition: [[d]]}
	- {at: 5s, heal: true}`

// demandAndOutages returns all that the world did to a design under one seed.
func demandAndOutages(t *testing.T, sc *scenario.Scenario, d node.Design, seed uint64) (lines []string, spends sim.Spends) {
	run := simtest.Record(t, sc, d, seed)
	for _, e := range run.Of(sim.EventRequest, sim.EventPartition, sim.EventHeal, sim.EventCut, sim.EventMend,
		sim.EventCrash, sim.EventRestart, sim.EventPause, sim.EventResume, sim.EventJump) {
		lines = append(lines, fmt.Sprint(e.Time, e.Kind, e.Replica, e.Peer, e.Request.Type, e.Request.Amount, e.Groups, e.Reason, e.By))
	}
	return lines, run.Spends
}

func TestEveryRowMeetsTheSameRequestsAndOutages(t *testing.T) {
	sc := simtest.Parse(t, stormy)
	r := mustRun(t, sc, 1, 0, append(DefaultRows(), "reservation", "naive-lww")...)
	var first, firstUnlevelled []string
	differUnlevelled := false
	for i, row := range r.Rows {
		c := row.candidate
		met, spends := demandAndOutages(t, c.Enter(r.World()), c.run, r.FirstSeed)
		unlevelled, _ := demandAndOutages(t, c.Enter(sc), c.run, r.FirstSeed)
		if i == 0 {
			first, firstUnlevelled = met, unlevelled
		}
		if spends != row.Spends {
			t.Errorf("%s: the run that was watched is not the report's", row.Name)
		}
		if len(met) < 100 || !slices.Equal(met, first) {
			t.Errorf("%s met %d requests and outages, which are not the %d of %s", row.Name, len(met), len(first), r.Rows[0].Name)
		}
		differUnlevelled = differUnlevelled || !slices.Equal(unlevelled, firstUnlevelled)
	}
	if !differUnlevelled {
		t.Error("the scenario would have been fair with nothing left out")
	}
	for _, word := range []string{"mid_transfer_crashes", "drain", "2 of 5 steps"} {
		if !strings.Contains(strings.Join(r.Assumptions, " "), word) {
			t.Errorf("the assumptions do not mention %s: %q", word, r.Assumptions)
		}
	}
}

func TestARowIsTheSumOfItsSeedsWhateverTheJobs(t *testing.T) {
	sc := simtest.Parse(t, stormy)
	r := mustRun(t, sc, 6, 1, "escrow")
	one, _ := json.Marshal(r)
	if several, _ := json.Marshal(mustRun(t, sc, 6, 3, "escrow")); !bytes.Equal(one, several) {
		t.Errorf("one job gave %s\nthree gave %s", one, several)
	}
	row := r.Rows[0]
	var messages, stranded int64
	var slowest float64
	for seed := range uint64(6) {
		run := simtest.Record(t, r.World(), row.candidate.run, seed+1)
		messages, stranded, slowest = messages+run.Messages, stranded+run.Stranded, max(slowest, run.Latency.Max)
	}
	if row.Messages != messages || row.Stranded != stranded || stranded == 0 || row.Latency.Max != slowest {
		t.Errorf("got %+v, want %d messages, %d stranded and at most %v ms", row, messages, stranded, slowest)
	}
	s := row.Shares
	if sum := s.Served.Share + s.SoldOut.Share + s.Partition.Share + s.Late.Share + s.Down.Share + s.Unanswered.Share; sum < 0.999999 || sum > 1.000001 {
		t.Errorf("the shares add up to %v", sum)
	}
}

func TestExpectationsApplyToTheOwnRowOrElseToAll(t *testing.T) {
	sc := simtest.Parse(t, `
		initial: 100
		replicas: [a, b]
		script: [{at: 1s, replica: b, spend: 60}]
		expect: {max_avoidable: 0%, max_p99: 1s}`)
	for rows, want := range map[string]string{
		"":                        "pass: escrow/on-demand",
		"static,escrow":           "pass: escrow",
		"static,leader":           "fail: escrow/static leader",
		"leader,optimistic":       "pass: leader optimistic",
		"on-demand,leader,static": "pass: escrow/on-demand",
	} {
		r := mustRun(t, sc, 2, 1, strings.FieldsFunc(rows, func(r rune) bool { return r == ',' })...)
		got := string(r.Verdict) + ":"
		for _, row := range r.Rows {
			if row.Checked {
				got += " " + row.Name
			}
		}
		if got != want {
			t.Errorf("rows %q gave %q, want %q", rows, got, want)
		}
	}
}
