package leader

import (
	"cmp"
	"slices"
	"time"

	graphpath "gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/route"
)

// cluster is what the replicas of one host share.
type cluster struct {
	*node.Config
	primary int
	// shortest holds each replica's path to the primary, or nil if no links lead there.
	shortest []path
}

// path lists replicas, each of which has a link to the next.
type path []int

func (c *cluster) findShortestPaths() error {
	var links []route.Link
	for from, own := range c.Links {
		for _, link := range own {
			if from < link.Peer {
				// The extra nanosecond gives a tie to the path with fewer hops.
				links = append(links, route.Link{A: from, B: link.Peer, Cost: int64(link.There+link.Back) + 1})
			}
		}
	}
	graph, err := route.NewGraph(len(c.Budgets), links)
	if err != nil {
		return err
	}
	tree := graphpath.DijkstraFrom(simple.Node(c.primary), graph)
	c.shortest = make([]path, len(c.Budgets))
	// A path shares the memory of a longer one that it is the end of, or a chain
	// would take the square of its length. So the farthest come first.
	order := make([]int, len(c.shortest))
	for replica := range order {
		order[replica] = replica
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(tree.WeightTo(int64(b)), tree.WeightTo(int64(a))) })
	for _, replica := range order {
		if c.shortest[replica] != nil {
			continue
		}
		hops, _ := tree.To(int64(replica))
		whole := make(path, len(hops))
		for i, hop := range hops {
			place := len(hops) - 1 - i
			whole[place], c.shortest[hop.ID()] = int(hop.ID()), whole[place:]
		}
	}
	return nil
}

// roundTrip returns the least and the most that a reply takes on a path, if nothing is lost.
func (c *cluster) roundTrip(p path) (least, most time.Duration) {
	for i := 1; i < len(p); i++ {
		link, _ := c.FindLink(p[i-1], p[i])
		least += c.Links[p[i-1]][link].There + c.Links[p[i-1]][link].Back
	}
	most = least + 2*time.Duration(len(p)-1)*c.Jitter + 2*c.DiskSync
	return least, most + most/8 + time.Millisecond
}

// searchID orders the searches of one replica, so that each is passed on only once.
type searchID struct {
	origin          node.Identity
	process, number uint64
}

func (s searchID) after(other searchID) bool {
	return cmp.Or(cmp.Compare(s.origin, other.origin), cmp.Compare(s.process, other.process), cmp.Compare(s.number, other.number)) > 0
}

// spread passes a search on. It skips the neighbours that the last replica had
// links to, or a search would cost a mesh one message for every link; but never
// the next one on the shortest path.
func (c *cluster) spread(m message, here int, out *node.Effects) {
	before := m.path
	m.path = append(slices.Clip(before), here)
	for _, link := range c.Links[here] {
		covered := false
		if len(before) > 0 && link.Peer != c.shortest[here][1] {
			_, covered = c.FindLink(before[len(before)-1], link.Peer)
		}
		if !covered && !slices.Contains(before, link.Peer) {
			m.sendTo(link.Peer, out)
		}
	}
}
