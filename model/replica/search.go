package replica

import (
	"math"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model/route"
)

type search struct {
	*waiting
	scope scope
	poll  poll
	pause time.Duration

	deadline              time.Duration
	round                 uint64
	dryRounds             int
	roundStart, nextRound time.Duration
}

type phase uint8

const (
	fetching phase = iota
	polling
	retrying
	over
)

func newSearch(w *waiting, sc scope) search {
	s := search{waiting: w, scope: sc}
	for i := range s.links {
		s.pause = max(s.pause, s.links[i].roundTrip)
	}
	s.poll = poll{peers: w.peers, startedAt: longAgo, trust: max(min(s.Timeout, longestTrust), 4*s.pause)}
	return s
}

func patienceOf(c *cluster) time.Duration {
	var slowest time.Duration
	ends := 0
	for _, own := range c.Links {
		ends += len(own)
		for _, to := range own {
			slowest = max(slowest, roundTripOf(to, c.Config))
		}
	}
	trips := time.Duration(32)
	if !c.mesh {
		trips = max(trips, time.Duration(2*len(c.Links)+ends))
	}
	return min(c.Timeout/2, trips*min(slowest, never/trips))
}

func (s *search) goesOn(first *waiter, held int64) bool {
	switch s.advance(first, held) {
	case fetching:
		return true
	case over:
		return false
	}
	s.deadline = max(s.deadline, first.arrived+s.patience)
	if s.now >= s.deadline {
		return false
	}
	if s.nextRound <= s.now {
		s.nextRound = s.now + s.pause
	}
	s.wakeBy(min(s.nextRound, s.deadline))
	return true
}

func (s *search) advance(first *waiter, held int64) phase {
	coming, needed := s.followUp(first), s.units()
	if s.provide(needed, held+coming) {
		return fetching
	}
	if first.asker != nil {
		if !s.hasExhausted(first.attempt) {
			if s.askOnGoodRoutes(first, needed, held) || first.need <= held+coming {
				return fetching
			}
			if s.isHopeful(first, 1) {
				s.probeIfInDoubt()
				if s.askOnAnyRoute(first, first.need-held) {
					return fetching
				}
			}
		}
		if coming > 0 {
			return fetching
		}
		return over
	}
	if s.askOnGoodRoutes(first, needed, held) || first.need <= held+coming {
		return fetching
	}
	hopeful := s.isHopeful(first, first.need-held)
	if hopeful {
		s.probeIfInDoubt()
		if s.nextRound != 0 && s.nextRound <= s.now {
			s.roundStart, s.nextRound = s.nextRound, 0
			s.round++
			s.dryRounds++
			first.round = s.round
		}
		if s.askOnAnyRoute(first, first.need-held) {
			return fetching
		}
	}
	if s.poll.start(first.arrived) {
		s.scope.refresh()
	}
	switch {
	case s.poll.open():
		s.dryRounds = 0
		return polling
	case hopeful && !s.isChasingSignposts(first):
		return retrying
	}
	return over
}

func (s *search) extend() { s.deadline = s.now + s.patience }

func (s *search) noteBudget() {
	s.extend()
	s.dryRounds = 0
}

func (s *search) nextSpend() {
	s.round++
	s.dryRounds = 0
}

// isChasingSignposts reports that only signposts give hope, and that whole rounds over
// working links have brought nothing. They may well point to this replica's own balance.
func (s *search) isChasingSignposts(first *waiter) bool {
	const enoughRounds = 2
	return s.dryRounds >= enoughRounds && s.scope.value() < first.need && !s.anyInDoubt()
}

// hasExhausted reports that a search has been here before, and found no more. Turning it
// back at once has it visit each link once, where it would otherwise try every path.
func (s *search) hasExhausted(a attempt) bool {
	for i := range s.links {
		if s.links[i].exhausted == a {
			return true
		}
	}
	return false
}

// isHopeless reports that a view which was lately made sure of holds too little for an
// amount, after the spends that wait here.
func (s *search) isHopeless(amount int64) bool {
	return s.poll.isFresh() && !s.scope.mayHold(amount+min(s.spendUnits, math.MaxInt64-amount)) && s.poll.isSure()
}

// showsTooLittle reports that a sure view holds less than the spends that wait here. It
// starts a poll if one that is not sure does.
func (s *search) showsTooLittle() bool {
	if s.scope.mayHold(s.spendUnits) {
		return false
	}
	if s.poll.start(s.spends.At(s.spends.Len() - 1).arrived) {
		s.scope.refresh()
	}
	return s.poll.isSure()
}

// renewView keeps the view sure while spends are refused on it.
func (s *search) renewView() {
	if s.poll.renew(max(2*s.pause, s.poll.trust/4)) {
		s.scope.refresh()
	}
}

// askOnGoodRoutes asks for as many of the waiting as it can, in their order,
// without touching a neighbour that is silent, is short itself, or has lately
// declined. It reports whether that provides for the first.
func (s *search) askOnGoodRoutes(first *waiter, needed, held int64) bool {
	need := s.newNeed(first, needed-held)
	for i := range s.links {
		l := &s.links[i]
		if l.inDoubt(s.now) || l.isAsked() || l.declinedSince(s.now-s.Timeout) {
			need.Avoid = append(need.Avoid, l.replica)
		}
	}
	plan := s.scope.plan(need)
	if plan.Outcome == route.Unreachable {
		if need.Deficit = s.fitting(first, held+plan.Reachable) - held; need.Deficit <= 0 {
			return false
		}
		plan = s.scope.plan(need)
	}
	s.ask(plan, first)
	return true
}

