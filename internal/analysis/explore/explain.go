package explore

import (
	"fmt"

	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/model"
)

// explain gives the sum that went wrong, and whose books are behind it.
func (c *cluster) explain(s state, v Violation) []string {
	sentences := []string{c.wrongSum(sumsOf(s), v)}
	for replica, m := range s {
		if excess := int64(m.accounted+m.served-m.deposited) - c.Budgets[replica]; excess != 0 {
			sentences = append(sentences, c.wrongBalance(ReplicaName(replica), m, excess))
		}
		for _, r := range m.receipts {
			if r.total > r.sent(s) {
				sentences = append(sentences, c.wrongTransfer(r, r.sent(s)))
			}
		}
	}
	return sentences
}

func (c *cluster) wrongSum(t sums, v Violation) string {
	claimed, existed := t.served+t.spendable, c.total+t.deposited
	counted := fmt.Sprintf("Clients were served %d and replicas could still spend %d. That makes %d", t.served, t.spendable, claimed)
	switch {
	case claimed <= existed:
		return fmt.Sprintf("%s broke: %s.", v.Invariant, v.Detail)
	case t.spendable == 0:
		counted = fmt.Sprintf("Clients were served %d", t.served)
	case t.served == 0:
		counted = fmt.Sprintf("Replicas could spend %d", t.spendable)
	}
	return fmt.Sprintf("%s, where only %d ever existed: %d too much.", counted, existed, claimed-existed)
}

func (c *cluster) wrongBalance(name string, m *machine, excess int64) string {
	holds := m.view.avail() + int64(m.books.stranded+m.books.waitingSpends)
	facts, given := fmt.Sprintf("%s has served %d and holds %d", name, m.served, holds), int64(m.served)+holds-excess
	verdict := fmt.Sprintf("%s counts %d that it does not have", name, excess)
	switch {
	case excess < 0:
		return fmt.Sprintf("%s, but was given %d. So %s has lost %d.", facts, given, name, -excess)
	case c.design == reuseIdentity:
		verdict = wording.CountedTwice(excess, name, fmt.Sprintf("by %s before its disk was replaced, and by %s after", name, name))
	case c.design == answerBeforeSync:
		verdict = wording.CountedTwice(excess, name, fmt.Sprintf("by %s before its crash, and by %s again after its restart", name, name))
	}
	return fmt.Sprintf("%s, but was given %s. So %s.", facts, wording.Only(given), verdict)
}

func (c *cluster) wrongTransfer(r receipt, sent int32) string {
	from, to, excess := c.donorName(r), c.name(model.ID(r.receiver)), int64(r.total-sent)
	how, by := "has given it "+wording.Only(int64(sent)), fmt.Sprintf("by %s and by %s", from, to)
	switch c.design {
	case sendBeforeSync:
		how = fmt.Sprintf("has forgotten in a crash that it gave %d of it", excess)
	case addDeltas:
		how, by = how+", in a message that arrived twice", "both times by "+to
	}
	return fmt.Sprintf("%s has received %d from %s, but %s %s. So %s.", to, r.total, from, from, how, wording.CountedTwice(excess, from, by))
}
