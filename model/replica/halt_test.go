package replica_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
)

func (p *process) hasHalted(why error) bool {
	return errors.Is(p.status().Halted, why) && p.Balance() == 0 && !p.serves(1<<40, 1)
}

func TestAnyFlippedBitHaltsAndLeavesTheFile(t *testing.T) {
	r, all := newRig(t, 100, 7)
	a := all[0]
	all[1].ask(node.Request{Op: 1, Type: node.Grant, Amount: 7})
	r.talk(time.Second)
	a.serves(1, 7)
	a = a.restartOn(a.disk) // so that the snapshot has entries too
	for op := range node.Op(10) {
		if !a.serves(2+op, 10) {
			t.Fatal("a spend was not served")
		}
	}
	sound := a.disk
	for bit := range 8 * len(sound) {
		damaged := slices.Clone(sound)
		damaged[bit/8] ^= 1 << (bit % 8)
		a = a.restartOn(damaged)
		if !a.hasHalted(replica.ErrDamaged) || !bytes.Equal(a.disk, damaged) {
			t.Fatalf("with bit %d flipped: %+v, and the file has %d bytes of %d", bit, a.status(), len(a.disk), len(damaged))
		}
	}
}

func TestTails(t *testing.T) {
	_, all := newRig(t, 100)
	a := all[0]
	a.serves(1, 30)
	sound := slices.Clip(a.disk)
	a = a.restartOn(append(sound, make([]byte, 512)...))
	if a.Balance() != 70 {
		t.Errorf("after zeros: %+v", a.status())
	}
	a = a.restartOn(append(sound, "garbage"...))
	if !a.hasHalted(replica.ErrDamaged) {
		t.Errorf("after garbage: %+v", a.status())
	}
	if heir := a.stop().start(1, a.disk); heir.status().Halted != nil || heir.Balance() != 0 || bytes.Equal(heir.disk, a.disk) {
		t.Errorf("a declared restore gives %+v", heir.status())
	}
}

func TestARollbackHaltsAtTheFirstExchangeAndForGood(t *testing.T) {
	spend := func(_ *rig, all []*process) { all[0].serves(1, 100) }
	for name, c := range map[string]struct {
		since func(r *rig, all []*process)
		then  func(a *process)
	}{
		"after a spend":                {since: spend},
		"that has spent as much again": {since: spend, then: func(a *process) { a.serves(2, 100) }},
		"from before a restart": {since: func(r *rig, all []*process) {
			all[0] = all[0].restartOn(all[0].disk)
			spend(r, all)
		}, then: func(a *process) { a.serves(2, 100) }},
		"from before two restarts, whose greeting seems old": {since: func(r *rig, all []*process) {
			all[0] = all[0].restartOn(all[0].disk)
			all[0] = all[0].restartOn(all[0].disk)
			spend(r, all)
		}},
		"of a grant that only the peer's disk recalls": {since: func(r *rig, all []*process) {
			all[0].ask(node.Request{Op: 1, Type: node.Grant, To: 1, Amount: 5})
			r.talk(time.Second)
			all[0].stop()
			all[1].restartOn(all[1].disk)
		}},
		"whose successor has run": {since: func(r *rig, all []*process) {
			heir := all[0].stop().start(2, nil)
			r.talk(time.Second)
			heir.stop()
		}},
	} {
		for _, neighboursOnly := range []bool{false, true} {
			config := meshOf(100, 0)
			config.NeighboursOnly = neighboursOnly
			r, all := rigOf(t, config)
			backup := all[0].disk
			c.since(r, all)
			r.talk(time.Second)
			a := all[0].restartOn(backup)
			r.flying = r.flying[len(r.flying)-1:]
			if c.then != nil {
				c.then(a)
			}
			r.talk(2 * time.Millisecond)
			if !a.hasHalted(model.ErrRolledBack) {
				t.Errorf("%s: after a round trip, %+v", name, a.status())
			}
			file := a.disk
			a = a.restartOn(file)
			if !a.hasHalted(model.ErrRolledBack) || !bytes.Equal(a.disk, file) {
				t.Errorf("%s: after a restart, %+v", name, a.status())
			}
		}
	}
}

func TestARollbackIsFoundWithoutAWallClock(t *testing.T) {
	r, all := newRig(t, 100, 0)
	r.noWall = true
	backup := all[0].disk
	a := all[0].restartOn(backup)
	a.serves(1, 100)
	r.talk(time.Second)
	a = a.restartOn(backup)
	r.talk(2 * time.Millisecond)
	if !a.hasHalted(model.ErrRolledBack) {
		t.Errorf("%+v", a.status())
	}
}

