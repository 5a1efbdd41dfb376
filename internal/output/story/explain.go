package story

import (
	"fmt"

	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
)

// fault is one wrong entry in the books.
type fault struct {
	sentence string
	replicas []int
	// writes are the ones behind it, which may or may not be concurrent.
	writes []stamp
}

// sum says in plain words by how much the budget is overstated, or returns "" if it is not.
func (a *audit) sum() string {
	var existed, served, spendable int64
	for _, b := range a.books {
		existed, served = existed+b.budget+b.deposited, served+b.served
		if b.running {
			spendable += max(b.balance, 0)
		}
	}
	counted := fmt.Sprintf("Clients were served %d and replicas could still spend %d. That makes %d", served, spendable, served+spendable)
	switch {
	case served+spendable <= existed:
		return ""
	case spendable == 0:
		counted = fmt.Sprintf("Clients were served %d", served)
	case served == 0:
		counted = fmt.Sprintf("Replicas could spend %d", spendable)
	}
	return fmt.Sprintf("%s, where only %d ever existed: %d too much.", counted, existed, served+spendable-existed)
}

// faults returns the wrong entries, at an event that shows that there are some.
func (a *audit) faults(e *sim.Event) []fault {
	if !a.hasAccounts {
		return a.gains(a.current[e.Replica], e.Step)
	}
	var faults []fault
	byIdentity := map[node.Identity]*book{}
	for _, b := range a.books {
		if byIdentity[b.identity] = b; b.excess() > 0 {
			form := "%s has served %d and holds %d, but was given %s."
			if b != a.current[b.replica] {
				form = "%s had served %d and held %d, but was given %s."
			}
			how := fmt.Sprintf(form, a.name(b), b.served, b.balance, wording.Only(b.given()))
			faults = append(faults, a.wrongBalance(b, how, b.excess()))
		}
	}
	for _, receiver := range a.books {
		for _, d := range receiver.dealings {
			if donor := byIdentity[d.Peer]; donor != nil && d.Received > donor.dealingWith(receiver.identity).Sent &&
				!a.sentInItsName(donor, receiver) {
				faults = append(faults, a.wrongTransfer(donor, receiver))
			}
		}
	}
	return faults
}

// sentInItsName reports that a later identity of the donor's replica has sent what
// the receiver credits to the donor. The fault then lies in where that one got it.
func (a *audit) sentInItsName(donor, receiver *book) bool {
	heir := a.current[donor.replica]
	return heir != donor && heir.dealingWith(node.Identity(receiver.replica)).Sent >= receiver.dealingWith(donor.identity).Received
}

// wrongBalance is the fault of an identity that claims more than it was given.
func (a *audit) wrongBalance(b *book, how string, excess int64) fault {
	name, r := a.name(b), b.relapse
	if r == nil {
		return fault{sentence: fmt.Sprintf("%s So %s counts %d that it does not have.", how, name, excess), replicas: []int{b.replica}}
	}
	verdict := wording.CountedTwice(excess, name, fmt.Sprintf("by %s before its crash, and by %s again after its restart", name, name))
	if r.replaced != nil {
		verdict = wording.CountedTwice(excess, a.sc.Replicas[b.replica].Name, a.beforeAndAfter(r.replaced, b))
	}
	return fault{how + " So " + verdict + ".", []int{b.replica}, r.writes}
}

func (a *audit) beforeAndAfter(old, heir *book) string {
	return fmt.Sprintf("by %s before its disk was replaced, and by %s after", a.name(old), a.name(heir))
}

// wrongTransfer is the fault of an identity that has received more than it was sent.
func (a *audit) wrongTransfer(donor, receiver *book) fault {
	out, in := donor.dealingWith(receiver.identity), receiver.dealingWith(donor.identity)
	from, to, excess := a.name(donor), a.name(receiver), in.Received-out.Sent
	how, by, writes := "has given it "+wording.Only(out.Sent), fmt.Sprintf("by %s and by %s", from, to), []stamp{in.received, donor.debit}
	switch first := a.books[receiver.replica]; {
	case in.receivedTwice >= excess:
		how, by, writes = how+", in a message that arrived twice", "both times by "+to, nil
	case out.takenBack >= excess:
		how, writes = fmt.Sprintf("has taken %d of it back", excess), []stamp{in.received, out.tookBack}
	case out.forgotten >= excess:
		how, writes = fmt.Sprintf("has forgotten in a crash that it gave %d of it", excess), []stamp{out.lost, out.forgot}
	case first != receiver && donor.dealingWith(first.identity).Sent >= excess:
		how, by = "gave that to "+a.name(first), a.beforeAndAfter(first, receiver)
		writes = []stamp{first.dealingWith(donor.identity).received, in.received}
	}
	sentence := fmt.Sprintf("%s has received %d from %s, but %s %s. So %s.", to, in.Received, from, from, how, wording.CountedTwice(excess, from, by))
	return fault{sentence, []int{donor.replica, receiver.replica}, writes}
}
