package ledger

import (
	"fmt"
	"strings"

	"github.com/escrowsim/escrowsim/model/node"
)

// Broken says how each invariant broke, or has "" for it. A ledger tells of each only once.
type Broken struct{ Floor, Rights, Total string }

// Changed reports that a sum has changed since the last [Ledger.Check].
func (l *Ledger) Changed() bool { return l.changed }

// Check tests the sums, and returns nil unless an invariant has broken for the first time.
// It is to be called between steps, since within one a node's word and its answers may differ.
func (l *Ledger) Check() *Broken {
	l.changed = false
	floor := !l.broken.floor && !l.floorHolds()
	rights := !l.broken.rights && !l.rightsHold()
	total := !l.broken.total && !l.noAccounts && !l.totalHolds()
	if !floor && !rights && !total {
		return nil
	}
	var now Broken
	if floor {
		l.broken.floor = true
		now.Floor = l.describeFloor()
	}
	if rights {
		l.broken.rights = true
		now.Rights = l.describeRights()
	}
	if total {
		l.broken.total = true
		now.Total = l.describeTotal()
	}
	return &now
}

// floorHolds checks that initial + deposits − served spends ≥ floor.
func (l *Ledger) floorHolds() bool { return l.sc.Initial+l.deposited-l.served >= l.sc.Floor-l.excused }

func (l *Ledger) describeFloor() string {
	return fmt.Sprintf("initial %d + deposits %d − served %d = %d, below the floor of %d",
		l.sc.Initial, l.deposited, l.served, l.sc.Initial+l.deposited-l.served, l.sc.Floor)
}

// rightsHold checks that what was served, and what running processes could still
// spend on their own, is at most the budgets and deposits. It fails as soon as
// budget is fabricated, before anyone spends it.
func (l *Ledger) rightsHold() bool { return l.served+l.spendable <= l.budgets+l.deposited }

func (l *Ledger) describeRights() string {
	const mostNamed = 8
	var holdings []string
	for replica := range l.firsts {
		if p := l.Current(replica); p.running && p.balance > 0 {
			holdings = append(holdings, fmt.Sprintf("%s %d", l.Name(p.identity), p.balance))
		}
	}
	if len(holdings) > mostNamed {
		holdings = append(holdings[:mostNamed], fmt.Sprintf("%d more replicas", len(holdings)-mostNamed))
	}
	who := ""
	if len(holdings) > 0 {
		who = " (" + strings.Join(holdings, ", ") + ")"
	}
	return fmt.Sprintf("served %d + spendable %d%s = %d, but budgets %d + deposits %d = %d",
		l.served, l.spendable, who, l.served+l.spendable, l.budgets, l.deposited, l.budgets+l.deposited)
}

// totalHolds checks that budget is neither made nor lost: balances + in transit
// (with what is stranded in both) = budgets + deposits − served, give or take
// the requests in doubt.
func (l *Ledger) totalHolds() bool {
	missing := l.confirmed() - l.held - l.inTransit
	if missing > l.pending.spends+l.unanswered.spends || -missing > l.pending.deposits+l.unanswered.deposits {
		return false
	}
	return missing == 0 || l.pendingCount > 0 || l.unansweredAmounts.canExplain(missing)
}

func (l *Ledger) describeTotal() string {
	spends := l.pending.spends + l.unanswered.spends
	deposits := l.pending.deposits + l.unanswered.deposits
	inDoubt := ""
	if spends+deposits > 0 {
		inDoubt = fmt.Sprintf(", and the requests in doubt (spends of %d, deposits of %d) cannot make up the difference", spends, deposits)
	}
	return fmt.Sprintf("balances %d + in transit %d = %d, but budgets %d + deposits %d − served %d = %d%s",
		l.held, l.inTransit, l.held+l.inTransit, l.budgets, l.deposited-deposits, l.served, l.confirmed(), inDoubt)
}

// describeTransit tells of the other half of total-avail, which is checked as accounts are
// entered: neither side of an account has received more than the other sent.
func (l *Ledger) describeTransit(self node.Identity, mine, theirs node.Account) string {
	receiver, sender := self, mine.Peer
	received, sent := mine.Received, theirs.Sent
	if received <= sent {
		receiver, sender = sender, receiver
		received, sent = theirs.Received, mine.Sent
	}
	return fmt.Sprintf("%s has received %d from %s, which has sent it %d: in transit is %d",
		l.Name(receiver), received, l.Name(sender), sent, sent-received)
}
