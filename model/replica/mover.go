package replica

import (
	"cmp"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
)

// moving is the replica's side of its policy's [Mover]. It holds that a plan is scheduled
// only after a change, and that nothing is given away while anything waits in the line.
type moving struct {
	mover  Mover // nil if the policy has none
	planAt time.Duration
	weight int64 // as advertised
	seen   wire.Seen
	truce  truce
}

// wishes is moving's part of a link. A wish is a mover's request for budget, which nothing waits for.
type wishes struct {
	sent   wire.Seq // this replica's last message with one
	heard  wire.Seq // the peer's
	putOff int64    // the amount of the peer's, until the end of a truce
}

// truce has background moves give way to a spend whose asks keep coming. Each replica that its search
// empties would otherwise wish for part of what is left, and the search would chase ever smaller shares.
type truce struct {
	ticket wire.Ticket   // of the last ask that came
	since  time.Duration // when the first with that ticket did
	until  time.Duration // till then, the mover gives nothing away
}

// noteAsk calls a truce if a neighbour's ask is for a spend that has been searching for long.
func (r *replica) noteAsk(ask *theirAsk) {
	const longSearch = 4 // round trips
	t := &r.moving.truce
	if ask.Ticket != t.ticket {
		t.ticket = ask.Ticket
		t.since = r.now
	} else if r.now-t.since > longSearch*r.slowestTrip {
		t.until = min(ask.expires, r.now+r.patience)
	}
}

func (r *replica) startPolicy() {
	r.moving.planAt = never
	if r.policy.NewMover != nil {
		r.moving.mover = r.policy.NewMover(r.here)
		r.planSoon()
	}
	if r.policy.Ration {
		r.rationing = newRationer(r)
	}
}

// planSoon notes a change, and has the mover plan at the next tick of its period.
func (r *replica) planSoon() {
	if m := &r.moving; m.mover != nil && m.planAt == never {
		every := cmp.Or(r.policy.Every, r.GossipEvery)
		m.planAt = r.now - r.now%every + every
		r.wakeBy(m.planAt)
	}
}

func (r *replica) observe(amount int64) {
	r.moving.mover.Observe(r.now, amount, max(amount-r.Balance(), 0))
	r.planSoon()
}

func (r *replica) planMoves() {
	r.moving.planAt = never
	r.site = Site{
		Now: r.now, Scarce: r.rationing != nil && r.rationing.isScarce(), Restarted: r.restarted(), Balance: r.Balance(),
		Neighbours: r.site.Neighbours[:0], replica: r,
	}
	for i := range r.links {
		r.site.Neighbours = append(r.site.Neighbours, r.neighbour(&r.links[i]))
	}
	r.moving.mover.Plan(&r.site)
}

func (r *replica) neighbour(l *link) Neighbour {
	silent := l.inDoubt(r.now)
	return Neighbour{
		Replica: l.replica, Balance: r.scope.balanceOf(l), Weight: l.advert.Weight,
		Silent: silent, Asked: !silent && l.lacks(l.wishes.sent), seen: l.advert.Seen,
	}
}

// give makes a move of the mover's, and reports whether it could.
func (r *replica) give(l *link, amount int64) bool {
	if l == nil || amount <= 0 || !r.line.isEmpty() || r.now < r.moving.truce.until {
		return false
	}
	return r.transfer(l, amount, wire.WithGossip) == nil
}

// hearWish heeds a wish once, even if a later message has overtaken it.
func (r *replica) hearWish(l *link, m *wire.Message) {
	if m.Seq <= l.wishes.heard || r.moving.mover == nil || !r.line.isEmpty() {
		return
	}
	l.wishes.heard = m.Seq
	r.lend(l, m.Wish)
}

// lend answers a wish, or in a truce puts that off: the peer may have no cause to wish again.
func (r *replica) lend(l *link, amount int64) {
	if until := r.moving.truce.until; r.now < until {
		l.wishes.putOff = amount
		r.wakeBy(until)
		return
	}
	l.wishes.putOff = 0
	if r.line.isEmpty() {
		r.give(l, min(r.moving.mover.Lend(r.Balance(), r.neighbour(l), amount), r.Balance()))
	}
}
