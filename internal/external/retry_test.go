package external

import (
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
)

// The manual promises this, with clients that try again and without.
func TestAnOpComesAtMostOnceBetweenTwoStarts(t *testing.T) {
	entry, err := designs.Find("escrow")
	if err != nil {
		t.Fatal(err)
	}
	for _, clients := range []string{"", "clients: {retries: 3, backoff: 10ms..300ms, failover: nearest}"} {
		seen, retries := map[int]map[node.Op]bool{}, 0
		for _, e := range simtest.Record(t, simtest.Parse(t, `
			initial: 1000
			replicas: 3
			duration: 20s
			disk: {sync: 50ms}
			workload: [{rate: 20/s, spend: 1..2}]
			faults:
			  crashes: {every: 500ms, lasts: 10ms..200ms}
			  pauses: {every: 3s, lasts: 1s..3s}
			  retries: {chance: 90%, after: 0s..200ms}
			`+clients), entry.Design, 1).Log {
			switch e.Kind {
			case sim.EventStart, sim.EventRestart:
				seen[e.Replica] = map[node.Op]bool{}
			case sim.EventRequest, sim.EventRetry:
				if seen[e.Replica][e.Request.Op] {
					t.Errorf("op %d came again at step %d", e.Request.Op, e.Step)
				}
				if seen[e.Replica][e.Request.Op] = true; e.Kind == sim.EventRetry {
					retries++
				}
			}
		}
		if retries == 0 {
			t.Errorf("nothing was retried with %q", clients)
		}
	}
}
