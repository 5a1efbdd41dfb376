package lease_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs/lease"
	"github.com/escrowsim/escrowsim/internal/testutil/sharedtest"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func TestScripts(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		want   []string
	}{
		"idle leases come back, so any replica can spend all": {`
			- {at: 0s, replica: b, spend: 300}
			- {at: 5s, replica: c, deposit: 10}
			- {at: 10s, replica: b, spend: 311}
			- {at: 15s, replica: b, spend: 310}`,
			[]string{"refused leased", "served", "refused insufficient", "served"}},
		"a replica that is cut off spends its lease, and then refuses": {`
			- {at: 5s, replica: c, spend: 20}
			- {at: 5200ms, partition: [[c]]}
			- {at: 5300ms, replica: c, spend: 20}
			- {at: 5400ms, replica: c, spend: 1}
			- {at: 9s, heal: true}`,
			[]string{"served", "served", "refused unreachable"}},
		"a draw whose verdict was lost in a crash is found again": {`
			- {at: 5s, replica: c, spend: 20}
			- {at: 5030ms, crash: c, lasts: 1s}
			- {at: 15s, replica: b, spend: 300}`,
			[]string{"unknown crashed", "served"}},
		"what was handed back in an outage arrives after it": {`
			- {at: 0s, partition: [[c]]}
			- {at: 10s, heal: true}
			- {at: 20s, replica: b, spend: 300}`,
			[]string{"served"}},
		"a wiped replica strands its lease and no more": {`
			- {at: 0s, wipe: c}
			- {at: 5s, replica: c, spend: 291}
			- {at: 10s, replica: c, spend: 290}`,
			[]string{"refused insufficient", "served"}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, e := range simtest.Pass(t, lease.Design, "initial: 300\nreplicas: [a, b, c]\nscript:"+c.script).Of(sim.EventAnswer) {
				got = append(got, strings.TrimSpace(e.Outcome.String()+" "+e.Reason))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("answers %q, want %q", got, c.want)
			}
		})
	}
}

func TestALostRegionStrandsLittleAndTheOthersServeLocally(t *testing.T) {
	sc, err := scenario.Load(sharedtest.Path(t, "cases/region-lost.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	var asked, unsold, served, local int64
	for seed := range uint64(10) {
		r, err := sim.Run(t.Context(), sc, lease.Design, sim.Options{Seed: seed + 1})
		if err != nil || r.Verdict != sim.Pass {
			t.Fatalf("%v; %+v", err, r)
		}
		// Demand exceeds the stock, so an ideal counter sells all of it.
		asked, unsold = asked+r.Spends.Requested.Units, unsold+sc.Initial-r.Spends.Served.Units
		served, local = served+r.Spends.Served.Count, local+r.Spends.Local.Count
	}
	t.Logf("lost %d of %d units asked for; %d of %d served spends were local", unsold, asked, local, served)
	if 100*unsold > 5*asked || 100*local < 95*served {
		t.Error("want at most 5% lost, and at least 95% local")
	}
}
