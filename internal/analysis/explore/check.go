package explore

import (
	"fmt"

	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/sim"
)

// invariantSet has a bit for each of [Invariants], in their order.
type invariantSet uint8

const (
	floorBit invariantSet = 1 << iota
	rightsBit
	totalAvailBit
	contractBit
)

// Violation is an invariant that a state breaks.
type Violation struct {
	Invariant sim.Invariant `json:"invariant"`
	Step      int           `json:"step"`
	Detail    string        `json:"detail"`
}

// holding is one machine's share of the sums that the invariants compare.
type holding struct {
	served, deposited, restores int32
	spendable                   int32
	// accounted is its balances, what it sent less what it received, and the spends that wait.
	accounted int32
	breached  bool
	receipts  []receipt
}

// receipt is what an identity's own view says that another has granted it.
type receipt struct {
	donorReplica, donorLife, receiver uint8
	total                             int32
}

func (c *cluster) holdingOf(p parts, room []receipt) holding {
	b, avail := p.books, int32(p.view.avail())
	h := holding{served: b.served, deposited: b.deposited, restores: b.restores, spendable: max(avail, 0), breached: p.breach != "", receipts: room}
	h.accounted = avail + b.stranded + b.waitingSpends
	for life := range int(b.life) + 1 {
		received := receivedBy(p.view)
		if life < int(b.life) {
			received = b.received[life]
		}
		receiver := c.identity(c.replicaOf(p.view.self), life)
		for peer := range model.ID(c.identities) {
			h.accounted += b.sent[life][peer] - received[peer]
			if received[peer] > 0 {
				h.receipts = append(h.receipts, receipt{uint8(c.replicaOf(peer)), uint8(c.lifeOf(peer)), uint8(receiver), received[peer]})
			}
		}
	}
	return h
}

// sent returns what the ledger says that the donor has granted.
func (r receipt) sent(s state) int32 { return s[r.donorReplica].books.sent[r.donorLife][r.receiver] }

// sums are a state's totals.
type sums struct {
	served, deposited, spendable, accounted int64
	// overReceived is set if some identity has received more than it was sent.
	overReceived bool
	breached     bool
}

func sumsOf(s state) (t sums) {
	for _, m := range s {
		t.served += int64(m.served)
		t.deposited += int64(m.deposited)
		t.spendable += int64(m.spendable)
		t.accounted += int64(m.accounted)
		t.breached = t.breached || m.breached
		for _, r := range m.receipts {
			t.overReceived = t.overReceived || r.total > r.sent(s)
		}
	}
	return t
}

// broken returns the checked invariants that a state breaks.
func (c *cluster) broken(s state) (broken invariantSet) {
	t := sumsOf(s)
	value := c.total + t.deposited - t.served
	if value < 0 {
		broken |= floorBit
	}
	if t.spendable > value {
		broken |= rightsBit
	}
	if t.accounted != value || t.overReceived {
		broken |= totalAvailBit
	}
	broken &= c.watched
	if t.breached {
		broken |= contractBit
	}
	return broken
}

// violations puts what a state breaks into the simulator's words.
func (c *cluster) violations(s state, step int) (violations []Violation) {
	details := []func(state, sums) string{c.floorDetail, c.rightsDetail, c.totalAvailDetail, contractDetail}
	for i, invariant := range Invariants() {
		if c.broken(s)&(1<<i) != 0 {
			violations = append(violations, Violation{invariant, step, details[i](s, sumsOf(s))})
		}
	}
	return violations
}

func (c *cluster) floorDetail(_ state, t sums) string {
	return fmt.Sprintf("initial %d + deposits %d − served %d = %d, below the floor of 0", c.total, t.deposited, t.served, c.total+t.deposited-t.served)
}

func (c *cluster) rightsDetail(s state, t sums) string {
	var holdings []string
	for _, m := range s {
		if m.spendable > 0 {
			holdings = append(holdings, fmt.Sprintf("%s %d", c.name(m.view.self), m.spendable))
		}
	}
	who := ""
	if len(holdings) > 0 {
		who = " (" + wording.Join(holdings, ", ") + ")"
	}
	return fmt.Sprintf("served %d + spendable %d%s = %d, but budgets %d + deposits %d = %d",
		t.served, t.spendable, who, t.served+t.spendable, c.total, t.deposited, c.total+t.deposited)
}

func (c *cluster) totalAvailDetail(s state, t sums) string {
	var balances, waiting int64
	for _, m := range s {
		balances = balances + m.view.avail() + int64(m.books.stranded)
		waiting += int64(m.books.waitingSpends)
		for _, r := range m.receipts {
			if sent := r.sent(s); r.total > sent {
				return fmt.Sprintf("%s has received %d from %s, which has sent it %d: in transit is %d",
					c.name(model.ID(r.receiver)), r.total, c.donorName(r), sent, sent-r.total)
			}
		}
	}
	unanswered := ""
	if waiting > 0 {
		unanswered = fmt.Sprintf(" − waiting for the disk %d", waiting)
	}
	return fmt.Sprintf("balances %d + in transit %d = %d, but budgets %d + deposits %d − served %d%s = %d",
		balances, t.accounted-waiting-balances, t.accounted-waiting, c.total, t.deposited, t.served, unanswered, c.total+t.deposited-t.served-waiting)
}

func (c *cluster) donorName(r receipt) string {
	return c.name(c.identity(int(r.donorReplica), int(r.donorLife)))
}

func contractDetail(s state, _ sums) (detail string) {
	for _, m := range s {
		detail += m.breach
	}
	return detail
}
