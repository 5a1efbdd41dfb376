package story

import (
	"fmt"

	"github.com/escrowsim/escrowsim/internal/text/overcount"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
)

// fault is one wrong entry in the books.
type fault struct {
	sentence string
	replicas []int
	// writes are the ones behind it, which may or may not be concurrent.
	writes []stamp
	cause  cause
}

// sum says in plain words by how much the budget is overstated, or returns "" if it is not.
func (a *audit) sum() string {
	var existed, served, spendable int64
	for _, b := range a.books {
		existed = existed + b.budget + b.Deposited
		served += b.Served
		if b == a.current[b.replica] && !a.mirror.Replicas[b.replica].Down() {
			spendable += max(b.Balance, 0)
		}
	}
	return overcount.Sum(served, spendable, existed)
}

// faults returns the wrong entries, at an event that shows that there are some.
func (a *audit) faults(e *sim.Event) []fault {
	if !a.hasAccounts {
		return a.gains(a.current[e.Replica], e.Step)
	}
	var faults []fault
	byIdentity := map[node.Identity]*book{}
	for _, b := range a.books {
		byIdentity[b.Identity] = b
		if b.excess() > 0 {
			form := overcount.Balance
			if b != a.current[b.replica] {
				form = "%s had served %d and held %d, but was given %s."
			}
			how := fmt.Sprintf(form, a.name(b), b.Served, b.Balance, overcount.Only(b.given()))
			faults = append(faults, a.wrongBalance(b, how, b.excess()))
		}
	}
	for _, receiver := range a.books {
		for _, d := range receiver.dealings {
			if donor := byIdentity[d.Peer]; donor != nil && d.Received > donor.dealingWith(receiver.Identity).Sent &&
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
	return heir != donor && heir.dealingWith(node.Identity(receiver.replica)).Sent >= receiver.dealingWith(donor.Identity).Received
}

// wrongBalance is the fault of an identity that claims more than it was given.
func (a *audit) wrongBalance(b *book, how string, excess int64) fault {
	name, r := a.name(b), b.relapse
	if b.lied {
		by := fmt.Sprintf("by %s before its disk lied, and by %s again after", name, name)
		return fault{how + " So " + overcount.CountedTwice(excess, name, by) + ".", []int{b.replica}, b.restart.writes, cause{}}
	}
	if r == nil {
		return fault{sentence: how + " So " + overcount.Unbacked(excess, name) + ".", replicas: []int{b.replica}, cause: a.carried(b.gainedBy, nil)}
	}
	verdict, why := overcount.AcrossCrash(excess, name), cause{}
	if r.replaced != nil {
		verdict = overcount.CountedTwice(excess, a.sc.Replicas[b.replica].Name, overcount.ByOldAndHeir(a.name(r.replaced), name))
	} else if r.crash != nil {
		why = r.crash.forgotDebit(r.crash.earlyAnswer())
	}
	return fault{how + " So " + verdict + ".", []int{b.replica}, r.writes, why}
}

// wrongTransfer is the fault of an identity that has received more than it was sent.
func (a *audit) wrongTransfer(donor, receiver *book) fault {
	out := donor.dealingWith(receiver.Identity)
	in := receiver.dealingWith(donor.Identity)
	t := overcount.Transfer{From: a.name(donor), To: a.name(receiver), Sent: out.Sent, Received: in.Received}
	excess := in.Received - out.Sent
	writes := []stamp{in.received, donor.debit}
	var blamed *crash
	switch first := a.books[receiver.replica]; {
	case in.receivedTwice >= excess:
		t.Duplicated, writes = true, nil
	case out.takenBack >= excess:
		t.Did = fmt.Sprintf("has taken %d of it back", excess)
		writes = []stamp{in.received, out.tookBack}
	case out.forgotten >= excess:
		t.Forgotten = true
		writes = []stamp{out.lost, out.forgot}
		if !donor.lied {
			blamed = out.forgotGiving
		}
	case first != receiver && donor.dealingWith(first.Identity).Sent >= excess:
		t.Did = "gave that to " + a.name(first)
		t.By = overcount.ByOldAndHeir(a.name(first), t.To)
		writes = []stamp{first.dealingWith(donor.Identity).received, in.received}
	}
	return fault{t.String(), []int{donor.replica, receiver.replica}, writes, a.carried(in.arrival, blamed)}
}
