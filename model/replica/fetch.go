package replica

import (
	"math"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model/route"
)

// fetcher finds budget for those that wait. It asks only its neighbours, and each
// of them fetches what it lacks in the same way, by its own view.
type fetcher struct {
	*waiting
	scope scope
	poll  poll
	// patience is how long a spend waits for a silent link before it is refused.
	patience time.Duration
	// A round is one pass over the routes; a link that declines is out until the
	// next. pause is the time between two rounds.
	roundStart, nextRound, pause time.Duration
	// The spend that the last plea was for, and since when. Until yieldUntil, a policy gives nothing away.
	pleading                  wire.Ticket
	pleadingSince, yieldUntil time.Duration
}

// patienceInRoundTrips is enough tries to tell a cut from heavy loss.
const patienceInRoundTrips = 32

func newFetcher(w *waiting, s scope) fetcher {
	f := fetcher{waiting: w, scope: s}
	for i := range f.links {
		f.pause = max(f.pause, f.links[i].roundTrip)
	}
	f.patience = min(f.Timeout/2, patienceInRoundTrips*f.pause)
	f.poll = poll{peers: w.peers, startedAt: longAgo, trust: max(min(f.Timeout, longestTrust), 4*f.pause)}
	return f
}

// fetch asks for what the waiting lack, and reports whether the first in line has
// a reason to go on waiting.
func (f *fetcher) fetch(first *waiter, held int64) bool {
	coming, needed := f.followUp(first), f.units()
	if f.provide(needed, held+coming) {
		return true
	}
	if first.asker != nil && f.hasExhausted(first.search) {
		return coming > 0
	}
	if f.askOnGoodRoutes(first, needed, held) || first.need <= held+coming {
		return true
	}
	hopeful := f.isHopeful(first, first.need-held)
	if hopeful {
		f.probeIfInDoubt()
		if f.askOnAnyRoute(first, first.need-held) {
			return true
		}
	}
	if first.asker != nil {
		return coming > 0 // else it is declined at once, since its sender may know another way
	}
	if f.poll.start(first.arrived) {
		f.scope.refresh()
	}
	switch {
	case f.poll.open():
		f.fruitless = 0
		if f.awaitNextRound(first.arrived + f.Timeout/2) {
			return true
		}
		return hopeful && held > 0 && f.awaitNextRound(f.fetchedAt+f.patience)
	case !hopeful || f.isChasingSignposts(first):
		return held > 0 && f.awaitStragglers()
	}
	return f.awaitNextRound(max(first.arrived, f.progressAt) + f.patience)
}

// notePlea has background moves give way to a spend that keeps coming back. Each replica that its search
// empties would otherwise wish for part of what is left, and the search would chase ever smaller shares.
func (f *fetcher) notePlea(p *plea) {
	const longSearch = 4 // round trips
	if p.Ticket != f.pleading {
		f.pleading, f.pleadingSince = p.Ticket, f.now
	} else if f.now-f.pleadingSince > longSearch*f.pause {
		f.yieldUntil = min(p.expires, f.now+f.patience)
	}
}

// awaitNextRound reports whether there is time for one.
func (f *fetcher) awaitNextRound(until time.Duration) bool {
	if f.now >= until {
		return false
	}
	if f.nextRound <= f.now {
		f.nextRound = f.now + f.pause
	}
	f.wakeBy(min(f.nextRound, until))
	return true
}

// awaitStragglers reports that an ask has brought budget too lately to give up. More may be on its way
// between two other replicas, which no advert shows until it has landed.
func (f *fetcher) awaitStragglers() bool {
	return f.NeighboursOnly && f.awaitNextRound(f.fetchedAt+min(2*(f.pause+f.GossipEvery), f.patience))
}

// isChasingSignposts reports that only signposts give hope, and that whole rounds over
// working links have brought nothing. They may well point to this replica's own balance.
func (f *fetcher) isChasingSignposts(first *waiter) bool {
	const enoughRounds = 2
	return f.fruitless >= enoughRounds && f.scope.value() < first.need && !f.anyInDoubt()
}

// hasExhausted reports that a search has been here before, and found no more. Turning it
// back at once has it visit each link once, where it would otherwise try every path.
func (f *fetcher) hasExhausted(s search) bool {
	for i := range f.links {
		if f.links[i].exhausted == s {
			return true
		}
	}
	return false
}

