package terminal

import (
	"fmt"
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/live"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim"
)

// Live adds a real run beside the simulated one.
func (t *Text) Live(r *live.Result) {
	s := r.Simulated
	l := &r.Live
	t.Linef("%s  %s on %s (%s, seed %s)", t.verdict(r.Verdict), s.Title(), figures.Count(int64(len(s.Replicas)), "real server"), wording.Printable(s.Policy), fmt.Sprint(s.Seed))
	if l.Oversold > 0 {
		t.Linef("      the servers sold %s more than there were", figures.Count(l.Oversold, "unit"))
	} else {
		t.Linef("      their answers never took a counter below its floor")
	}
	if l.Stopped != "" {
		t.Linef("      the run ended early:")
		for line := range strings.SplitSeq(l.Stopped, "\n") {
			t.Linef("      %s", wording.Printable(line))
		}
	}
	if l.Busy {
		t.Linef("      the machine was too busy to keep time, so do not trust the real figures; run it again when it is quiet")
	}
	if s.Verdict != sim.Pass {
		t.Linef("      the simulated run does not pass; escrowsim run says why")
	}
	t.Linef("")
	t.beside(s, &l.Figures)
	t.Linef("\nlag        %s: how late orders and packets were sent", percentiles(l.Lag))
	if len(r.NotActedOut) > 0 {
		t.Linef("\nNot acted out:")
	}
	for _, difference := range r.NotActedOut {
		t.Linef("  %s", difference)
	}
}
