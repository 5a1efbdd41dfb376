package replica

import (
	"cmp"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
)

// moving is the replica's side of its policy's [Mover].
type moving struct {
	mover  Mover // nil if the policy has none
	planAt time.Duration
	weight int64
	seen   wire.Seen
	// The spend that the last plea was for, and since when. Until yieldUntil, a policy gives nothing away.
	pleading                  wire.Ticket
	pleadingSince, yieldUntil time.Duration
}

func (r *replica) startMover() {
	if r.moving.planAt = never; r.policy.NewMover != nil {
		r.moving.mover = r.policy.NewMover(r.here)
		r.stir()
	}
	if r.policy.Ration {
		r.rationer = newRationer(&r.peers, r.scope)
	}
}

// stir notes a change, and has the mover plan at the next tick of its period.
func (r *replica) stir() {
	if m := &r.moving; m.mover != nil && m.planAt == never {
		every := cmp.Or(r.policy.Every, r.GossipEvery)
		m.planAt = r.now - r.now%every + every
		r.wakeBy(m.planAt)
	}
}

func (r *replica) observe(amount int64) {
	r.moving.mover.Observe(r.now, amount, max(amount-r.Balance(), 0))
	r.stir()
}

func (r *replica) planMoves() {
	m := &r.moving
	m.planAt = never
	r.site = Site{
		Now: r.now, Scarce: r.rationer != nil && r.rationer.scarce, Restarted: r.restarted(), Balance: r.Balance(),
		Neighbours: r.site.Neighbours[:0], replica: r,
	}
	for i := range r.links {
		r.site.Neighbours = append(r.site.Neighbours, r.neighbour(&r.links[i]))
	}
	m.mover.Plan(&r.site)
}

func (r *replica) neighbour(l *link) Neighbour {
	silent := l.inDoubt(r.now)
	return Neighbour{Replica: l.replica, Balance: r.scope.balanceOf(l), Weight: l.advert.Weight, Silent: silent, Asked: !silent && l.lacks(l.wished), seen: l.advert.Seen}
}

func (r *replica) give(l *link, amount int64) bool {
	return l != nil && r.waiting.empty() && r.now >= r.moving.yieldUntil && amount > 0 && r.transfer(l, amount, wire.WithGossip) == nil
}

// hearWish heeds a wish once, even if a later message has overtaken it.
func (r *replica) hearWish(l *link, m *wire.Message) {
	if m.Seq <= l.wishHeard || r.moving.mover == nil || !r.waiting.empty() {
		return
	}
	l.wishHeard, l.wishOpen = m.Seq, m.Wish
	r.lend(l)
}

// lend answers a link's open wish, or puts that off. The peer may have no cause to wish again.
func (r *replica) lend(l *link) {
	if r.now < r.moving.yieldUntil {
		r.wakeBy(r.moving.yieldUntil)
		return
	}
	if r.waiting.empty() {
		r.give(l, min(r.moving.mover.Lend(r.Balance(), r.neighbour(l), l.wishOpen), r.Balance()))
	}
	l.wishOpen = 0
}

// notePlea has background moves give way to a spend that keeps coming back. Each replica that its search
// empties would otherwise wish for part of what is left, and the search would chase ever smaller shares.
func (r *replica) notePlea(p *plea) {
	const longSearch = 4 // round trips
	m := &r.moving
	if p.Ticket != m.pleading {
		m.pleading, m.pleadingSince = p.Ticket, r.now
	} else if r.now-m.pleadingSince > longSearch*r.search.pause {
		m.yieldUntil = min(p.expires, r.now+r.patience)
	}
}