func TestOfTwoLiveTwinsOneHalts(t *testing.T) {
	for name, file := range map[string]func(*process) []byte{
		"from a copy of the file": func(a *process) []byte { return a.disk },
		"from no file":            func(*process) []byte { return nil },
	} {
		r, all := newRig(t, 100, 0)
		twins := []*process{all[0], r.start(0, file(all[0]))}
		for _, twin := range twins {
			twin.serves(1, 1)
		}
		r.talk(time.Second)
		if !twins[0].hasHalted(model.ErrRolledBack) && !twins[1].hasHalted(model.ErrRolledBack) {
			t.Errorf("%s: %+v and %+v", name, twins[0].status(), twins[1].status())
		}
	}
}

func TestAForeignFileIsRefused(t *testing.T) {
	r, all := newRig(t, 100, 100)
	renamed := meshOf(100, 100)
	renamed.Counter = "tickets"
	for name, c := range map[string]struct {
		config *node.Config
		id     node.Identity
		file   []byte
	}{
		"the other replica's":                  {r.config, 0, all[1].disk},
		"the other replica's, after a restore": {r.config, 2, all[1].disk},
		"a later identity's":                   {r.config, 0, r.start(2, nil).disk},
		"under other budgets":                  {meshOf(200, 0), 0, all[0].disk},
		"under more replicas":                  {meshOf(100, 100, 0), 0, all[0].disk},
		"another counter's":                    {renamed, 0, all[0].disk},
	} {
		if p := (&rig{t: t, config: c.config}).start(c.id, c.file); !p.hasHalted(replica.ErrForeign) || !bytes.Equal(p.disk, c.file) {
			t.Errorf("%s file: %+v", name, p.status())
		}
	}
}

func TestAnAnswerThatWaitsForTheDiskAtAHaltIsNotServed(t *testing.T) {
	r, all := newRig(t, 100, 0)
	backup := all[0].disk
	all[0].serves(1, 100)
	r.talk(time.Second)
	a := all[0].restartOn(backup)
	a.Step(&node.Input{Kind: node.Requested, Request: node.Request{Op: 2, Amount: 100}}, new(node.Effects)) // its write is not reported
	a.writes++
	r.talk(time.Second)
	if want := []node.Answer{{Op: 2, Outcome: node.Unknown, Reason: "halted"}}; !slices.Equal(a.answers, want) {
		t.Errorf("it answered %+v", a.answers)
	}
}

func TestAHaltedIdentitysBudgetIsStranded(t *testing.T) {
	for _, fault := range []string{"corrupt: a", "corrupt: a, garbage: 20", "corrupt: a, from: b", "restore: a, announced: false"} {
		run := pass(t, `
			initial: 110
			replicas: {a: 100, b: 10}
			script:
			  - {at: 1s, backup: a}
			  - {at: 2s, replica: a, spend: 60, expect: served}
			  - {at: 3s, `+fault+`}
			  - {at: 4s, restart: a}
			  - {at: 5s, replica: a, spend: 1, expect: refused}
			  - {at: 6s, replica: b, spend: 10, expect: served}`)
		if run.Stranded != 40 || run.Reasons["halted"].Count != 1 {
			t.Errorf("%s: %d is stranded; %+v", fault, run.Stranded, run.Reasons)
		}
	}
}

// The limits that docs/internals/hosting.md states.
func TestWhatNoPeerHasHeardOfCannotBeFound(t *testing.T) {
	for name, script := range map[string]string{
		"no peer heard of the spend": "{at: 1s, partition: [[a]]}, {at: 3s, restore: a, announced: false}, {at: 3s, heal: true}, {at: 9s, replica: a, spend: 100}",
		"the peer forgot it":         "{at: 3s, crash: a}, {at: 3s, restart: b}, {at: 4s, restore: a, announced: false}, {at: 9s, replica: a, spend: 100}",
		"it spends before it hears":  "{at: 3s, restore: a, announced: false}, {at: 3s, replica: a, spend: 100}",
	} {
		t.Run(name, func(t *testing.T) {
			pass(t, `
				initial: 100
				replicas: {a: 100, b: 0}
				expect: {violation: floor}
				script: [{at: 1s, backup: a}, {at: 2s, replica: a, spend: 100}, `+script+"]")
		})
	}
}
