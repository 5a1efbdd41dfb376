package replica

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model/route"
)

// search finds budget for the first in the [line], and decides when to give up.
//
// [replica.serveLine] calls [search.pursue] after each input that leaves someone waiting.
//
// A replica asks only its neighbours. One that holds too little gives what it has, and
// relays the ask: it searches for the rest in the same way, by its own view. A relay never
// waits. If it sees no way on, it declines, since its asker may know another.
//
// The replica at which the spend waits does wait. At each step it is in one [phase]:
//
//	fetching   open asks cover the spend
//	polling    they do not, and a [poll] is bringing the view up to date
//	retrying   the view shows budget that did not come, so it asks again in rounds
//	hopeless   the view is up to date, and shows too little: the spend is refused
//
// Under gossip.scope: neighbours, the view of all that lies further off is signposts, which say
// which way budget is but not how much. Two rounds on those alone that bring nothing are hopeless too.
// A link is in doubt once its peer has let a reply fall overdue.
//
// Fetching ends by itself, since each ask is met, is declined or times out with its link.
// Polling and retrying end at the search's one deadline. That is one patience after the spend
// arrived, and only progress, which is any grant to this replica, extends it. Whatever the phase,
// the request's own timeout ends the wait.
//
// An ask carries a ticket, which names the spend that it is for, and a landmark, which is one replica
// that it has passed. So the asks of a round cannot go on for ever. An ask that has come round in a circle
// is declined ([search.cameRound]), and so is one that comes to a relay which has done all that it
// can in this round ([search.isExhausted]). So a round visits each link about once.
//
// It holds that a link's ourAsk is open exactly while donors lists the link, and that
// none is open while the line is empty.
type search struct {
	peers *peers
	line  *line
	scope scope
	poll  *poll

	donors   []*link
	deadline time.Duration

	// A round is one pass over the routes. A neighbour that declines is left out until the next.
	round      uint64
	roundStart time.Duration
	nextRound  time.Duration // when the next may start, or 0 if none is planned
	dryRounds  int           // those begun since the last progress or poll
}

// phase is where the search for one of the replica's own spends stands.
type phase uint8

const (
	fetching phase = iota
	polling
	retrying
	hopeless
)

// attempt names one round of the search for one spend, at every replica that it reaches.
type attempt struct {
	ticket wire.Ticket
	round  uint64
}

// ourAsk is the search's part of a link: what this replica asks of the peer.
type ourAsk struct {
	wire.Ask
	declinedAt time.Duration // when the peer last declined one, unless it has given since
}

func (a *ourAsk) isOpen() bool { return a.Number != 0 }

// patienceOf returns how long a search goes on without progress. It is counted in round trips on
// the slowest link: enough to tell a cut from heavy loss and, where asks are relayed, two
// for each replica and each link, which cover a poll and a round on a clock that runs fast.
// It is at most half the timeout, so that a refusal comes before the client gives up.
func patienceOf(c *cluster) time.Duration {
	const fewestTrips = 32
	var slowest time.Duration
	linkEnds := 0
	for _, own := range c.Links {
		linkEnds += len(own)
		for _, to := range own {
			slowest = max(slowest, roundTripOf(to, c.Config))
		}
	}
	trips := time.Duration(fewestTrips)
	if !c.mesh {
		trips = max(trips, time.Duration(2*len(c.Links)+linkEnds))
	}
	return min(c.Timeout/2, trips*min(slowest, never/trips))
}

// pursue asks for what the line lacks beyond the balance, and reports whether the first in
// line has a reason to go on waiting.
func (s *search) pursue(first *waiter, held int64) bool {
	coming := s.followUp(first)
	if s.line.units() <= held+coming {
		s.line.markProvided()
		return true
	}
	if first.asker != nil {
		return s.relay(first, held, coming)
	}
	switch s.advance(first, held, coming) {
	case fetching:
		return true
	case polling, retrying:
		return s.awaitNextRound(first)
	default:
		return false
	}
}

// advance does what can be done now for one of the replica's own spends.
func (s *search) advance(first *waiter, held, coming int64) phase {
	asked := s.askOnGoodRoutes(first, held)
	if asked || first.need <= held+coming {
		return fetching
	}
	outlook := s.outlook(first, held)
	if outlook != nothing {
		s.peers.probeIfInDoubt()
		s.beginRoundIfDue(first)
		asked = s.askOnAnyRoute(first, held)
		if asked {
			return fetching
		}
	}
	s.poll.startIfStale(first.arrived)
	if s.poll.isOpen() {
		s.dryRounds = 0
		return polling
	}
	// Signposts may well point to this replica's own balance, so they get only a few rounds.
	const roundsForSignposts = 2
	if outlook == budget || outlook == signposts && s.dryRounds < roundsForSignposts {
		return retrying
	}
	return hopeless
}

// outlook is what a view shows to a spend that is short.
type outlook uint8

