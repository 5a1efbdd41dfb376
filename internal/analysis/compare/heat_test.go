package compare

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
)

const brief = `{initial: 20, replicas: 2, duration: 1s, workload: [{rate: 10/s, spend: 1..3}]}`

func TestBatchesAddUpToOneSweepForAnyJobs(t *testing.T) {
	sc := simtest.Parse(t, brief)
	want, err := sim.Sweep(t.Context(), sim.Always(sc), replica.Design, sim.SweepOptions{First: 1, Seeds: 131})
	if err != nil {
		t.Fatal(err)
	}
	want.AnswerPool, want.Unclaimed = nil, nil
	wanted, _ := json.Marshal(want)
	for _, jobs := range []int{1, 3, 200} {
		got, _ := json.Marshal(mustRun(t, sc, 131, jobs, "static", "escrow").Rows[1].SweepResult)
		if string(got) != string(wanted) {
			t.Errorf("%d jobs gave %s\nin place of %s", jobs, got, wanted)
		}
	}
}

func TestTheFirstRowThatFailsGivesTheErrorForAnyJobs(t *testing.T) {
	sc := simtest.Parse(t, brief)
	secondFailed := make(chan struct{})
	failing := func(name string, before func()) Candidate {
		c := NewBench(sc, func(*node.Config) (func() node.Node, error) {
			before()
			return nil, fmt.Errorf("%s cannot run", name)
		}).own
		c.name = name
		return c
	}
	candidates := []Candidate{failing("first", func() { <-secondFailed }), failing("second", func() { close(secondFailed) })}
	_, err := Heat{Candidates: candidates, World: sc, Sweep: sim.SweepOptions{Seeds: 1, Jobs: 2}}.Run(t.Context())
	if err == nil || !strings.Contains(err.Error(), "first cannot run") {
		t.Errorf("got %v", err)
	}
}
