package mirror_test

import (
	"testing"

	"github.com/escrowsim/escrowsim/internal/mirror"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
)

func TestAMirrorEndsAsTheResultDoes(t *testing.T) {
	worlds := sim.SwarmFor(replica.Design)
	for seed := range uint64(200) {
		sc := worlds(seed)
		sc.Drain = false
		m := mirror.New(sc)
		var probed, servedAgain int64
		served := map[node.Op]bool{}
		result, err := sim.Run(t.Context(), sc, replica.Design, sim.Options{Seed: seed, Observe: func(e *sim.Event) {
			m.Observe(e)
			if e.Probe && e.Kind == sim.EventRequest {
				probed += e.Request.Amount
			}
			if e.Kind == sim.EventAnswer && e.Outcome == node.Served && e.Request.Type == node.Spend && e.Order != 0 {
				if served[e.Order] {
					servedAgain += e.Request.Amount
				}
				served[e.Order] = true
			}
		}})
		if err != nil {
			t.Fatal(err)
		}
		untold := result.ChargedTwice - servedAgain // no event shows those debits
		if sc.Floor+m.Slack+probed-untold != result.Value.Final || m.Depositing != 0 || m.Out != 0 || m.Groups != nil || len(m.Cuts) > 0 {
			t.Errorf("seed %d ends at %d, and its mirror as %+v", seed, result.Value.Final, m)
		}
		for i, r := range m.Replicas {
			if r.Balance != result.Replicas[i].Avail || r.Down() {
				t.Errorf("seed %d: %+v, and in the mirror %+v with %d", seed, result.Replicas[i], r, r.Balance)
			}
		}
	}
}

func TestAReplacedIdentityKeepsItsPage(t *testing.T) {
	sc := simtest.Parse(t, "initial: 10\nreplicas: [a]\nscript: [{at: 1s, replica: a, spend: 3}, {at: 2s, wipe: a}]")
	m := mirror.New(sc)
	first := m.Replicas[0].Page
	for _, e := range simtest.Record(t, sc, replica.Design, 1).Log {
		m.Observe(&e)
	}
	if now := m.Replicas[0]; first.Balance != 7 || first.Served != 3 || m.Stranded != 7 || now.Identity != 1 || now.Balance != 0 {
		t.Errorf("the first page is %+v and the second %+v, with %d stranded", first, now.Page, m.Stranded)
	}
}
