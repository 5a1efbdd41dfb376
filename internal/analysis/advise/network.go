package advise

import (
	"iter"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// network is the links with a spanning forest, which tells quickly what a set of them parts.
//
// Each chord, a link outside the forest, closes one cycle, and XORs a random number
// into the label of every link on that. A cycle crosses a cut an even number of
// times, so the labels of any cut XOR to zero, and those of other sets almost never
// do. That spares a closer look at all but the suspects, and misses none.
type network struct {
	links  []scenario.Link
	labels []uint64
	chords []int
	// lower holds each link's end that is further from the root, or -1 for a chord.
	lower    []int
	subtrees []subtree // by the replica at the top
}

// subtree is a replica and all below it, which have the places from first up to end.
type subtree struct {
	root, first, end int
	sum              piece
}

func (s *subtree) holds(other *subtree) bool { return s.first <= other.first && other.first < s.end }

// newNetwork roots each tree at its first replica.
func newNetwork(links []scenario.Link, replicas []piece) *network {
	n := &network{links: links, labels: make([]uint64, len(links)), lower: make([]int, len(links)), subtrees: make([]subtree, len(replicas))}
	draws, trees := random.New(0, 0), newPieces(len(replicas))
	forest := make([][]int, len(replicas))
	crossing := make([]uint64, len(replicas)) // the XOR of the labels that are known, at each replica
	for i, link := range links {
		if trees.join(link.A, link.B) {
			forest[link.A] = append(forest[link.A], i)
			forest[link.B] = append(forest[link.B], i)
			continue
		}
		n.chords = append(n.chords, i)
		n.lower[i] = -1
		n.labels[i] = draws.Uint64()
		crossing[link.A] ^= n.labels[i]
		crossing[link.B] ^= n.labels[i]
	}
	places := 0
	var descend func(replica, by int)
	descend = func(replica, by int) {
		s := &n.subtrees[replica]
		*s = subtree{root: trees.first(replica), first: places, sum: replicas[replica]}
		places++
		for _, i := range forest[replica] {
			if child := links[i].A + links[i].B - replica; i != by {
				descend(child, i)
				n.lower[i], n.labels[i] = child, crossing[child]
				crossing[replica] ^= crossing[child]
				s.sum = s.sum.plus(n.subtrees[child].sum)
			}
		}
		s.end = places
	}
	for replica := range forest {
		if trees.first(replica) == replica {
			descend(replica, -1)
		}
	}
	return n
}

// sets yields each set of size links in ascending order, and whether some of its
// labels XOR to zero. The set is valid until the next.
func (n *network) sets(size int) iter.Seq2[[]int, bool] {
	return func(yield func([]int, bool) bool) {
		set, basis := make([]int, size), make([]uint64, size)
		var extend func(place, from int, suspect bool) bool
		extend = func(place, from int, suspect bool) bool {
			if place == size {
				return yield(set, suspect)
			}
			for i := from; i+size-place <= len(n.links); i++ {
				label := n.labels[i]
				for _, earlier := range basis[:place] { // Gaussian elimination
					label = min(label, label^earlier)
				}
				set[place], basis[place] = i, label
				if !extend(place+1, i+1, suspect || label == 0) {
					return false
				}
			}
			return true
		}
		extend(0, 0, false)
	}
}
