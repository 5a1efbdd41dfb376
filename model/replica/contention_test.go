package replica_test

import (
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
)

// These tests are of several spends at one replica, of which the swarm's check of a lone spend says nothing.

func (p *process) served(op node.Op) (n int) {
	for _, a := range p.answers {
		if a.Op == op && a.Outcome == node.Served {
			n++
		}
	}
	return n
}

func TestALargeSpendDoesNotStarveBehindSmallOnes(t *testing.T) {
	r, all := newRig(t, 0, 30, 10000)
	a := all[0]
	a.ask(node.Request{Op: 1, Amount: 50})
	op := node.Op(2)
	for range 1200 {
		flying := r.flying
		r.flying = nil
		for _, l := range flying {
			r.deliver(l)
			if l.to == 0 && a.Balance() > 0 && a.served(1) == 0 {
				a.ask(node.Request{Op: op, Amount: 1})
				op++
			}
		}
		r.tick(time.Millisecond)
	}
	if a.served(1) != 1 {
		t.Errorf("the large spend starved behind %d small ones", op-2)
	}
}

func TestASecondSpendWaitsForThePollThatIsOpen(t *testing.T) {
	r, all := newRig(t, 0, 0)
	all[1].ask(node.Request{Op: 1, Type: node.Deposit, Amount: 10})
	all[0].ask(node.Request{Op: 2, Amount: 5})
	all[0].ask(node.Request{Op: 3, Amount: 5})
	r.talk(time.Second)
	if all[0].served(2)+all[0].served(3) != 2 {
		t.Errorf("%+v", all[0].answers)
	}
}

func TestSpendsThatTheStockCoversAreNotShedWithTheRest(t *testing.T) {
	r, all := newRig(t, 0, 0)
	all[1].ask(node.Request{Op: 1, Type: node.Deposit, Amount: 10})
	for op := range node.Op(3) {
		all[0].ask(node.Request{Op: 2 + op, Amount: 5})
	}
	r.talk(time.Second)
	if all[0].served(2)+all[0].served(3) != 2 {
		t.Errorf("%+v", all[0].answers)
	}
}

func TestARepeatOfASpendFurtherBackInTheLineIsNotDebited(t *testing.T) {
	r, all := newRig(t, 0, 100)
	for _, op := range []node.Op{1, 2, 2} {
		all[0].ask(node.Request{Op: op, Amount: 10})
	}
	r.talk(time.Second)
	if left := all[0].Balance() + all[1].Balance(); left != 80 {
		t.Errorf("two spends of 10 leave %d", left)
	}
}
