package sim

import (
	"fmt"
	"math/big"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// unmet describes the scenario's expectations that a finished run did not meet.
func (r *Result) unmet(expect *scenario.Expect) (unmet []string) {
	if expect.Violation != "" && !r.Broke(Invariant(expect.Violation)) {
		unmet = append(unmet, fmt.Sprintf("expected %s to break, and it held", expect.Violation))
	}
	if limit := expect.MaxAvoidable; limit != nil && r.Spends.Requested.Units > 0 {
		avoidable, requested := r.Spends.Refused.Avoidable().Units, r.Spends.Requested.Units
		share, most := big.NewRat(avoidable, requested), big.NewRat(int64(*limit), int64(scenario.Certain))
		if share.Cmp(most) > 0 {
			unmet = append(unmet, fmt.Sprintf("avoidable refusals were %d of %d units (%s), above max_avoidable of %s",
				avoidable, requested, formatShare(share), formatShare(most)))
		}
	}
	if limit, p99 := expect.MaxP99, r.latencies.percentile(99); limit != nil && p99 > *limit {
		unmet = append(unmet, fmt.Sprintf("p99 latency was %s, above max_p99 of %s", p99, *limit))
	}
	if limit := expect.MaxLost; limit != nil && r.Ordered.Units > 0 {
		share, most := big.NewRat(r.Lost.Units, r.Ordered.Units), big.NewRat(int64(*limit), int64(scenario.Certain))
		if share.Cmp(most) > 0 {
			unmet = append(unmet, fmt.Sprintf("lost sales were %d of %d units (%s), above max_lost of %s",
				r.Lost.Units, r.Ordered.Units, formatShare(share), formatShare(most)))
		}
	}
	if limit, p99 := expect.MaxAnswerP99, r.answers.percentile(99); limit != nil && p99 > *limit {
		unmet = append(unmet, fmt.Sprintf("the p99 wait for an answer was %s, above max_answer_p99 of %s", p99, *limit))
	}
	return unmet
}

func formatShare(share *big.Rat) string {
	value, _ := share.Float64()
	return fmt.Sprintf("%.4g%%", 100*value)
}

func (w *world) unmetInScript() []string {
	unmet, start := []string{}, time.Duration(max(w.sc.Part.Period-1, 0))*w.sc.Period
	for i := range w.sc.Script {
		step := &w.sc.Script[i]
		if step.Expect == scenario.AnyOutcome {
			continue
		}
		want := node.Served
		if step.Expect == scenario.Refused {
			want = node.Refused
		}
		got, ended := w.script.outcomes[step]
		if ended && got == want {
			continue
		}
		place, outcome := fmt.Sprintf("step %d", i+1), "never answered"
		if step.Source.Line > 0 {
			place = step.Source.String()
		}
		if ended && got != node.Unknown {
			outcome = got.String()
		}
		unmet = append(unmet, fmt.Sprintf("%s: the request to %s at %s was %s, not %s", place, w.name(step.Replica), start+step.At, outcome, want))
	}
	return unmet
}
