package sim

import (
	"fmt"
	"math/big"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/histogram"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// unmet describes the scenario's expectations that a finished run did not meet.
func (r *Result) unmet(expect *scenario.Expect) (unmet []string) {
	if expect.Violation != "" && !r.Broke(Invariant(expect.Violation)) {
		unmet = append(unmet, fmt.Sprintf("expected %s to break, and it held", expect.Violation))
	}
	checkShare := func(what string, part, whole int64, key string, limit *scenario.Chance) {
		if limit == nil || whole <= 0 {
			return
		}
		share := big.NewRat(part, whole)
		most := big.NewRat(int64(*limit), int64(scenario.Certain))
		if share.Cmp(most) > 0 {
			unmet = append(unmet, fmt.Sprintf("%s were %d of %d units (%s), above %s of %s", what, part, whole, formatShare(share), key, formatShare(most)))
		}
	}
	checkP99 := func(what string, waits *histogram.Histogram, key string, limit *time.Duration) {
		if limit != nil && waits.Percentile(99) > *limit {
			unmet = append(unmet, fmt.Sprintf("%s was %s, above %s of %s", what, waits.Percentile(99), key, *limit))
		}
	}
	checkShare("avoidable refusals", r.Spends.Refused.Avoidable().Units, r.Spends.Requested.Units, "max_avoidable", expect.MaxAvoidable)
	checkP99("p99 latency", &r.latencies, "max_p99", expect.MaxP99)
	checkShare("lost sales", r.Lost.Units, r.Ideal.Units, "max_lost", expect.MaxLost)
	checkP99("the p99 wait for an answer", &r.answers, "max_answer_p99", expect.MaxAnswerP99)
	return unmet
}

func formatShare(share *big.Rat) string {
	value, _ := share.Float64()
	return fmt.Sprintf("%.4g%%", 100*value)
}

// outcomes holds how the requests of the script ended, for the steps that expect something of that.
type outcomes map[*scenario.Step]node.Outcome

func (o *outcomes) note(step *scenario.Step, outcome node.Outcome) {
	if step.Expect == scenario.AnyOutcome {
		return
	}
	if *o == nil {
		*o = outcomes{}
	}
	(*o)[step] = outcome
}

// unmet describes the steps that did not end as they expect. It does not return nil.
func (o outcomes) unmet(sc *scenario.Scenario) []string {
	unmet := []string{}
	var start time.Duration
	if sc.Part.Period > 0 {
		start, _ = sc.PeriodSpan(sc.Part.Period)
	}
	for i := range sc.Script {
		step := &sc.Script[i]
		if step.Expect == scenario.AnyOutcome {
			continue
		}
		want := node.Served
		if step.Expect == scenario.Refused {
			want = node.Refused
		}
		got, ended := o[step]
		if ended && got == want {
			continue
		}
		place := fmt.Sprintf("step %d", i+1)
		if step.Source.Line > 0 {
			place = step.Source.String()
		}
		outcome := "never answered"
		if ended && got != node.Unknown {
			outcome = got.String()
		}
		unmet = append(unmet, fmt.Sprintf("%s: the request to %s at %s was %s, not %s", place, sc.Replicas[step.Replica].Name, start+step.At, outcome, want))
	}
	return unmet
}
