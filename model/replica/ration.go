package replica

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model/node"
)

// admits reports whether a spend may be served or wait, or is to be refused at once.
func (r *replica) admits(amount int64) bool {
	if r.rationer == nil || amount <= 0 {
		return true
	}
	free := r.Balance()
	if r.waiting.reserved {
		free = max(free-r.waiting.units(), 0)
	}
	r.rationer.reviewSoon()
	return r.rationer.admit(amount, free, r.lull())
}

// noteAnswer tells the rationer, if there is one, how a request has ended.
func (r *replica) noteAnswer(request *node.Request, served bool) {
	if r.rationer != nil && request.Type == node.Spend && request.Amount > 0 {
		r.rationer.noteOutcome(request.Amount, served)
	}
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
	s.reviewSoon()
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
		if s.regrow(); s.alerts < maxAlerts {
			queued := len(s.toSend)
			if s.announce(r.Balance()); len(s.toSend) > queued {
				s.alerts++
			}
		}
	}
	r.shareOn(units, l)
	s.reviewSoon()
}

// shareOn passes on the others' parts of what has come by a link, or as a deposit.
func (r *replica) shareOn(units int64, from *link) {
	if s := r.rationer; units > 0 && s.exists() {
		units = min(units, r.Balance())
		s.appetite.addSupply(r.now, units, from == nil)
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

// reviewSupply repairs the tree, and acts on what has changed since the last time.
func (r *replica) reviewSupply() {
	s := r.rationer
	s.reviewAt, s.alerts = never, 0
	s.regrow()
	_, slack := s.sums(r.Balance(), nil)
	isShort, isLively := slack < 0 && s.exists(), s.isLively(r.lull())
	// After a lull nothing is handed on, so that the stock comes to rest.
	if scarce := isShort && isLively; scarce != s.scarce {
		s.scarce = scarce
		r.stir()
	}
	if s.scarce {
		r.handOut(s.appetite.spare(r.Balance())/grains, 0, nil)
	}
	s.announce(r.Balance())
	if isLively || isShort && r.Balance() > 0 { // time alone changes what is spare
		s.reviewAt = r.now + s.appetite.span/fadeSteps
	}
}

// lull returns the time since which there must have been signs of life for stock to count as scarce.
func (r *replica) lull() time.Duration { return r.now - r.search.poll.trust }
