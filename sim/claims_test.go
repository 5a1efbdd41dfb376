package sim_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
	"github.com/escrowsim/escrowsim/sim/shrink"
)

type escrowNode interface {
	node.Node
	node.Accountant
	node.Viewer
}

// boaster is an escrow replica with a flaw, which claims what it is told to.
type boaster struct {
	escrowNode
	claims node.Claims
	flaw   func(b *boaster, in *node.Input, out *node.Effects)
	halted error
}

func (b *boaster) Claims() node.Claims                    { return b.claims }
func (b *boaster) Halted() error                          { return b.halted }
func (b *boaster) Step(in *node.Input, out *node.Effects) { b.flaw(b, in, out) }

func boasting(inner node.Design, claims node.Claims, flaw func(*boaster, *node.Input, *node.Effects)) node.Design {
	return func(config *node.Config) (func() node.Node, error) {
		newNode, err := inner(config)
		return func() node.Node { return &boaster{escrowNode: newNode().(escrowNode), claims: claims, flaw: flaw} }, err
	}
}

func refusesAll(b *boaster, in *node.Input, out *node.Effects) {
	if in.Kind == node.Requested {
		out.Answers = append(out.Answers, node.Answer{Op: in.Request.Op, Outcome: node.Refused})
		return
	}
	b.escrowNode.Step(in, out)
}

func ticksForEver(b *boaster, in *node.Input, out *node.Effects) {
	const tick = 1<<63 + 1
	if b.escrowNode.Step(in, out); in.Kind == node.Start || in.Kind == node.TimerFired && in.Timer == tick {
		out.Timers = append(out.Timers, node.Timer{ID: tick, After: 20 * time.Minute})
	}
}

// startsAfreshOnDamage takes a file that it cannot read for an empty one.
func startsAfreshOnDamage(b *boaster, in *node.Input, out *node.Effects) {
	if b.escrowNode.Step(in, out); in.Kind == node.Start && b.escrowNode.(node.Halter).Halted() != nil {
		afresh := *in
		afresh.Disk = nil
		b.escrowNode.Step(&afresh, out)
	}
}

func sound(b *boaster, in *node.Input, out *node.Effects) { b.escrowNode.Step(in, out) }

// Each flaw passes until its design claims otherwise. It then shrinks to a scenario that escrow passes.
func TestAClaimIsTestedOnlyIfItIsMade(t *testing.T) {
	blind, _ := designs.Find("reuse-identity") // which never halts on an old disk
	withoutNewIdentities := func(sc *scenario.Scenario) {
		sc.Faults.RestoreEvery, sc.Faults.WipeEvery = 0, 0
		sc.Faults.Ambushes = scenario.Ambushes{}
		sc.Script = slices.DeleteFunc(sc.Script, func(step scenario.Step) bool { return step.Action == scenario.Wipe })
	}
	for _, c := range []struct {
		claim  node.Claims
		inner  node.Design
		flaw   func(*boaster, *node.Input, *node.Effects)
		breaks sim.Invariant
	}{
		{node.Available, replica.Design, refusesAll, sim.Available},
		{node.Quiet, replica.Design, ticksForEver, sim.Quiet},
		{node.DetectsDamage, replica.Design, startsAfreshOnDamage, sim.Rights},
		{node.DetectsRollback, blind.Design, sound, sim.Rights},
	} {
		t.Run(c.claim.Names()[0], func(t *testing.T) {
			run := func(design node.Design) (sim.Worlds, *sim.SweepResult) {
				draw := sim.SwarmFor(design)
				worlds := func(seed uint64) *scenario.Scenario {
					sc := draw(seed)
					withoutNewIdentities(sc)
					return sc
				}
				return worlds, sweep(t, worlds, design, sim.SweepOptions{First: 1, Seeds: 300, MaxEvents: sim.SwarmMaxEvents})
			}
			if _, result := run(boasting(c.inner, 0, c.flaw)); result.Verdict != sim.Pass || len(result.Unclaimed) != 4 {
				t.Fatalf("with no claim: %v, and %v unclaimed", result.FirstFailures(), result.Unclaimed)
			}
			design := boasting(c.inner, c.claim, c.flaw)
			worlds, result := run(design)
			i := slices.IndexFunc(result.Failures, func(f sim.Failure) bool { return f.Invariant == c.breaks })
			if i < 0 || slices.Contains(result.Unclaimed, c.claim.Names()[0]) {
				t.Fatalf("with the claim: %v, and %v unclaimed", result.FirstFailures(), result.Unclaimed)
			}
			seed := result.Failures[i].Seed
			shrunk, err := shrink.Shrink(t.Context(), worlds(seed), design, shrink.Options{Seed: seed, Invariant: c.breaks})
			if err != nil {
				t.Fatal(err)
			}
			file, _ := shrunk.File()
			sc := simtest.Parse(t, string(file))
			if len(sc.Script) > 4 || !simtest.Record(t, sc, design, 99).Broke(c.breaks) || simtest.Record(t, sc, replica.Design, 99).Verdict != sim.Pass {
				t.Errorf("it shrank to\n%s", file)
			}
		})
	}
}

