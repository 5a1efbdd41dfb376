package replica

import (
	"cmp"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
)

// supplyTree joins the replicas in a tree for as long as deposits keep coming. Each link
// of a tree parts the cluster in two, so sums over the whole take one number for each link.
//
// The root is the first replica that has had two deposits within memory, and a replica's
// parent is its neighbour nearest to the root. Replicas that have lost the root may follow
// each other in a circle, until their depths have counted up to the limit.
type supplyTree struct {
	*peers
	memory  time.Duration
	deepest int // that a parent may be
	// When the last deposit was made here, and the last that followed another within memory.
	depositAt, recurredAt time.Duration

	root, depth int // as in [wire.Place]
	parent      *link
	branches    []*link // the parent, and the children
}

// branch is a link's part in the sharing of supply.
type branch struct {
	heard, told wire.Supply
	// When the root last had a deposit, by what was heard and by what was told.
	heardFedAt, toldFedAt time.Duration
	toldScarce            bool
	passed                int64 // as in [wire.Supply]
	credit                int64 // see [rationer.divide]
}

func (t *supplyTree) exists() bool { return t.depth > 0 && t.remembers(t.fedAt()) }

func (t *supplyTree) remembers(at time.Duration) bool { return at > t.now-t.memory }

// fedAt returns when the root last had a deposit.
func (t *supplyTree) fedAt() time.Duration {
	if t.parent != nil {
		return t.parent.branch.heardFedAt
	}
	return t.recurredAt
}

func (t *supplyTree) noteDeposit() {
	if t.remembers(t.depositAt) {
		t.recurredAt = t.now
	}
	t.depositAt = t.now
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
	t.root, t.depth, t.parent, t.branches = 0, 0, nil, t.branches[:0]
	if t.remembers(t.recurredAt) {
		t.root, t.depth = t.here, 1
	}
	for i := range t.links {
		if l := &t.links[i]; t.mayFollow(l) && t.prefers(l) {
			t.root, t.depth, t.parent = l.branch.heard.Root, l.branch.heard.Depth+1, l
		}
	}
	for i := 0; t.depth > 0 && i < len(t.links); i++ {
		l := &t.links[i]
		if heard := &l.branch.heard; l == t.parent || heard.Child && heard.Root == t.root && !l.inDoubt(t.now) {
			t.branches = append(t.branches, l)
		}
	}
}

func (t *supplyTree) mayFollow(l *link) bool {
	heard := &l.branch.heard
	return heard.Depth > 0 && heard.Depth <= t.deepest && !heard.Child && heard.Root != t.here &&
		t.remembers(l.branch.heardFedAt) && !l.inDoubt(t.now)
}

// prefers reports that a neighbour would be a better parent than the one found so far.
func (t *supplyTree) prefers(l *link) bool {
	order := cmp.Or(cmp.Compare(l.branch.heard.Root, t.root), cmp.Compare(l.branch.heard.Depth+1, t.depth))
	return t.depth == 0 || order < 0 || order == 0 && l.roundTrip < t.parent.roundTrip
}
