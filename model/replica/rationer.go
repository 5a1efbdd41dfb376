package replica

import (
	"math"
	"math/bits"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/muldiv"
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
)

// rationer is the state behind [Policy.Ration]. It divides each deposit by demand, and
// knows when stock is scarce: when it would not cover the demand that has lately gone unmet.
// To fetch budget would then only move a refusal from one replica to another.
type rationer struct {
	supplyTree
	appetite appetite
	credit   int64 // the replica's own, as for a [branch]
	portions []portion
	reviewAt time.Duration
	scarce   bool // as of the last review
	alerts   int  // since the last review
}

// portion is the part of some budget that goes down a link or, if that is nil, stays.
type portion struct {
	link        *link
	want, units int64
	credit      *int64
}

func newRationer(p *peers, s scope) *rationer {
	span := max(2*time.Second, 8*p.GossipEvery) // the same at every replica, since their wants are compared
	memory := 16 * min(span, never/64)
	return &rationer{
		supplyTree: supplyTree{peers: p, scope: s, deepest: p.reach() + 1, memory: memory, depositAt: longAgo, recurredAt: longAgo},
		appetite:   appetite{span: span, memory: memory, most: math.MaxInt64 / int64(8*len(p.links)+8), spendAt: longAgo},
		reviewAt:   never,
	}
}

// sums returns Want and Slack of [wire.Supply], for all of the tree but what lies beyond one link.
func (s *rationer) sums(balance int64, without *link) (want, slack int64) {
	a := &s.appetite
	a.fade(s.now)
	want, slack = a.want(balance), a.slack(balance)+a.inGrains(s.outside)
	for _, l := range s.branches {
		if l != without {
			want, slack = want+l.branch.heard.Want, slack+l.branch.heard.Slack
		}
	}
	return want, slack
}

// reviewSoon has the next tick of gossip bring a review, if there has ever been a tree.
func (s *rationer) reviewSoon() {
	if s.planted {
		s.reviewAt = min(s.reviewAt, s.now-s.now%s.GossipEvery+s.GossipEvery)
		s.wakeBy(s.reviewAt)
	}
}

// isLively reports a spend here, or a deposit at the root, since a time.
func (s *rationer) isLively(since time.Duration) bool {
	return s.exists() && max(s.appetite.spendAt, s.fedAt()) > since
}

// admit counts a spend, and reports whether it may go on to be served or to wait. free is the
// balance that no other spend waits for. The sums are trusted only if the replica has been lively
// since a time, so a lone spend after a lull always goes on.
func (s *rationer) admit(amount, free int64, since time.Duration) bool {
	a := &s.appetite
	want, slack := s.sums(free, nil)
	admitted := true
	switch saving := a.sizes.savingFor(); {
	case !s.isLively(since) || !a.expectsSpends || slack >= 0:
	case amount > free:
		admitted = a.inGrains(amount) > want/4 // the sums say little about so large a part of all demand
	case !a.isLarge(amount) && s.fedAt() > since:
		admitted = free-amount >= saving
	}
	a.add(s.now, amount, free, want-a.want(free))
	return admitted
}

// noteOutcome counts the answer to a spend, which may come long after [rationer.admit].
func (s *rationer) noteOutcome(amount int64, served bool) {
	want, _ := s.sums(0, nil)
	s.appetite.addOutcome(amount, want-s.appetite.want(0), served)
}

// divide parts some units by want, between the replica and all branches but the one that they
// came by. What rounding takes from a portion is kept as its credit, and made good later.
func (s *rationer) divide(units, ownWant int64, from *link) []portion {
	const whole = 1 << 20 // of credit
	portions, total := s.portions[:0], ownWant
	if ownWant > 0 {
		portions = append(portions, portion{want: ownWant, credit: &s.credit})
	}
	for _, l := range s.branches {
		if want := l.branch.heard.Want; l != from && want > 0 && !l.inDoubt(s.now) {
			portions, total = append(portions, portion{link: l, want: want, credit: &l.branch.credit}), total+want
		}
	}
	// A link may be down unnoticed, so no more goes out than a few spans would use.
	units = min(units, (total+grains/4-1)/(grains/4))
	left := units
	for i := range portions {
		p := &portions[i]
		high, low := bits.Mul64(uint64(units), uint64(p.want))
		share, rest := bits.Div64(high, low, uint64(total))
		p.units, left = int64(share), left-int64(share)
		*p.credit += muldiv.Floor(int64(rest), whole, total)
	}
	for ; left > 0; left-- {
		best := &portions[0]
		for i := range portions {
			if *portions[i].credit > *best.credit {
				best = &portions[i]
			}
		}
		best.units, *best.credit = best.units+1, *best.credit-whole
	}
	s.portions = portions
	return portions
}

// tell returns what a link's next message says.
func (s *rationer) tell(l *link, balance int64) wire.Supply {
	b := l.branch
	if b.told = (wire.Supply{Place: s.placeFor(l), Passed: b.passed}); b.told.Depth > 0 {
		b.told.Want, b.told.Slack = s.sums(balance, l)
		b.toldFedAt, b.told.Age, b.toldScarce = s.fedAt(), s.now-s.fedAt(), b.told.Slack+b.heard.Slack < 0
	}
	return b.told
}

// hear takes in a link's newest message. It returns the units that have come to be shared on.
func (s *rationer) hear(l *link, heard wire.Supply) (units int64) {
	b, most := l.branch, s.appetite.most
	heard.Want, heard.Slack = min(heard.Want, most), min(max(heard.Slack, -most), most)
	units = heard.Passed - b.heard.Passed
	b.heard, b.heardFedAt = heard, s.now-l.latency-min(heard.Age, s.memory)
	return units
}

// maxAlerts is how often a replica may announce between two reviews. Replicas that have lost the
// root try one parent after another, and would send a message for each path through the graph.
const maxAlerts = 4

// announce tells the neighbours whatever would change what they do. A fall in want is
// not among that: whoever acts on the old figure gets the new one with the acknowledgement.
func (s *rationer) announce(balance int64) {
	for i := range s.links {
		l := &s.links[i]
		b, place := l.branch, s.placeFor(l)
		if !s.remembers(b.toldFedAt) {
			b.told.Place = wire.Place{} // the peer has let it lapse
		}
		if (place != b.told.Place || place.Depth > 0 && s.fedAt() > b.toldFedAt+s.memory/4) && !l.inDoubt(s.now) {
			s.send(l, wire.WithGossip)
		}
	}
	want, slack := s.sums(balance, nil)
	for _, l := range s.branches {
		b, scarce := l.branch, slack < 0
		if want-b.heard.Want > b.told.Want+b.told.Want/4 || scarce != b.toldScarce || scarce && s.fedAt() > b.toldFedAt+s.appetite.span/2 {
			s.send(l, wire.WithGossip)
		}
	}
}
