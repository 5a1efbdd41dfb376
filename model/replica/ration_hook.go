package replica

import (
	"math"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
)

// rationer implements [rationing]. It divides each deposit by demand, and knows when stock
// is scarce: when it would not cover the demand that has lately gone unmet. To fetch budget
// would then only move a refusal from one replica to another.
//
// It holds that a review is scheduled whenever its sums or its tree may have changed.
type rationer struct {
	replica  *replica
	tree     supplyTree
	appetite appetite
	credit   int64 // the replica's own, as for a [branch]
	portions []portion
	reviewAt time.Duration
	scarce   bool // as of the last review
	alerts   int  // announcements since the last review
}

func newRationer(r *replica) *rationer {
	span := max(2*time.Second, 8*r.GossipEvery) // the same at every replica, since their wants are compared
	memory := 16 * min(span, never/64)
	return &rationer{
		replica:  r,
		tree:     supplyTree{peers: &r.peers, scope: r.scope, deepest: r.reach() + 1, memory: memory, depositAt: longAgo, recurredAt: longAgo},
		appetite: appetite{span: span, memory: memory, most: math.MaxInt64 / int64(8*len(r.links)+8), spendAt: longAgo},
		reviewAt: never,
	}
}

// admit trusts the sums only if there have lately been signs of life, so a lone spend after a lull always goes on.
func (s *rationer) admit(amount int64) bool {
	r, a := s.replica, &s.appetite
	free := r.Balance() // that no other spend waits for
	if r.line.reserved {
		free = max(free-r.line.units(), 0)
	}
	s.reviewSoon()
	want, slack := s.sums(free, nil)
	admitted := true
	switch {
	case !s.isLively() || !a.expectsSpends || slack >= 0:
	case amount > free:
		admitted = a.inGrains(amount) > want/4 // the sums say little about so large a part of all demand
	case !a.isLarge(amount) && s.isRecent(s.tree.fedAt()):
		admitted = free-amount >= a.sizes.savingFor()
	}
	a.add(r.now, amount, free, want-a.want(free))
	return admitted
}

func (s *rationer) noteAnswer(amount int64, served bool) {
	want, _ := s.sums(0, nil)
	s.appetite.addOutcome(amount, want-s.appetite.want(0), served)
}

func (s *rationer) shareDeposit(amount int64) {
	s.tree.noteDeposit()
	if !s.tree.exists() && s.tree.recurredAt == s.replica.now {
		s.tree.regrow()
		s.announce()
	}
	s.shareOn(amount, nil)
	s.reviewSoon()
}

func (s *rationer) isScarce() bool { return s.scarce }

func (s *rationer) tell(l *link) wire.Supply {
	b := l.branch
	if b == nil {
		return wire.Supply{}
	}
	b.told = wire.Supply{Place: s.tree.placeFor(l), Passed: b.passed}
	if b.told.Depth > 0 {
		b.told.Want, b.told.Slack = s.sums(s.replica.Balance(), l)
		b.toldFedAt = s.tree.fedAt()
		b.told.Age = s.replica.now - b.toldFedAt
		b.toldScarce = b.told.Slack+b.heard.Slack < 0
	}
	return b.told
}

// maxAlerts is how often a replica may announce between two reviews. Replicas that have lost the
// root try one parent after another, and would send a message for each path through the graph.
const maxAlerts = 4

func (s *rationer) hear(l *link, supply wire.Supply) {
	r, t := s.replica, &s.tree
	if supply.Depth == 0 && (!t.planted || supply == l.branch.heard) {
		return
	}
	t.plant()
	b, most := l.branch, s.appetite.most
	moved := supply.Place != b.heard.Place || !t.isPlaced(l)
	toShare := supply.Passed - b.heard.Passed
	b.heard = supply
	b.heard.Want = min(supply.Want, most)
	b.heard.Slack = min(max(supply.Slack, -most), most)
	b.heardFedAt = r.now - l.latency - min(supply.Age, t.memory)
	if moved || !t.exists() {
		t.regrow()
		s.alert()
	}
	s.shareOn(toShare, l)
	s.reviewSoon()
}

// alert announces a change of place without waiting for the review, if it may.
func (s *rationer) alert() {
	if s.alerts >= maxAlerts {
		return
	}
	queued := len(s.replica.toSend)
	s.announce()
	if len(s.replica.toSend) > queued {
		s.alerts++
	}
}

func (s *rationer) noteRecovery() { s.reviewSoon() }

func (s *rationer) forget(l *link) {
	if l.branch != nil {
		*l.branch = branch{}
		s.tree.regrow()
		s.reviewSoon()
	}
}

func (s *rationer) wake() {
	if s.reviewAt <= s.replica.now {
		s.review()
	}
	s.replica.wakeBy(s.reviewAt)
}

// reviewSoon has the next tick of gossip bring a review, if there has ever been a tree.
func (s *rationer) reviewSoon() {
	if r := s.replica; s.tree.planted {
		s.reviewAt = min(s.reviewAt, r.now-r.now%r.GossipEvery+r.GossipEvery)
		r.wakeBy(s.reviewAt)
	}
}

// review repairs the tree, and acts on what has changed since the last time.
func (s *rationer) review() {
	r := s.replica
	s.reviewAt = never
	s.alerts = 0
	s.tree.regrow()
	_, slack := s.sums(r.Balance(), nil)
	isShort := slack < 0 && s.tree.exists()
	isLively := s.isLively()
	// After a lull nothing is handed on, so that the stock comes to rest.
	if scarce := isShort && isLively; scarce != s.scarce {
		s.scarce = scarce
		r.planSoon()
	}
	if s.scarce {
		s.handOut(s.appetite.spare(r.Balance())/grains, 0, nil)
	}
	s.announce()
	if isLively || isShort && r.Balance() > 0 { // time alone changes what is spare
		s.reviewAt = r.now + s.appetite.span/fadeSteps
	}
}

// isLively reports a recent spend here, or a recent deposit at the root. Without either there is a lull.
func (s *rationer) isLively() bool {
	return s.tree.exists() && s.isRecent(max(s.appetite.spendAt, s.tree.fedAt()))
}

// isRecent trusts a sign of life for as long as the replica trusts a poll.
func (s *rationer) isRecent(at time.Duration) bool { return at > s.replica.now-s.replica.poll.trust }
