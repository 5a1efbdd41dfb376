package sim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/internal/check"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func TestAProbeIsInNoTally(t *testing.T) {
	const world = `
		initial: 30
		replicas: 3
		script: [{at: 1s, replica: r0, spend: 12}, {at: 1s, replica: r1, spend: 99}]
		probe: `
	plain := simtest.Pass(t, replica.Design, world+"none")
	for _, probe := range []string{"early", "late"} {
		run := simtest.Pass(t, replica.Design, world+probe)
		answers := run.Of(sim.EventAnswer)
		if last := answers[len(answers)-1]; !last.Probe || last.Request.Amount != 18 || last.Outcome != node.Served {
			t.Errorf("%s: the last answer is %+v", probe, last)
		}
		if run.Spends != plain.Spends || run.Value != plain.Value || run.Latency != plain.Latency || len(run.Reasons) != len(plain.Reasons) {
			t.Errorf("%s: %+v, and without it %+v", probe, run.Result, plain.Result)
		}
	}
}

func TestAProbeThatLacksTimeIsRefused(t *testing.T) {
	_, err := sim.Run(t.Context(), simtest.Parse(t, "initial: 5\nreplicas: 5\nprobe: early"), replica.Design, sim.Options{})
	if err == nil || !strings.Contains(err.Error(), "needs a timeout of 2.58s") {
		t.Error(err)
	}
}

// A spend behind a cut makes no progress, so it waits for exactly the search's patience.
func TestTheSearchIsPatientForHalfTheBound(t *testing.T) {
	for _, graph := range []string{"line", "ring", "star"} {
		sc := simtest.Parse(t, `
			initial: 20
			replicas: 20
			network: {topology: `+graph+`}
			script: [{at: 1s, partition: [[r1]]}, {at: 1s, replica: r1, spend: 2}]`)
		half := check.ProbeTimeout(sc) / 2
		sc.Timeout = 10 * half
		run := simtest.Record(t, sc, replica.Design, 1)
		// The replica adds an eighth to each round trip.
		if waited := run.Of(sim.EventAnswer)[0].Time - time.Second; waited < half || waited > half+half/8 {
			t.Errorf("on a %s it waited for %s, and half the bound is %s", graph, waited, half)
		}
	}
}

func TestProbesCatchASearchThatFallsShort(t *testing.T) {
	for name, censor := range map[string]func(*wire.Message){
		"a replica that never asks": func(m *wire.Message) { m.Ask = wire.Ask{} },
		"a signpost that reaches only one hop": func(m *wire.Message) {
			if m.Advert.Beyond > 1 {
				m.Advert.Beyond = 0
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			design := boasting(replica.Design, node.Available, func(b *boaster, in *node.Input, out *node.Effects) {
				b.escrowNode.Step(in, out)
				for _, send := range out.Sends {
					censor(send.Message.(*wire.Message))
				}
			})
			control := boasting(replica.Design, node.Available, sound)
			draw, caught := sim.SwarmFor(design), 0
			for seed := uint64(1); caught < 3; seed++ {
				if seed > 10_000 {
					t.Fatalf("only %d probes failed", caught)
				}
				sc := draw(seed)
				isProbed := sc.Probe != scenario.NoProbe && sc.Policy.Name != "static" // which never asks by design
				if !isProbed || !simtest.Record(t, sc, design, seed).Broke(sim.Available) {
					continue
				}
				caught++
				t.Log("caught at seed", seed)
				if run := simtest.Record(t, sc, control, seed); run.Verdict != sim.Pass {
					t.Errorf("seed %d fails without the flaw too: %v", seed, run.Violations)
				}
			}
		})
	}
}

// The flaw hides the successor from the donor's accounts and its view alike.
func TestADonorKnowsAnIdentityThatItHasHeardFrom(t *testing.T) {
	const world = `
		initial: 2
		replicas: 2
		script:
		  - {at: 1s, wipe: r1}
		  - {at: 1s, replica: r1, deposit: 1}
		  - {at: 1s, replica: r1, grant: 1, to: r0}
		  - {at: 2s, replica: r0, grant: 1, to: r1}`
	forgetful := boasting(replica.Design, node.Available, func(b *boaster, in *node.Input, out *node.Effects) {
		if in.Kind != node.Received || in.From == 0 || in.Now > 3*time.Second {
			b.escrowNode.Step(in, out)
		}
	})
	simtest.Pass(t, replica.Design, world)
	if run := simtest.Record(t, simtest.Parse(t, world), forgetful, 1); !run.Broke(sim.Available) {
		t.Errorf("%s: %v", run.Verdict, run.Violations)
	}
}