// fitting returns how much of a supply that is too small for all is worth
// fetching. A plea can use any part; a spend is whole or nothing.
func (s *search) fitting(first *waiter, supply int64) (units int64) {
	if first.asker != nil {
		if supply >= first.need {
			return supply
		}
		return 0
	}
	spends := &s.spends
	for i := 0; i < spends.Len() && spends.At(i).amount <= supply-units; i++ {
		units += spends.At(i).amount
	}
	return units
}

// askOnAnyRoute asks for the first in line alone, also from neighbours that are
// short themselves, and by detours to those whose own link is silent.
func (s *search) askOnAnyRoute(first *waiter, deficit int64) bool {
	need := s.newNeed(first, deficit)
	for i := range s.links {
		if l := &s.links[i]; l.declinedSince(max(first.arrived, s.roundStart)) {
			need.Avoid = append(need.Avoid, l.replica)
		} else if l.inDoubt(s.now) {
			need.Cut = append(need.Cut, l.replica)
		}
	}
	plan := s.scope.plan(need)
	if plan.Outcome == route.Unreachable && first.asker != nil && plan.Reachable > 0 {
		first.asker.exhausted = first.attempt
		need.Deficit = plan.Reachable
		plan = s.scope.plan(need)
	}
	s.ask(plan, first)
	return plan.Outcome == route.Routed
}

// isHopeful reports whether the first in line could be helped if all links worked.
func (s *search) isHopeful(first *waiter, deficit int64) bool {
	if first.asker != nil {
		deficit = 1
	} else if s.anyInDoubt() && s.scope.mayHold(first.need) || s.NeighboursOnly && s.scope.value() >= first.need {
		return true
	}
	return s.scope.plan(s.newNeed(first, deficit)).Outcome == route.Routed
}

// newNeed starts a need that does not lead back to where the request came from.
func (s *search) newNeed(first *waiter, deficit int64) *route.Need {
	need := &s.need
	need.To, need.Deficit, need.Avoid, need.Cut = s.here, deficit, need.Avoid[:0], need.Cut[:0]
	if first.asker != nil {
		need.Avoid = append(need.Avoid, first.asker.replica, s.replicaOf(first.ticket.Origin))
	}
	return need
}

// ask raises the ask on each link over which the plan reaches this replica.
func (w *waiting) ask(plan route.Plan, first *waiter) {
	for _, edge := range plan.Edges {
		if edge.To != w.here || edge.Amount == 0 {
			continue
		}
		l := w.linkTo(edge.From)
		total := l.received + edge.Amount
		if total <= l.ask.Total {
			continue
		}
		if !l.asking() {
			l.ask.Number = w.nextSeq()
			w.asking = append(w.asking, l)
		}
		l.ask.Total = total
		first.sign(&l.ask)
		w.send(l, wire.AtOnce)
	}
}

// followUp closes the asks that have been met, tells the others if an older
// request now depends on them or the same one by a longer way, and returns how
// much they are still to bring.
func (w *waiting) followUp(first *waiter) (coming int64) {
	for i := len(w.asking) - 1; i >= 0; i-- {
		l := w.asking[i]
		rest := l.ask.Total - l.received
		if rest <= 0 {
			w.dropAsk(l)
			continue
		}
		coming += rest
		if first.ticket.Before(l.ask.Ticket) || first.ticket == l.ask.Ticket && first.hops > l.ask.Hops {
			w.send(l, wire.AtOnce)
		}
		first.sign(&l.ask)
	}
	return coming
}

// sign makes an ask the waiter's.
func (first *waiter) sign(ask *wire.Ask) {
	ask.Ticket, ask.Round, ask.Hops, ask.Landmark = first.ticket, first.round, first.hops, first.landmark
}

// plea is a neighbour's ask, as the donor keeps it. Its Number is 0 if there is none.
type plea struct {
	wire.Ask
	arrived, expires time.Duration
}

// hearAsk brings a link's plea in line with the ask in its newest message.
func (w *waiting) hearAsk(l *link, ask *wire.Ask) {
	if ask.Number != l.declined {
		l.declined = 0
	}
	if ask.Number == 0 || l.declined != 0 || ask.Total <= l.sent {
		w.closePlea(l)
		return
	}
	looped := w.cameRound(l, ask)
	w.setPlea(l, ask)
	if looped {
		w.decline(l)
	}
}

// cameRound reports that an ask's ticket has been here before. Replicas that plan
// on different views can ask each other in a circle, where each would wait for
// the next until the deadline. A ticket that goes round mostly meets itself. If
// others have taken its place, it meets its landmark, as in Brent's search for a cycle.
func (w *waiting) cameRound(l *link, ask *wire.Ask) bool {
	if ask.Landmark == w.here {
		return true
	}
	if l.isAsked() && l.plea.Ticket == ask.Ticket {
		return ask.Hops > l.plea.Hops
	}
	return ask.Ticket.Origin == w.session.ID ||
		slices.ContainsFunc(w.askers, func(other *link) bool { return other.plea.Ticket == ask.Ticket })
}

func (w *waiting) decline(l *link) {
	l.declined = l.plea.Number
	w.closePlea(l)
	w.send(l, wire.NoReply) // the asker repeats its ask until it has heard
}