func TestARollbackThatIsNeverAnsweredFails(t *testing.T) {
	mute := boasting(replica.Design, 0, func(b *boaster, in *node.Input, out *node.Effects) {
		if b.escrowNode.Step(in, out); in.Now > 3*time.Second {
			out.Sends = nil
		}
	})
	sc := simtest.Parse(t, `
		initial: 10
		replicas: 2
		script: [{at: 1s, backup: r0}, {at: 2s, replica: r0, spend: 1}, {at: 3s, restore: r0, announced: false}]`)
	if run := simtest.Record(t, sc, mute, 1); !run.Broke(sim.Rights) {
		t.Errorf("%s: %v", run.Verdict, run.Violations)
	}
}

func TestARollbackIsStillExcusedWhenDamageIsUndone(t *testing.T) {
	sc := simtest.Parse(t, `
		initial: 1
		replicas: [a, b]
		script:
		  - {at: 1s, backup: a}
		  - {at: 1s, replica: a, spend: 1}
		  - {at: 2s, restore: a, announced: false, witnessed: true}
		  - {at: 2s, corrupt: a, bit: 1}
		  - {at: 2s, corrupt: a, bit: 1}`)
	if run := simtest.Record(t, sc, replica.Design, 1); run.Verdict != sim.Pass || len(run.Of(sim.EventHalt)) != 2 {
		t.Errorf("%s after %d halts: %v", run.Verdict, len(run.Of(sim.EventHalt)), run.Violations)
	}
}

func TestAHaltNeedsACause(t *testing.T) {
	design := boasting(replica.Design, 0, func(b *boaster, in *node.Input, out *node.Effects) {
		if b.escrowNode.Step(in, out); len(in.Disk) > 0 {
			b.halted = errors.New("nerves")
		}
	})
	for fault, excused := range map[string]bool{"restart: a": false, "corrupt: a, zeros: 9": false, "corrupt: a, garbage: 9": true} {
		if run := simtest.Record(t, simtest.Parse(t, "initial: 0\nreplicas: [a]\nscript: [{at: 1s, "+fault+"}]"), design, 1); run.Broke(sim.Contract) == excused {
			t.Errorf("a halt after %q gives %v", fault, run.Violations)
		}
	}
}

func TestAPolicyThatNeverWaitsOrSaysNothingClaimsLess(t *testing.T) {
	for want, design := range map[node.Claims]node.Design{
		0:          replica.WithPolicy(replica.Policy{Wait: true}),
		node.Quiet: replica.WithPolicy(replica.Policy{Claims: node.Available | node.Quiet}),
	} {
		result := sweep(t, sim.SwarmFor(design), design, sim.SweepOptions{Seeds: 20})
		if result.Verdict != sim.Pass || !slices.Equal(result.Unclaimed, (node.AllClaims&^want).Names()) {
			t.Errorf("%s, with %v unclaimed", result.Verdict, result.Unclaimed)
		}
	}
}

// lossyCodec changes a number near the end of a message.
type lossyCodec struct {
	escrowNode
	node.Codec
}

func (l lossyCodec) DecodeMessage(data []byte) (any, error) {
	data[len(data)-2] ^= 2
	return l.Codec.DecodeMessage(data)
}

func TestAnEncodingThatChangesAMessageBreaksTheContract(t *testing.T) {
	design := func(config *node.Config) (func() node.Node, error) {
		newNode, err := replica.Design(config)
		return func() node.Node { n := newNode(); return lossyCodec{n.(escrowNode), n.(node.Codec)} }, err
	}
	const world = "initial: 2\nreplicas: 2\nscript: [{at: 1s, replica: r0, spend: 2}]\nnetwork: {encode: "
	plain, encoded := simtest.Pass(t, design, world+"false}"), simtest.Pass(t, replica.Design, world+"true}")
	if run := simtest.Record(t, simtest.Parse(t, world+"true}"), design, 1); !run.Broke(sim.Contract) || plain.Digest != encoded.Digest {
		t.Errorf("%v; the digests of sound runs are %s and %s", run.Violations, plain.Digest, encoded.Digest)
	}
}

func TestEscrowPassesTheSwarmAndReachesEverySituation(t *testing.T) {
	escrow, _ := designs.Find("escrow")
	draw := sim.SwarmFor(escrow.Design)
	result := sweep(t, func(seed uint64) *scenario.Scenario { return escrow.Enter(draw(seed), seed) }, escrow.Design, sim.SweepOptions{First: 1, Seeds: 2000})
	if result.Verdict != sim.Pass || len(result.Unreached)+len(result.Unclaimed) > 0 {
		t.Errorf("%s: %v; never reached %v; unclaimed %v", result.Verdict, result.FirstFailures(), result.Unreached, result.Unclaimed)
	}
}
