package replica_test

import (
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
)

// grantOf returns the message with which replica 1 of a cluster gives replica 0 an amount.
func grantOf(t *testing.T, config *node.Config, amount int64) []byte {
	r, all := rigOf(t, config)
	all[1].ask(node.Request{Op: 1, Type: node.Deposit, Amount: amount})
	all[1].ask(node.Request{Op: 2, Type: node.Grant, To: 0, Amount: amount})
	return r.overhear(1)
}

func TestAnotherCountersMessageIsDroppedAndCounted(t *testing.T) {
	renamed := meshOf(5, 0)
	renamed.Counter = "tickets"
	for name, c := range map[string]struct {
		config  *node.Config
		balance int64
		dropped int64
	}{
		"its own":       {meshOf(5, 0), 1000, 0},
		"other budgets": {meshOf(0, 5), 5, 1},
		"more replicas": {meshOf(5, 0, 0), 5, 1},
		"another name":  {renamed, 5, 1},
	} {
		_, all := newRig(t, 5, 0)
		all[0].hear(1, grantOf(t, c.config, 995))
		if all[0].Balance() != c.balance || all[0].status().Dropped != c.dropped {
			t.Errorf("%s: %+v", name, all[0].status())
		}
	}
}

func TestReplicasWithDifferentBudgetsDoNotTrade(t *testing.T) {
	r, all := newRig(t, 100, 0)
	all[1].stop()
	r.config = meshOf(0, 100)
	b := r.start(1, nil)
	b.ask(node.Request{Op: 1, Type: node.Grant, To: 0, Amount: 100})
	all[0].ask(node.Request{Op: 1, Amount: 200})
	r.talk(2 * time.Second)
	if all[0].answers[0].Outcome != node.Refused || all[0].status().Dropped == 0 || b.status().Dropped == 0 {
		t.Errorf("%+v; %+v and %+v", all[0].answers, all[0].status(), b.status())
	}
}

func TestAMessageOnTheWrongLinkIsDroppedAndTheLinkLives(t *testing.T) {
	r, all := newRig(t, 0, 100, 0)
	a := all[0]
	all[2].restartOn(all[2].disk)
	a.hear(1, r.flying[0].data) // from c
	a.hear(2, r.flying[1].data) // for b
	a.step(node.Input{Kind: node.Received, From: 7})
	a.ask(node.Request{Op: 1, Amount: 100})
	r.talk(time.Second)
	if a.answers[0].Outcome != node.Served || a.status().Dropped != 3 {
		t.Errorf("%+v; %+v", a.answers, a.status())
	}
}

// The work is counted in allocations and in the length of a view, which grew with the number.
func TestAHighIdentityCostsNoMoreThanALowOne(t *testing.T) {
	cost := func(id node.Identity) (allocations float64, view int) {
		allocations = testing.AllocsPerRun(1, func() {
			r, all := newRig(t, 10, 10, 10)
			heir := all[0].stop().start(id, nil)
			heir.ask(node.Request{Op: 1, Amount: 20})
			r.talk(time.Second)
			heir = heir.restartOn(heir.disk)
			if len(heir.disk) == 0 || all[1].Balance()+all[2].Balance() != 0 {
				t.Errorf("identity %d was not served", id)
			}
			view = len(all[1].Node.(node.Viewer).AppendView(nil))
		})
		return allocations, view
	}
	lowAllocations, lowView := cost(3)
	for _, id := range []node.Identity{80_001, 1<<30 - 1} {
		if allocations, view := cost(id); allocations > 1.2*lowAllocations || view != lowView {
			t.Errorf("identity %d takes %v allocations and a view of %d; a low one takes %v and %d", id, allocations, view, lowAllocations, lowView)
		}
	}
}

func TestNothingIsGrantedToAnIdentityKnownToBeDead(t *testing.T) {
	for name, script := range map[string]string{
		"from a third replica": "{at: 0s, cut: b, to: a}, {at: 1s, wipe: b}, {at: 2s, replica: a, spend: 999}, {at: 5s, replica: a, grant: 10, to: b}",
		"from its own disk":    "{at: 1s, wipe: b}, {at: 2s, replica: a, grant: 1, to: b}, {at: 5s, restart: a}, {at: 5s, replica: a, grant: 10, to: b}",
	} {
		if run := pass(t, "initial: 100\nreplicas: {a: 100, b: 0, c: 0}\nscript: ["+script+"]"); run.Stranded != 0 || run.Replicas[1].Avail < 10 {
			t.Errorf("having heard %s: %d is stranded; %+v", name, run.Stranded, run.Replicas)
		}
	}
}

// Replicas trust each other's totals, so any may be merged. But no message may make one
// panic, or write a file that it cannot start from.
func FuzzStep(f *testing.F) {
	for _, neighboursOnly := range []bool{false, true} {
		r, all := rigOf(f, fuzzed(neighboursOnly))
		all[1].restartOn(all[1].disk).ask(node.Request{Op: 1, Amount: 70})
		for range 5 {
			for _, l := range r.flying {
				f.Add(l.data, l.data, neighboursOnly)
			}
			r.talk(time.Millisecond)
		}
	}
	f.Fuzz(func(t *testing.T, first, second []byte, neighboursOnly bool) {
		r, all := rigOf(t, fuzzed(neighboursOnly))
		a := all[0]
		a.ask(node.Request{Op: 1, Amount: 60})
		for _, data := range [][]byte{first, second} {
			if _, err := replica.DecodeMessage(data); err == nil {
				a.hear(1, data)
			}
			r.talk(5 * time.Millisecond)
			r.tick(r.config.GossipEvery)
		}
		r.tick(r.config.Timeout)
		if len(a.answers) != 1 {
			t.Errorf("the spend was answered %+v", a.answers)
		}
		if again := a.restartOn(a.disk); again.Balance() != a.Balance() || (again.status().Halted == nil) != (a.status().Halted == nil) {
			t.Errorf("%+v restarts as %+v", a.status(), again.status())
		}
	})
}

func fuzzed(neighboursOnly bool) *node.Config {
	config := meshOf(50, 10, 30, 0)
	config.Links[0], config.Links[3] = config.Links[0][:2], config.Links[3][1:]
	config.Links[1], config.Links[2] = []node.Link{config.Links[1][0], config.Links[1][2]}, []node.Link{config.Links[2][0], config.Links[2][2]}
	config.NeighboursOnly, config.Policy = neighboursOnly, node.Policy{Name: "diffuse", Settings: map[string]string{"weights.a": "1", "weights.b": "2"}}
	config.Names = []string{"a", "b", "c", "d"}
	return config
}
