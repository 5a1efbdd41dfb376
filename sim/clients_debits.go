package sim

import (
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
)

// debits works out what was charged twice: the units that an order's attempts took, beyond the first
// that did. Answers do not show that, as an attempt that ended unknown may have taken effect, even
// long after. So it keeps the orders of which several attempts were not refused, until the run ends.
type debits struct {
	byAttempt map[node.Op]*bill // of the orders that are open or kept
	kept      []keptOrder
	keptBill  bill // of all those, in their order
	takeovers []debit
	// keptWrites is how many writes a process left on its disk, if a crash lost some.
	keptWrites map[process]int64
	listed     bool // the design is a [node.Debtor]
}

type process struct {
	replica int
	epoch   uint32
}

// debit holds only if so many writes of its process are kept.
type debit struct {
	node.Debit
	by     process
	writes int64
}

// bill is an order's attempts that may have taken effect, and the debits that were listed for them.
type bill struct {
	attempts []node.Op
	debits   []debit
}

// newOrder gets an order and the usual room for its bill in one piece of memory.
func newOrder(place int) *order {
	whole := new(struct {
		order
		firstAttempts [2]node.Op
		firstDebits   [1]debit
	})
	whole.place = place
	whole.bill = bill{whole.firstAttempts[:0], whole.firstDebits[:0]}
	return &whole.order
}

type keptOrder struct {
	amount           int64
	attempts, served int
}

// watch begins to take the debits of an attempt.
func (d *debits) watch(o *order, op node.Op) {
	if o.first.Type != node.Spend {
		return
	}
	if d.byAttempt == nil {
		d.byAttempt = map[node.Op]*bill{}
	}
	d.byAttempt[op] = &o.bill
	o.bill.attempts = append(o.bill.attempts, op)
}

// take enters what a node has listed in a step that ends with so many writes.
func (d *debits) take(h *host, listed []node.Debit, writes int64) {
	for _, one := range listed {
		entry := debit{one, process{h.replica, h.epoch}, writes}
		if one.Op == 0 {
			d.takeovers = append(d.takeovers, entry)
		} else if b := d.byAttempt[one.Op]; b != nil {
			b.debits = append(b.debits, entry)
		}
	}
}

// loseWrites is told of a crash that left only the first of a process's writes.
func (d *debits) loseWrites(h *host, kept int64) {
	if d.byAttempt == nil {
		return
	}
	if d.keptWrites == nil {
		d.keptWrites = map[process]int64{}
	}
	d.keptWrites[process{h.replica, h.epoch}] = kept
}

// refuse forgets an attempt that took no effect.
func (d *debits) refuse(op node.Op) {
	if b := d.byAttempt[op]; b != nil && !slices.ContainsFunc(b.debits, func(entry debit) bool { return entry.Op == op }) {
		delete(d.byAttempt, op)
		b.attempts = slices.DeleteFunc(b.attempts, func(other node.Op) bool { return other == op })
	}
}

// close takes an order whose client has stopped, and which has no attempt pending.
func (d *debits) close(o *order) {
	b := &o.bill
	if len(b.attempts) > 1 {
		d.kept = append(d.kept, keptOrder{o.first.Amount, len(b.attempts), o.served})
		d.keptBill.attempts = append(d.keptBill.attempts, b.attempts...)
		d.keptBill.debits = append(d.keptBill.debits, b.debits...)
		for _, op := range b.attempts {
			d.byAttempt[op] = &d.keptBill
		}
	} else if len(b.attempts) == 1 {
		delete(d.byAttempt, b.attempts[0])
	}
	*b = bill{attempts: b.attempts[:0], debits: b.debits[:0]}
}

func (d *debits) isStored(entry debit) bool {
	kept, lostSome := d.keptWrites[entry.by]
	return !lostSome || entry.writes <= kept
}

func (d *debits) holds(entry debit) bool {
	return d.isStored(entry) && !slices.ContainsFunc(d.takeovers, func(takeover debit) bool {
		return takeover.Epoch > entry.Epoch && takeover.Place < entry.Place && d.isStored(takeover)
	})
}

// twice returns the units that were charged twice, and those for which clients had a second "served".
// If the design lists no debits, attempts of unknown effect count as far as budget is missing.
func (d *debits) twice(missing int64) (charged, told int64) {
	if len(d.kept) == 0 {
		return 0, 0
	}
	tookEffect := map[node.Op]int64{} // 1 if it did
	for _, entry := range d.keptBill.debits {
		if d.holds(entry) {
			tookEffect[entry.Op] = 1
		}
	}
	var perhaps int64
	attempts := d.keptBill.attempts
	for _, o := range d.kept {
		var debited int64
		for _, op := range attempts[:o.attempts] {
			debited += tookEffect[op]
		}
		attempts = attempts[o.attempts:]
		charged = saturatingSum(charged, max(debited-1, 0)*o.amount)
		told = saturatingSum(told, int64(max(o.served-1, 0))*o.amount)
		perhaps = saturatingSum(perhaps, int64(o.attempts-max(o.served, 1))*o.amount)
	}
	if !d.listed {
		charged = saturatingSum(told, min(perhaps, missing))
	}
	return charged, told
}
