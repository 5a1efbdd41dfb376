package ledger_test

import (
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/ledger"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// start returns a ledger in which a runs with 10 and b with nothing.
func start() (l *ledger.Ledger, a, b *ledger.Page) {
	l = new(ledger.Ledger)
	l.Init(&scenario.Scenario{Initial: 10, Replicas: []scenario.Replica{{Name: "a", Budget: 10}, {Name: "b"}}})
	a, b = l.Current(0), l.Current(1)
	l.Start(a, true)
	l.Start(b, true)
	return l, a, b
}

func spend(l *ledger.Ledger, amount int64, outcome node.Outcome) {
	r := &node.Request{Type: node.Spend, Amount: amount}
	l.Open(r)
	l.Close(r, outcome, false)
}

func TestBudgetInTransitIsCountedOnceAndReachesOnlyItsIsland(t *testing.T) {
	l, a, b := start()
	l.EnterBalance(a, 6)
	moved := l.EnterAccounts(a, ledger.Accounts{{Peer: 1, Sent: 4}})
	if len(moved.Grants) != 1 || moved.Grants[0] != (ledger.Grant{To: 1, Units: 4, Total: 4}) || l.Check() != nil {
		t.Fatalf("%+v, with %+v", moved, l.Sums())
	}
	apart := ledger.Islands{Of: []int{1, 2}, Count: 2}
	if far := l.OutOfReach(b, apart); far != 10 {
		t.Errorf("%d is out of b's reach before the grant arrives", far)
	}
	l.EnterBalance(b, 4)
	moved = l.EnterAccounts(b, ledger.Accounts{{Peer: 0, Received: 4}})
	if far := l.OutOfReach(b, apart); far != 6 || !moved.Received || moved.Total != "" || l.Check() != nil {
		t.Errorf("%d is out of reach after %+v, with %+v", far, moved, l.Sums())
	}
}

func TestEachInvariantIsReturnedOnceWhenItBreaks(t *testing.T) {
	l, _, b := start()
	l.EnterBalance(b, 3)
	broken := l.Check()
	if broken == nil || broken.Floor != "" || !strings.Contains(broken.Rights, "spendable 13 (a 10, b 3)") || broken.Total == "" {
		t.Fatalf("fabricated budget broke %+v", broken)
	}
	spend(l, 11, node.Served)
	broken = l.Check()
	if broken == nil || *broken != (ledger.Broken{Floor: "initial 10 + deposits 0 − served 11 = -1, below the floor of 0"}) {
		t.Fatalf("spending it broke %+v", broken)
	}
	if again := l.Check(); again != nil {
		t.Errorf("told again of %+v", again)
	}
}

func TestNobodyReceivesMoreThanWasSent(t *testing.T) {
	l, _, b := start()
	moved := l.EnterAccounts(b, ledger.Accounts{{Peer: 0, Received: 2}})
	if !strings.HasPrefix(moved.Total, "b has received 2 from a, which has sent it 0") {
		t.Errorf("%+v", moved)
	}
}

func TestAnUnansweredSpendTookAllOfItsAmountOrNone(t *testing.T) {
	for balance, holds := range map[int64]bool{10: true, 7: true, 5: true, 2: true, 6: false, 1: false} {
		l, a, _ := start()
		spend(l, 3, node.Unknown)
		spend(l, 5, node.Unknown)
		l.EnterBalance(a, balance)
		if broken := l.Check(); (broken == nil) != holds {
			t.Errorf("a balance of %d broke %+v", balance, broken)
		}
	}
}

func TestWhatAReplacedIdentityHeldIsStranded(t *testing.T) {
	l, a, _ := start()
	l.Stop(a)
	heir := l.Replace(a)
	l.Start(heir, true)
	if l.Stranded() != 10 || l.Sums().Spendable != 0 || l.Name(heir.Identity()) != "a#2" || l.Check() != nil {
		t.Errorf("%d is stranded, with %+v", l.Stranded(), l.Sums())
	}
}