const (
	nothing   outlook = iota
	signposts         // they point to budget, but do not say how much
	budget            // enough, if all links worked and all in transit had landed
)

func (s *search) outlook(first *waiter, held int64) outlook {
	switch {
	case s.peers.anyInDoubt() && s.scope.mayHold(first.need):
		return budget
	case s.peers.NeighboursOnly && s.scope.value() >= first.need:
		return budget
	case s.scope.plan(s.newNeed(first, first.need-held)).Outcome != route.Routed:
		return nothing
	case s.peers.NeighboursOnly:
		return signposts
	}
	return budget
}

// awaitNextRound reports whether the deadline leaves time to wait.
func (s *search) awaitNextRound(first *waiter) bool {
	now := s.peers.now
	s.deadline = max(s.deadline, first.arrived+s.peers.patience)
	if now >= s.deadline {
		return false
	}
	if s.nextRound <= now {
		s.nextRound = now + s.peers.slowestTrip
	}
	s.peers.wakeBy(min(s.nextRound, s.deadline))
	return true
}

func (s *search) beginRoundIfDue(first *waiter) {
	if s.nextRound == 0 || s.nextRound > s.peers.now {
		return
	}
	s.roundStart = s.nextRound
	s.nextRound = 0
	s.round++
	s.dryRounds++
	first.round = s.round
}

// noteProgress is told that budget has come in, and by which link if that is known.
func (s *search) noteProgress(source *link) {
	s.deadline = s.peers.now + s.peers.patience
	s.dryRounds = 0
	if source != nil {
		source.ourAsk.declinedAt = longAgo
	}
}

// nextSpend is told that the oldest spend has had its answer. The next may have the same
// ticket, and gets a round of its own so that no relay takes it for exhausted.
func (s *search) nextSpend() {
	s.round++
	s.dryRounds = 0
}

// Relaying.

// relay searches for a neighbour's ask, and reports whether anything is on its way.
func (s *search) relay(first *waiter, held, coming int64) bool {
	if s.isExhausted(first.attempt) {
		return coming > 0
	}
	asked := s.askOnGoodRoutes(first, held)
	if asked || first.need <= held+coming {
		return true
	}
	if s.scope.plan(s.newNeed(first, 1)).Outcome != route.Routed {
		return coming > 0
	}
	s.peers.probeIfInDoubt()
	asked = s.askOnAnyRoute(first, held)
	return asked || coming > 0
}

// giveUp declines the first in line, a neighbour's ask, for the rest of its round.
func (s *search) giveUp(first *waiter) {
	first.asker.theirAsk.exhausted = first.attempt
	s.decline(first.asker)
}

// isExhausted reports that this replica has done all that it can in an attempt. To turn that
// back at once has it visit each link once, where it would otherwise try every path.
func (s *search) isExhausted(a attempt) bool {
	for i := range s.peers.links {
		if s.peers.links[i].theirAsk.exhausted == a {
			return true
		}
	}
	return false
}

// hearAsk takes in the ask of a link's newest message, which may be none.
func (s *search) hearAsk(l *link, ask *wire.Ask) {
	if ask.Number != l.theirAsk.declined {
		l.theirAsk.declined = 0
	}
	if ask.Number == 0 || l.theirAsk.declined != 0 || ask.Total <= l.totals.sent {
		s.line.removeAsker(l)
		return
	}
	looped := s.cameRound(l, ask)
	s.line.putAsker(l, ask)
	if looped {
		s.decline(l)
	}
}

// cameRound reports that an ask's ticket has been here before. Replicas that plan
// on different views can ask each other in a circle, where each would wait for
// the next until the timeout. A ticket that goes round mostly meets itself. If
// others have taken its place, it meets its landmark, as in Brent's search for a cycle.
func (s *search) cameRound(l *link, ask *wire.Ask) bool {
	if ask.Landmark == s.peers.here {
		return true
	}
	if l.theirAsk.isOpen() && l.theirAsk.Ticket == ask.Ticket {
		return ask.Hops > l.theirAsk.Hops
	}
	return ask.Ticket.Origin == s.peers.session.ID ||
		slices.ContainsFunc(s.line.askers, func(other *link) bool { return other.theirAsk.Ticket == ask.Ticket })
}

func (s *search) decline(l *link) {
	l.theirAsk.declined = l.theirAsk.Number
	s.line.removeAsker(l)
	s.peers.send(l, wire.NoReply) // the asker repeats its ask until it has heard
}

// Choosing whom to ask.

