package replica_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
)

func TestAnOpThatComesAgainWhileItWaitsIsDebitedOnce(t *testing.T) {
	r, all := newRig(t, 0, 100)
	a := all[0]
	for _, request := range []node.Request{{Op: 2, Amount: 30}, {Op: 3, Amount: 1}, {Op: 2, Amount: 30}, {Op: 2, Amount: 31}, {Op: 2, Type: node.Deposit, Amount: 30}} {
		a.ask(request)
	}
	r.talk(time.Second)
	conflict := node.Answer{Op: 2, Outcome: node.Unknown, Reason: "conflict"}
	if want := []node.Answer{conflict, conflict, {Op: 2}, {Op: 3}}; !slices.Equal(a.answers, want) || a.status().Value != 69 {
		t.Errorf("%+v; %+v", a.answers, a.status())
	}
}

func TestAServedOpIsRefusedForAnotherRequest(t *testing.T) {
	_, all := newRig(t, 100, 0, 0)
	a, grant := all[0], node.Request{Op: 1, Type: node.Grant, To: 1, Amount: 10}
	a.ask(grant)
	for range 3 { // from memory, from a record, and from a snapshot
		for _, other := range []node.Request{{Op: 1, Type: node.Grant, To: 1, Amount: 11}, {Op: 1, Type: node.Grant, To: 2, Amount: 10}, {Op: 1, Amount: 10}} {
			if answers := a.ask(other); answers[0].Outcome != node.Refused || answers[0].Reason != "conflict" {
				t.Errorf("%+v was answered %+v", other, answers)
			}
		}
		if answers := a.ask(grant); answers[0].Outcome != node.Served || a.Balance() != 90 {
			t.Errorf("the same grant was answered %+v, leaving %d", answers, a.Balance())
		}
		a = a.restartOn(a.disk)
	}
}

func TestAForgottenRequestIsUnknownAndTheFileStaysBounded(t *testing.T) {
	for name, c := range map[string]struct {
		raisesOldest bool
		mostBytes    int
	}{"below Oldest": {true, 5000}, "pushed out": {false, 1 << 20}} {
		const spends = 150_000
		_, all := newRig(t, spends+1)
		a := all[0]
		for op := range node.Op(spends) {
			request := node.Request{Op: op, Amount: 1}
			if c.raisesOldest {
				request.Oldest = op
			}
			a.ask(request)
			if len(a.disk) > c.mostBytes {
				t.Fatalf("%s: the file has %d bytes after %d spends", name, len(a.disk), op)
			}
		}
		for range 3 {
			if answers := a.ask(node.Request{Op: 0, Amount: 1}); answers[0].Outcome != node.Unknown || !a.serves(spends-1, 1) || a.Balance() != 1 {
				t.Errorf("%s: the first was answered %+v, leaving %d", name, answers, a.Balance())
			}
			a = a.restartOn(a.disk)
		}
	}
}

func TestARequestOfNoKnownTypeIsRefused(t *testing.T) {
	_, all := newRig(t, 10)
	if answers := all[0].ask(node.Request{Op: 1, Type: 9, Amount: 1}); answers[0].Outcome != node.Refused || all[0].Balance() != 10 {
		t.Errorf("%+v", answers)
	}
	if text := node.Type(9).String() + " " + node.Outcome(9).String() + " " + node.Class(9).String(); text != "node.Type(9) node.Outcome(9) node.Class(9)" {
		t.Error(text)
	}
}

func TestBadLinksAreAnError(t *testing.T) {
	for want, links := range map[string][]node.Link{
		"1 follows 2":                  {{Peer: 2}, {Peer: 1}},
		"1 follows 1":                  {{Peer: 1}, {Peer: 1}},
		"link to 0, which is no other": {{Peer: 0}},
		"link to 3, which is no other": {{Peer: 3}},
	} {
		config := meshOf(1, 1, 1)
		config.Links[0] = links
		if _, err := replica.Design(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v", links, err)
		}
	}
}

func TestARefusalSaysWhetherTheCounterIsSoldOut(t *testing.T) {
	for _, policy := range []string{"on-demand", "static"} {
		for _, neighboursOnly := range []bool{false, true} {
			config := meshOf(0, 5, 5)
			config.Policy.Name, config.NeighboursOnly = policy, neighboursOnly
			r, all := rigOf(t, config)
			all[0].ask(node.Request{Op: 1, Amount: 11})
			r.talk(2 * time.Second)
			all[1].stop()
			all[0].ask(node.Request{Op: 2, Amount: 10})
			r.talk(2 * time.Second)
			if answers := all[0].answers; len(answers) != 2 || !answers[0].SoldOut || answers[1].Outcome != node.Refused || answers[1].SoldOut {
				t.Errorf("%s, among neighbours %v: %+v", policy, neighboursOnly, answers)
			}
		}
	}
}

func TestStatus(t *testing.T) {
	r, all := newRig(t, 50, 30, 20)
	a := all[0]
	a.ask(node.Request{Op: 1, Type: node.Grant, To: 1, Amount: 5})
	r.talk(time.Second)
	all[2].stop()
	a.ask(node.Request{Op: 2, Type: node.Grant, To: 2, Amount: 7})
	r.talk(time.Second)
	a.ask(node.Request{Op: 3, Amount: 40})
	got := a.status()
	want := replica.Status{
		Balance: 38, Value: 100, InTransit: 7, Waiting: []replica.WaitingSpend{{Op: 3, Amount: 40}},
		Links: []replica.LinkStatus{{Replica: 1, Identity: 1, Asked: 2}, {Replica: 2, Identity: 2, Silent: true, Backoff: got.Links[1].Backoff, InTransit: 7}},
	}
	if !reflect.DeepEqual(got, want) || got.Links[1].Backoff < 100*time.Millisecond {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if _, ok := replica.StatusOf(a); ok {
		t.Error("a node that is no replica has a status")
	}
}

func TestTimeThatASpendHasWaitedInTheHostCountsTowardItsTimeout(t *testing.T) {
	r, all := newRig(t, 0, 10)
	a := all[0]
	all[1].stop()
	a.ask(node.Request{Op: 1, Amount: 5, Waited: r.config.Timeout - 20*time.Millisecond})
	a.ask(node.Request{Op: 2, Amount: 5})
	r.talk(19 * time.Millisecond)
	if len(a.answers) != 0 {
		t.Fatalf("before its timeout it has answered %+v", a.answers)
	}
	r.talk(time.Millisecond)
	if len(a.answers) != 1 || a.answers[0].Op != 1 || a.answers[0].Reason != "deadline" {
		t.Errorf("at its timeout it has answered %+v", a.answers)
	}
}
