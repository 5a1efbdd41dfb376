// Package overcount words how budget came to be counted that never existed, so that
// replay and explore explain the same fault in the same sentences.
package overcount

import (
	"cmp"
	"fmt"
)

// Sum says by how much the budget is overstated, or returns "" if it is not.
func Sum(served, spendable, existed int64) string {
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

// Balance is the form for an identity's name, what it served and holds, and what it was given.
const Balance = "%s has served %d and holds %d, but was given %s."

// Unbacked is the verdict on an excess whose cause is not known.
func Unbacked(amount int64, name string) string {
	return fmt.Sprintf("%s counts %d that it does not have", name, amount)
}

// AcrossCrash is the verdict on an identity that forgot a debit.
func AcrossCrash(amount int64, name string) string {
	return CountedTwice(amount, name, fmt.Sprintf("by %s before its crash, and by %[1]s again after its restart", name))
}

// ByOldAndHeir names those who count an amount on either side of a new disk.
func ByOldAndHeir(old, heir string) string {
	return fmt.Sprintf("by %s before its disk was replaced, and by %s after", old, heir)
}

// Transfer is one in which more was received than sent.
type Transfer struct {
	From, To       string
	Sent, Received int64
	// Did is what the donor did, and By who counts the excess. Both have defaults.
	Did, By string
	// Duplicated blames a message that arrived twice, and Forgotten the donor's crash.
	Duplicated, Forgotten bool
}

func (t Transfer) String() string {
	excess := t.Received - t.Sent
	did, by := cmp.Or(t.Did, "has given it "+Only(t.Sent)), cmp.Or(t.By, "by "+t.From+" and by "+t.To)
	if t.Duplicated {
		did += ", in a message that arrived twice"
		by = "both times by " + t.To
	} else if t.Forgotten {
		did = fmt.Sprintf("has forgotten in a crash that it gave %d of it", excess)
	}
	return fmt.Sprintf("%s has received %d from %s, but %[3]s %s. So %s.", t.To, t.Received, t.From, did, CountedTwice(excess, t.From, by))
}

// CountedTwice is the verdict that says whose budget was fabricated, and by whom.
func CountedTwice(amount int64, owner, by string) string {
	return fmt.Sprintf("%d of %s's budget is counted twice: %s", amount, owner, by)
}

// Only words an amount that falls short.
func Only(amount int64) string {
	if amount == 0 {
		return "nothing"
	}
	return fmt.Sprintf("only %d", amount)
}