// askOnGoodRoutes asks for as much of the line as it can, in its order, without touching a
// neighbour that is silent, is short itself, or has lately declined. It asks for nothing, and
// reports false, unless that covers the first.
func (s *search) askOnGoodRoutes(first *waiter, held int64) bool {
	now := s.peers.now
	need := s.newNeed(first, s.line.units()-held)
	for i := range s.peers.links {
		l := &s.peers.links[i]
		if l.inDoubt(now) || l.theirAsk.isOpen() || l.ourAsk.declinedAt >= now-s.peers.Timeout {
			need.Avoid = append(need.Avoid, l.replica)
		}
	}
	plan := s.scope.plan(need)
	if plan.Outcome == route.Unreachable {
		need.Deficit = s.line.usable(first, held+plan.Reachable) - held
		if need.Deficit <= 0 {
			return false
		}
		plan = s.scope.plan(need)
	}
	s.raiseAsks(plan, first)
	return true
}

// askOnAnyRoute asks for the first in line alone, also from neighbours that are short themselves,
// and by detours to those whose own link is silent. It reports whether it found whom to ask.
func (s *search) askOnAnyRoute(first *waiter, held int64) bool {
	need := s.newNeed(first, first.need-held)
	for i := range s.peers.links {
		l := &s.peers.links[i]
		if l.ourAsk.declinedAt >= max(first.arrived, s.roundStart) {
			need.Avoid = append(need.Avoid, l.replica)
		} else if l.inDoubt(s.peers.now) {
			need.Cut = append(need.Cut, l.replica)
		}
	}
	plan := s.scope.plan(need)
	if plan.Outcome == route.Unreachable && first.asker != nil && plan.Reachable > 0 {
		// An asker can use a part, but gets only one in a round. A view shows what has just
		// passed through as still to be had, so a relay could fetch a few units at a time for ever.
		first.asker.theirAsk.exhausted = first.attempt
		need.Deficit = plan.Reachable
		plan = s.scope.plan(need)
	}
	s.raiseAsks(plan, first)
	return plan.Outcome == route.Routed
}

// newNeed starts a need that does not lead back to where the request came from.
func (s *search) newNeed(first *waiter, deficit int64) *route.Need {
	need := &s.peers.need
	need.To = s.peers.here
	need.Deficit = deficit
	need.Avoid = need.Avoid[:0]
	need.Cut = need.Cut[:0]
	if first.asker != nil {
		need.Avoid = append(need.Avoid, first.asker.replica, s.peers.replicaOf(first.ticket.Origin))
	}
	return need
}

// Keeping the asks.

// raiseAsks raises the ask on each link over which the plan reaches this replica.
func (s *search) raiseAsks(plan route.Plan, first *waiter) {
	for _, edge := range plan.Edges {
		if edge.To != s.peers.here || edge.Amount == 0 {
			continue
		}
		l := s.peers.linkTo(edge.From)
		total := l.totals.received + edge.Amount
		if total <= l.ourAsk.Total {
			continue
		}
		if !l.ourAsk.isOpen() {
			l.ourAsk.Number = s.peers.nextSeq()
			s.donors = append(s.donors, l)
		}
		l.ourAsk.Total = total
		l.ourAsk.makeFor(first)
		s.peers.send(l, wire.AtOnce)
	}
}

// followUp closes the asks that have been met, tells the others if an older
// request now depends on them or the same one by a longer way, and returns how
// much they are still to bring.
func (s *search) followUp(first *waiter) (coming int64) {
	for i := len(s.donors) - 1; i >= 0; i-- {
		l := s.donors[i]
		ask := &l.ourAsk
		rest := ask.Total - l.totals.received
		if rest <= 0 {
			s.dropAsk(l)
			continue
		}
		coming += rest
		if first.ticket.Before(ask.Ticket) || first.ticket == ask.Ticket && first.hops > ask.Hops {
			s.peers.send(l, wire.AtOnce)
		}
		ask.makeFor(first)
	}
	return coming
}

func (a *ourAsk) makeFor(first *waiter) {
	a.Ticket = first.ticket
	a.Round = first.round
	a.Hops = first.hops
	a.Landmark = first.landmark
}

// hearDecline takes in the number of the ask that a link's peer has declined, which may be none.
func (s *search) hearDecline(l *link, number wire.Seq) {
	if number != 0 && number == l.ourAsk.Number {
		l.ourAsk.declinedAt = s.peers.now
		s.dropAsk(l)
	}
}

// watch drops a link's open ask if the link has timed out, and else has the replica woken when it would.
func (s *search) watch(l *link) {
	if !l.inDoubt(s.peers.now) {
		s.peers.wakeBy(l.doubtAt)
		return
	}
	s.dropAsk(l)
	s.peers.probeIfInDoubt()
}

// dropAsk sends nothing: the donor learns of it with the next message, or lets it expire.
func (s *search) dropAsk(l *link) {
	if l.ourAsk.isOpen() {
		l.ourAsk.Ask = wire.Ask{}
		s.donors = without(s.donors, l)
		s.line.reconsider()
	}
}

// end is for a line that has emptied.
func (s *search) end() {
	for len(s.donors) > 0 {
		s.dropAsk(s.donors[0])
	}
}
