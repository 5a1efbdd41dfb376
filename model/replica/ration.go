package replica

import "github.com/escrowsim/escrowsim/internal/protocol/wire"

// admits reports whether a spend may be served or wait, or is to be refused at once.
func (r *replica) admits(amount int64) bool {
	if r.rationer == nil || amount <= 0 {
		return true
	}
	free := r.Balance()
	if r.waiting.reserved {
		free = max(free-r.waiting.units(), 0)
	}
	r.stir()
	return r.rationer.admit(amount, free, r.now-r.fetcher.poll.trust)
}

func (r *replica) shareDeposit(amount int64) {
	s := r.rationer
	if s == nil {
		return
	}
	if s.noteDeposit(); !s.exists() && s.recurredAt == r.now {
		s.regrow()
		s.announce(r.Balance())
	}
	r.shareOn(amount, nil)
}

func (r *replica) hearSupply(l *link, heard wire.Supply) {
	s := r.rationer
	if s == nil || heard.Depth == 0 && (!s.planted || heard == l.branch.heard) {
		return
	}
	s.plant()
	moved := heard.Place != l.branch.heard.Place || !s.isPlaced(l)
	units := s.hear(l, heard)
	if moved || !s.exists() {
		s.regrow()
		s.announce(r.Balance())
	}
	r.shareOn(units, l)
	r.stir()
}

// shareOn passes on the others' parts of what has come by a link, or as a deposit.
func (r *replica) shareOn(units int64, from *link) {
	if s := r.rationer; units > 0 && s.exists() {
		units = min(units, r.Balance())
		s.appetite.addSupply(r.now, units)
		r.handOut(units, s.appetite.want(r.Balance()-units), from)
	}
}

// handOut grants at once, so that this replica's own clients cannot take the others'
// portions. Deposits leave together with the next round of gossip, and relays send them straight on.
func (r *replica) handOut(units, ownWant int64, from *link) {
	units = min(units, max(r.Balance()-r.waiting.units(), 0))
	for _, p := range r.rationer.divide(units, ownWant, from) {
		if l := p.link; l != nil && p.units > 0 && r.grant(l.peer.ID, p.units) == nil {
			l.granted, l.branch.passed = r.lastSeq, l.branch.passed+p.units
			if from != nil && l.branch.relayAt <= r.now {
				l.branch.relayAt = r.now + r.GossipEvery/2
				r.send(l, wire.WithGossip)
			}
		}
	}
}

// reviewSupply comes before each plan, and reports whether stock is scarce.
func (r *replica) reviewSupply() (scarce bool) {
	s := r.rationer
	if s == nil || !s.planted {
		return false
	}
	s.regrow()
	if scarce = s.isScarce(r.Balance()); scarce {
		r.handOut(s.appetite.spare(r.Balance())/grains, 0, nil)
	}
	s.announce(r.Balance())
	if scarce && r.Balance() > 0 || s.isLively(r.now-r.fetcher.poll.trust) {
		// Time alone changes what is spare.
		r.moving.stirAt = r.now + max(s.appetite.span/fadeSteps, r.policy.Every)
	}
	return scarce
}