// isHopeless reports that a view which was lately made sure of holds too little for an
// amount, after the spends that wait here.
func (f *fetcher) isHopeless(amount int64) bool {
	return f.poll.isFresh() && !f.scope.mayHold(amount+min(f.spendUnits, math.MaxInt64-amount)) && f.poll.isSure()
}

// showsTooLittle reports that a sure view holds less than the spends that wait here. It
// starts a poll if one that is not sure does.
func (f *fetcher) showsTooLittle() bool {
	if f.scope.mayHold(f.spendUnits) {
		return false
	}
	if f.poll.start(f.spends.At(f.spends.Len() - 1).arrived) {
		f.scope.refresh()
	}
	return f.poll.isSure()
}

// renewView keeps the view sure while spends are refused on it.
func (f *fetcher) renewView() {
	if f.poll.renew(max(2*f.pause, f.poll.trust/4)) {
		f.scope.refresh()
	}
}

// askOnGoodRoutes asks for as many of the waiting as it can, in their order,
// without touching a neighbour that is silent, is short itself, or has lately
// declined. It reports whether that provides for the first.
func (f *fetcher) askOnGoodRoutes(first *waiter, needed, held int64) bool {
	need := f.newNeed(first, needed-held)
	for i := range f.links {
		l := &f.links[i]
		if l.inDoubt(f.now) || l.isAsked() || l.declinedSince(f.now-f.Timeout) {
			need.Avoid = append(need.Avoid, l.replica)
		}
	}
	plan := f.scope.plan(need)
	if plan.Outcome == route.Unreachable {
		if need.Deficit = f.fitting(first, held+plan.Reachable) - held; need.Deficit <= 0 {
			return false
		}
		plan = f.scope.plan(need)
	}
	f.ask(plan, first)
	return true
}

// fitting returns how much of a supply that is too small for all is worth
// fetching. A plea can use any part; a spend is whole or nothing.
func (f *fetcher) fitting(first *waiter, supply int64) (units int64) {
	if first.asker != nil {
		return f.partFor(first, supply)
	}
	spends := &f.spends
	for i := 0; i < spends.Len() && spends.At(i).amount <= supply-units; i++ {
		units += spends.At(i).amount
	}
	return units
}

// partFor returns a supply that is too small for a plea, or 0 if that has dragged on. A view shows
// what has just passed through as still to be had, so the same few units could be asked for again and again,
// where declining lets the next round try the neighbours that are being left out.
func (f *fetcher) partFor(first *waiter, supply int64) int64 {
	if first.ticket == f.pleading && f.now-max(first.arrived, f.pleadingSince) > f.patience {
		return 0
	}
	return supply
}

// askOnAnyRoute asks for the first in line alone, also from neighbours that are
// short themselves, and by detours to those whose own link is silent.
func (f *fetcher) askOnAnyRoute(first *waiter, deficit int64) bool {
	if f.nextRound != 0 && f.nextRound <= f.now {
		f.roundStart, f.nextRound = f.nextRound, 0
		if f.round, f.fruitless = f.round+1, f.fruitless+1; first.asker == nil {
			first.round = f.round
		}
	}
	need := f.newNeed(first, deficit)
	for i := range f.links {
		if l := &f.links[i]; l.declinedSince(max(first.arrived, f.roundStart)) {
			need.Avoid = append(need.Avoid, l.replica)
		} else if l.inDoubt(f.now) {
			need.Cut = append(need.Cut, l.replica)
		}
	}
	plan := f.scope.plan(need)
	if plan.Outcome == route.Unreachable && first.asker != nil && f.partFor(first, plan.Reachable) > 0 {
		need.Deficit = plan.Reachable
		plan = f.scope.plan(need)
	}
	f.ask(plan, first)
	return plan.Outcome == route.Routed
}

// isHopeful reports whether the first in line could be helped if all links worked.
func (f *fetcher) isHopeful(first *waiter, deficit int64) bool {
	if first.asker != nil {
		deficit = 1
	} else if f.anyInDoubt() && f.scope.mayHold(first.need) {
		return true
	}
	return f.scope.plan(f.newNeed(first, deficit)).Outcome == route.Routed
}

// newNeed starts a need that does not lead back to where the request came from.
func (f *fetcher) newNeed(first *waiter, deficit int64) *route.Need {
	need := &f.need
	need.To, need.Deficit, need.Avoid, need.Cut = f.here, deficit, need.Avoid[:0], need.Cut[:0]
	if first.asker != nil {
		need.Avoid = append(need.Avoid, first.asker.replica, f.replicaOf(first.ticket.Origin))
	}
	return need
}
