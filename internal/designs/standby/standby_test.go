package standby_test

import (
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs/standby"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/sim"
)

func TestWhatATakeoverOversells(t *testing.T) {
	for name, c := range map[string]struct {
		script   string
		oversold int64
	}{
		"nothing, if the copy had arrived, also when the two trade places again": {`
			- {at: 1s, replica: a, spend: 60, expect: served}
			- {at: 2s, crash: a}
			- {at: 3s, replica: c, spend: 41, expect: refused}
			- {at: 4s, replica: c, spend: 30, expect: served}
			- {at: 5s, restart: a}
			- {at: 6s, crash: b}
			- {at: 7s, replica: c, spend: 11, expect: refused}
			- {at: 8s, replica: c, spend: 10, expect: served}`, 0},
		"nothing, if a wiped standby has been filled again": {`
			- {at: 1s, wipe: b}
			- {at: 2s, replica: a, spend: 60, expect: served}
			- {at: 3s, crash: a}
			- {at: 4s, replica: c, spend: 41, expect: refused}
			- {at: 5s, replica: c, spend: 40, expect: served}`, 0},
		"the spend whose copy was lost": {`
			- {at: 1s, drop: any, from: a, to: b}
			- {at: 1s, replica: a, spend: 60, expect: served}
			- {at: 1010ms, crash: a}
			- {at: 3s, replica: c, spend: 100, expect: served}`, 60},
		"all that a leader sells while it is cut off": {`
			- {at: 1s, partition: [[a]]}
			- {at: 2s, replica: c, spend: 100, expect: served}
			- {at: 3s, replica: a, spend: 70, expect: served}`, 70},
	} {
		t.Run(name, func(t *testing.T) {
			run := simtest.Record(t, simtest.Parse(t, "initial: 100\nreplicas: [a, b, c]\nscript:"+c.script), standby.Design, 1)
			if run.Oversold != c.oversold || len(run.Unmet) > 0 || run.Broke(sim.Quiet) {
				t.Errorf("oversold %d, want %d; %v %v", run.Oversold, c.oversold, run.Unmet, run.Violations)
			}
		})
	}
}
