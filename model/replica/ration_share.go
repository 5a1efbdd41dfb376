package replica

import (
	"math/bits"

	"github.com/escrowsim/escrowsim/internal/base/muldiv"
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
)

// portion is the part of some budget that goes down a link or, if that is nil, stays.
type portion struct {
	link        *link
	want, units int64
	credit      *int64
}

// sums returns Want and Slack of [wire.Supply], for all of the tree but what lies beyond one link.
func (s *rationer) sums(balance int64, without *link) (want, slack int64) {
	a := &s.appetite
	a.fade(s.replica.now)
	want = a.want(balance)
	slack = a.slack(balance) + a.inGrains(s.tree.outside)
	for _, l := range s.tree.branches {
		if l != without {
			want += l.branch.heard.Want
			slack += l.branch.heard.Slack
		}
	}
	return want, slack
}

// shareOn passes on the others' parts of what has come by a link, or as a deposit.
func (s *rationer) shareOn(units int64, from *link) {
	if r := s.replica; units > 0 && s.tree.exists() {
		units = min(units, r.Balance())
		s.appetite.addSupply(r.now, units, from == nil)
		s.handOut(units, s.appetite.want(r.Balance()-units), from)
	}
}

// handOut grants at once, so that this replica's own clients cannot take the others'
// portions. Deposits leave together with the next round of gossip, and relays send them straight on.
func (s *rationer) handOut(units, ownWant int64, from *link) {
	r := s.replica
	units = min(units, max(r.Balance()-r.line.units(), 0))
	for _, p := range s.divide(units, ownWant, from) {
		l := p.link
		if l == nil || p.units <= 0 {
			continue
		}
		if err := r.grantOn(l, p.units); err != nil {
			continue
		}
		l.branch.passed += p.units
		if from != nil && l.branch.relayAt <= r.now {
			l.branch.relayAt = r.now + r.GossipEvery/2
			r.send(l, wire.WithGossip)
		}
	}
}

// divide parts some units by want, between the replica and all branches but the one that they
// came by. What rounding takes from a portion is kept as its credit, and made good later.
func (s *rationer) divide(units, ownWant int64, from *link) []portion {
	const whole = 1 << 20 // of credit
	portions, total := s.portions[:0], ownWant
	if ownWant > 0 {
		portions = append(portions, portion{want: ownWant, credit: &s.credit})
	}
	for _, l := range s.tree.branches {
		if want := l.branch.heard.Want; l != from && want > 0 && !l.inDoubt(s.replica.now) {
			portions = append(portions, portion{link: l, want: want, credit: &l.branch.credit})
			total += want
		}
	}
	// A link may be down unnoticed, so no more goes out than a few spans would use.
	units = min(units, (total+grains/4-1)/(grains/4))
	left := units
	for i := range portions {
		p := &portions[i]
		high, low := bits.Mul64(uint64(units), uint64(p.want))
		share, rest := bits.Div64(high, low, uint64(total))
		p.units = int64(share)
		left -= p.units
		*p.credit += muldiv.Floor(int64(rest), whole, total)
	}
	for ; left > 0; left-- {
		best := &portions[0]
		for i := range portions {
			if *portions[i].credit > *best.credit {
				best = &portions[i]
			}
		}
		best.units++
		*best.credit -= whole
	}
	s.portions = portions
	return portions
}

// announce tells the neighbours whatever would change what they do. A fall in want is
// not among that: whoever acts on the old figure gets the new one with the acknowledgement.
func (s *rationer) announce() {
	r, t := s.replica, &s.tree
	for i := range r.links {
		l := &r.links[i]
		b, place := l.branch, t.placeFor(l)
		if !t.remembers(b.toldFedAt) {
			b.told.Place = wire.Place{} // the peer has let it lapse
		}
		mayLapse := place.Depth > 0 && t.fedAt() > b.toldFedAt+t.memory/4
		if (place != b.told.Place || mayLapse) && !l.inDoubt(r.now) {
			r.send(l, wire.WithGossip)
		}
	}
	want, slack := s.sums(r.Balance(), nil)
	scarce := slack < 0
	for _, l := range t.branches {
		b := l.branch
		wantsMore := want-b.heard.Want > b.told.Want+b.told.Want/4
		if wantsMore || scarce != b.toldScarce || scarce && t.fedAt() > b.toldFedAt+s.appetite.span/2 {
			r.send(l, wire.WithGossip)
		}
	}
}
