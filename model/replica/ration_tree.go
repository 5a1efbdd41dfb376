package replica

import (
	"cmp"
	"math"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
)

// supplyTree joins the replicas in a tree for as long as deposits keep coming. Each link
// of a tree parts the cluster in two, so sums over the whole take one number for each link.
//
// Of the replicas that have lately had two deposits, the root is the one with the lowest number.
// A replica's parent is its neighbour with the fewest hops to the root. Replicas that have lost
// the root may follow each other in a circle, until their depths have counted up to the limit.
type supplyTree struct {
	peers   *peers
	scope   scope
	memory  time.Duration
	deepest int // that a parent may be
	// When the last deposit was made here, and the last that followed another within memory.
	depositAt, recurredAt time.Duration

	root, depth int // as in [wire.Place]
	parent      *link
	branches    []*link // the parent, and the children
	outside     int64   // what the neighbours hold that have yet to join
	planted     bool    // every link has a branch
}

// branch is a link's part in the sharing of supply.
type branch struct {
	heard, told wire.Supply
	// When the root last had a deposit, by what was heard and by what was told.
	heardFedAt, toldFedAt time.Duration
	relayAt               time.Duration // when budget may next be sent on without waiting for gossip
	toldScarce            bool
	passed                int64 // as in [wire.Supply]
	credit                int64 // see [rationer.divide]
}

// plant puts off the cost of branches until they are needed, as most counters never have a tree.
func (t *supplyTree) plant() {
	if !t.planted {
		branches := make([]branch, len(t.peers.links))
		for i := range t.peers.links {
			t.peers.links[i].branch = &branches[i]
		}
		t.planted = true
	}
}

func (t *supplyTree) exists() bool { return t.depth > 0 && t.remembers(t.fedAt()) }

func (t *supplyTree) remembers(at time.Duration) bool { return at > t.peers.now-t.memory }

// fedAt returns when the root last had a deposit.
func (t *supplyTree) fedAt() time.Duration {
	if t.parent != nil {
		return t.parent.branch.heardFedAt
	}
	return t.recurredAt
}

func (t *supplyTree) noteDeposit() {
	if t.remembers(t.depositAt) {
		t.recurredAt = t.peers.now
		t.plant()
	}
	t.depositAt = t.peers.now
}

// placeFor returns the replica's place, as a neighbour is told it.
func (t *supplyTree) placeFor(l *link) wire.Place {
	if !t.exists() {
		return wire.Place{}
	}
	return wire.Place{Root: t.root, Depth: t.depth, Child: l == t.parent}
}

// regrow finds the replica's place anew, over the links that work.
func (t *supplyTree) regrow() {
	t.root, t.depth = 0, 0
	t.parent = nil
	t.branches = t.branches[:0]
	t.outside = 0
	if t.remembers(t.recurredAt) {
		t.root, t.depth = t.peers.here, 1
	}
	for i := range t.peers.links {
		if l := &t.peers.links[i]; t.mayFollow(l) && t.prefers(l) {
			t.root, t.depth = l.branch.heard.Root, l.branch.heard.Depth+1
			t.parent = l
		}
	}
	for i := 0; t.depth > 0 && i < len(t.peers.links); i++ {
		switch l := &t.peers.links[i]; {
		case l.inDoubt(t.peers.now):
		case !t.isPlaced(l) || l.branch.heard.Root != t.root:
			t.outside += min(max(t.scope.balanceOf(l), 0), math.MaxInt64-t.outside)
		case l == t.parent || l.branch.heard.Child:
			t.branches = append(t.branches, l)
		}
	}
}

// isPlaced reports that a neighbour is in some tree.
func (t *supplyTree) isPlaced(l *link) bool {
	return l.branch.heard.Depth > 0 && t.remembers(l.branch.heardFedAt)
}

func (t *supplyTree) mayFollow(l *link) bool {
	heard := &l.branch.heard
	return t.isPlaced(l) && heard.Depth <= t.deepest && !heard.Child && heard.Root != t.peers.here && !l.inDoubt(t.peers.now)
}

// prefers reports that a neighbour would be a better parent than the one found so far.
func (t *supplyTree) prefers(l *link) bool {
	order := cmp.Or(cmp.Compare(l.branch.heard.Root, t.root), cmp.Compare(l.branch.heard.Depth+1, t.depth))
	return t.depth == 0 || order < 0 || order == 0 && l.roundTrip < t.parent.roundTrip
}
