// Package relay carries the rivals' messages between replicas that have no link to
// each other, or whose link is broken.
package relay

import (
	"cmp"
	"iter"
	"slices"
	"time"

	graphpath "gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/route"
)

// Path lists replicas, each of which has a link to the next.
type Path []int

func (p Path) reversed() Path {
	back := slices.Clone(p)
	slices.Reverse(back)
	return back
}

// Map finds paths over the links of a cluster. The replicas of one host may share it.
type Map struct {
	config   *node.Config
	graph    *route.Graph
	shortest map[int][]Path // by the replica that they lead to
}

// NewMap returns the map of a cluster.
func NewMap(config *node.Config) (*Map, error) {
	var links []route.Link
	for from, own := range config.Links {
		for _, link := range own {
			if from < link.Peer {
				// The extra nanosecond gives a tie to the path with fewer hops.
				links = append(links, route.Link{A: from, B: link.Peer, Cost: int64(link.There+link.Back) + 1})
			}
		}
	}
	graph, err := route.NewGraph(len(config.Budgets), links)
	return &Map{config, graph, map[int][]Path{}}, err
}

// shortestTo returns each replica's quickest path to one, or nil if no links lead there.
func (m *Map) shortestTo(target int) []Path {
	if paths, known := m.shortest[target]; known {
		return paths
	}
	tree := graphpath.DijkstraFrom(simple.Node(target), m.graph)
	paths := make([]Path, len(m.config.Budgets))
	// A path shares the memory of a longer one that it is the end of, or a chain
	// would take the square of its length. So the farthest come first.
	order := make([]int, len(paths))
	for replica := range order {
		order[replica] = replica
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(tree.WeightTo(int64(b)), tree.WeightTo(int64(a))) })
	for _, replica := range order {
		if paths[replica] != nil {
			continue
		}
		hops, _ := tree.To(int64(replica))
		whole := make(Path, len(hops))
		for i, hop := range hops {
			place := len(hops) - 1 - i
			whole[place] = int(hop.ID())
			paths[hop.ID()] = whole[place:]
		}
	}
	m.shortest[target] = paths
	return paths
}

// Usual returns the link between two replicas, or else the shortest path, or else nil.
func (m *Map) Usual(from, to int) Path {
	if from == to {
		return Path{to}
	}
	if _, linked := m.config.FindLink(from, to); linked {
		return Path{from, to}
	}
	return m.shortestTo(to)[from]
}

// RoundTrip returns the least and the most that a reply takes on a path, if nothing is lost.
func (m *Map) RoundTrip(p Path) (least, most time.Duration) {
	c := m.config
	for i := 1; i < len(p); i++ {
		link, _ := c.FindLink(p[i-1], p[i])
		least += c.Links[p[i-1]][link].There + c.Links[p[i-1]][link].Back
		most += 2 * c.Jitter
	}
	most += least + 2*c.DiskSync
	return least, most + most/8 + time.Millisecond
}

// onward returns the neighbours to which a replica passes a search that has come by way of
// some others. It skips those that the last of them had links to, or a search would cost a
// mesh one message for every link; but never next, which is on the way to the target.
func (m *Map) onward(before Path, here, next int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, link := range m.config.Links[here] {
			covered := false
			if len(before) > 0 && link.Peer != next {
				_, covered = m.config.FindLink(before[len(before)-1], link.Peer)
			}
			if !covered && !slices.Contains(before, link.Peer) && !yield(link.Peer) {
				return
			}
		}
	}
}
