package explore

import (
	"cmp"
	"fmt"

	"github.com/escrowsim/escrowsim/internal/text/overcount"
	"github.com/escrowsim/escrowsim/model"
)

// explain gives the sum that went wrong, and whose books are behind it.
func (c *cluster) explain(s state, v Violation) []string {
	t := sumsOf(s)
	sum := overcount.Sum(t.served, t.spendable, c.total+t.deposited)
	sentences := []string{cmp.Or(sum, fmt.Sprintf("%s broke: %s.", v.Invariant, v.Detail))}
	for replica, m := range s {
		if excess := int64(m.accounted+m.served-m.deposited) - c.Budgets[replica]; excess != 0 {
			sentences = append(sentences, c.wrongBalance(ReplicaName(replica), m, excess))
		}
		for _, r := range m.receipts {
			if r.total > r.sent(s) {
				sentences = append(sentences, overcount.Transfer{
					From: c.donorName(r), To: c.name(model.ID(r.receiver)), Sent: int64(r.sent(s)), Received: int64(r.total),
					Duplicated: c.design == addDeltas, Forgotten: c.design == sendBeforeSync,
				}.String())
			}
		}
	}
	return sentences
}

func (c *cluster) wrongBalance(name string, m *machine, excess int64) string {
	holds := m.view.avail() + int64(m.books.stranded+m.books.waitingSpends)
	given := int64(m.served) + holds - excess
	verdict := overcount.Unbacked(excess, name)
	switch {
	case excess < 0:
		return fmt.Sprintf(overcount.Balance+" So %[1]s has lost %[5]d.", name, m.served, holds, fmt.Sprint(given), -excess)
	case c.design == reuseIdentity:
		verdict = overcount.CountedTwice(excess, name, overcount.ByOldAndHeir(name, name))
	case c.design == answerBeforeSync:
		verdict = overcount.AcrossCrash(excess, name)
	}
	return fmt.Sprintf(overcount.Balance+" So %s.", name, m.served, holds, overcount.Only(given), verdict)
}
