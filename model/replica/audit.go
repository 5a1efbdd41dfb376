package replica

import (
	"slices"

	"github.com/escrowsim/escrowsim/model"
)

// assert panics, since a replica whose own sums are wrong must not go on to spend.
func assert(holds bool, what string) {
	if !holds {
		panic("replica: it must hold that " + what)
	}
}

// auditor spaces the audits out: they come at nearly every step of a young and small
// replica, and take a vanishing share of an old or a large one's time.
type auditor struct {
	steps, next int
	// The books as they were last audited. A wrong sum stays wrong, so they wait for their next change.
	mark, revision uint64
}

func (a *auditor) isDue() bool { return a.steps >= a.next }

// audit checks, at the end of a step, the invariants that the parts state.
func (r *replica) audit() {
	a := &r.auditor
	size := len(r.links) + len(r.books.accounts) + r.line.spends.Len()
	a.steps = min(a.steps, 1<<14)
	a.next = a.steps + a.steps/16 + size/4
	if b := &r.books; a.mark != b.mark || a.revision != b.revision {
		a.mark, a.revision = b.mark, b.revision
		r.auditBooks()
	}
	r.auditLine()
	for i := range r.links {
		r.auditLink(&r.links[i])
	}
}

func (r *replica) auditBooks() {
	b, self := &r.books, r.session.ID
	spent, deposited := b.state.Cell(self, model.Spent).Total, b.state.Cell(self, model.Deposited).Total
	balance := deposited - spent
	mark := uint64(deposited) + uint64(spent)
	if int(self) < len(r.Budgets) {
		balance += r.Budgets[self]
	}
	for _, account := range b.accounts {
		balance += account.Received - account.Sent
		mark += uint64(account.Sent)
	}
	assert(b.balance == balance && balance >= 0, "the balance is what the accounts leave, and not below zero")
	assert(b.mark == mark, "the mark is the sum of the own row")
	assert(r.file == nil || len(r.file.served.requests) <= maxServed, "the table of served requests is bounded")
}

func (r *replica) auditLine() {
	q := &r.line
	var units int64
	for i := range q.spends.Len() {
		units += q.spends.At(i).amount
	}
	assert(units == q.spendUnits, "the line's units are those of its spends")
	assert(q.spends.Len() == 0 || r.timerAt <= q.spends.At(0).expires, "a timer is set for the first timeout")
	assert(!q.isEmpty() || len(r.search.donors) == 0 && !q.reserved, "nothing is asked or reserved for an empty line")
}

func (r *replica) auditLink(l *link) {
	sent, received := r.books.totalsWith(l.peer.ID)
	assert(l.totals.sent == sent && l.totals.received == received, "a link's totals are those in the books")
	assert(r.replicaOf(l.peer.ID) == l.replica, "a link's peer is an identity of its replica")
	assert(l.acked <= l.told && l.awaitedAtOnce <= l.awaited && l.awaited <= l.told, "only what was sent is awaited or acknowledged")
	assert(!l.lacks(l.awaited) && !l.ourAsk.isOpen() || r.timerAt <= l.resendAt && l.resendAt != never, "a timer is set to resend what is awaited")
	assert(l.resendAt == never || l.resendAt-r.now <= max(maxBackoff, 2*l.roundTrip+2*r.GossipEvery), "resends back off only so far")
	assert(l.ourAsk.isOpen() == slices.Contains(r.search.donors, l), "the search lists the replica's open asks")
	assert(l.theirAsk.isOpen() == slices.Contains(r.line.askers, l), "the line lists the neighbours' open asks")
}
