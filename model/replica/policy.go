package replica

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model/node"
)

// Policy says when budget moves. None can make a replica overspend: it only
// proposes moves, and the protocol makes those that the balance covers. The zero
// Policy moves nothing.
type Policy struct {
	// Wait has a spend that is short wait while the protocol fetches what it lacks.
	// Without it, such a spend is refused at once.
	Wait bool
	// NewMover, if set, returns a Mover for a new process of a replica.
	NewMover func(replica int) Mover
	// Every is the time between two of a Mover's plans. Zero means the gossip interval.
	Every time.Duration
	// Claims is what the simulator is to test beyond safety; most built-in policies make all.
	// A policy that does not Wait is never held to [node.Available].
	Claims node.Claims
	// Ration has the protocol share out recurring deposits by demand and, while stock is scarce,
	// refuse at once what no wait would serve. docs/internals/protocol.md has the rules.
	Ration bool
}

// Mover moves budget in the background. Like a node, it must depend on nothing
// but its calls, and a crash ends it.
type Mover interface {
	// Observe is told of each spend as it arrives, and of how much the replica lacks for it.
	Observe(now time.Duration, amount, deficit int64)
	// Plan may ask for budget and give it. It is called after the process starts,
	// and then only after something has changed, so that an idle cluster is silent.
	// Its own moves are such changes: it must come to rest by itself.
	Plan(site *Site)
	// Lend returns how much to give a neighbour whose Mover has asked for an amount.
	// It is not called while spends wait here.
	Lend(balance int64, to Neighbour, amount int64) int64
}

// Site is what a replica knows and can do, during one call of [Mover.Plan].
type Site struct {
	// Now is the time since the process started.
	Now time.Duration
	// Restarted says that the replica had an earlier process.
	Restarted bool
	Balance   int64
	// Neighbours has an entry for each link, and is the Mover's to reorder.
	Neighbours []Neighbour
	// Scarce says, under [Policy.Ration], that nearly all budget is about to be spent where it lies.
	Scarce bool

	replica *replica
}

// Neighbour is what a replica last heard of another, which may be out of date.
type Neighbour struct {
	Replica int
	Balance int64
	// Weight is what its Mover advertises, or 0.
	Weight int64
	// Silent says that its link has timed out, and Asked that an ask awaits its answer.
	Silent, Asked bool

	seen wire.Seen
}

// Ask has a neighbour's Mover asked to lend an amount. The ask may be lost, but
// is never heard twice. Ask ignores a replica that is no neighbour.
func (s *Site) Ask(neighbour int, amount int64) {
	if l := s.replica.linkTo(neighbour); l != nil && amount > 0 {
		l.draft.wish = amount
		s.replica.send(l, wire.AtOnce)
	}
}

// Give sends a neighbour an amount, and reports whether it could: spends that wait go first.
// What is sent on a link that is down is of no use to anyone until that heals; what is asked
// for comes over a link that has just worked.
func (s *Site) Give(neighbour int, amount int64) bool {
	given := s.replica.give(s.replica.linkTo(neighbour), amount)
	s.Balance = s.replica.Balance()
	return given
}

// Advertise sets the Weight that neighbours see.
func (s *Site) Advertise(weight int64) {
	if weight != s.replica.moving.weight {
		s.replica.moving.weight = weight
		s.replica.postOwn()
	}
}

// Again asks for a next plan even if nothing changes.
func (s *Site) Again() { s.replica.planSoon() }
