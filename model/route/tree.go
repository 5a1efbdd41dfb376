package route

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
)

// tree is the shortest paths to one replica, nearest first. Ties go to fewer
// hops and then to the lower number, so a parent always precedes its children.
// The root comes first.
type tree []branch

type branch struct {
	replica int
	parent  int // index in the tree
}

// maxCachedBranches bounds the cache, which starts afresh when it is full.
const maxCachedBranches = 1 << 20

// treeCache holds trees, since one costs as much as a hundred plans.
type treeCache struct {
	open     []tree // by root, with nothing avoided
	detours  map[string]tree
	key      []byte
	branches int
}

func (c *treeCache) openTree(g *Graph, root int) tree {
	if c.open[root] == nil {
		c.open[root] = c.admit(shortestPaths(detour{Graph: g, root: root}))
	}
	return c.open[root]
}

func (c *treeCache) detourTree(d detour, need *Need) tree {
	c.key = binary.AppendUvarint(c.key[:0], uint64(need.To))
	c.key = binary.AppendUvarint(c.key, uint64(len(need.Avoid)))
	for _, list := range [...][]int{need.Avoid, need.Cut} {
		for _, replica := range list {
			c.key = binary.AppendUvarint(c.key, uint64(replica))
		}
	}
	found, ok := c.detours[string(c.key)]
	if !ok {
		found = c.admit(shortestPaths(d))
		c.detours[string(c.key)] = found
	}
	return found
}

func (c *treeCache) admit(t tree) tree {
	// A tree of one branch still costs its key and its place in the map.
	if c.branches += len(t) + len(c.key); c.branches > maxCachedBranches {
		clear(c.open)
		clear(c.detours)
		c.branches = 0
	}
	return t
}

// detour is a graph without the replicas and links that a [Need] rules out.
type detour struct {
	*Graph
	root  int
	marks []mark // by replica; nil rules out nothing
}

type mark uint8

const (
	avoided mark = 1 << iota
	cutFromRoot
	shadowed // its path in the open tree is ruled out
)

func (d detour) allows(from, to int) bool {
	return d.marks == nil || d.marks[to]&avoided == 0 && (from != d.root || d.marks[to]&cutFromRoot == 0)
}

func (d detour) Weight(x, y int64) (float64, bool) {
	if !d.allows(int(x), int(y)) {
		return math.Inf(1), true
	}
	return d.Graph.Weight(x, y)
}

// shortestPaths takes only distances from gonum. Parents come from a breadth-first
// walk over the links that lie on shortest paths, so ties owe nothing to its heap.
func shortestPaths(d detour) tree {
	shortest := path.DijkstraFrom(simple.Node(d.root), d)
	type place struct {
		distance           int64
		hops, parent, rank int
		reached            bool
	}
	places := make([]place, len(d.arcs))
	places[d.root] = place{parent: d.root, reached: true}
	order := append(make([]int, 0, len(places)), d.root)
	for i := 0; i < len(order); i++ {
		from := order[i]
		for _, a := range d.arcs[from] {
			distance := places[from].distance + a.cost
			if !places[a.peer].reached && d.allows(from, a.peer) && float64(distance) == shortest.WeightTo(int64(a.peer)) {
				places[a.peer] = place{distance: distance, hops: places[from].hops + 1, parent: from, reached: true}
				order = append(order, a.peer)
			}
		}
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(places[a].distance, places[b].distance), places[a].hops-places[b].hops, a-b)
	})
	t := make(tree, len(order))
	for rank, replica := range order {
		places[replica].rank = rank
		t[rank] = branch{replica: replica, parent: places[places[replica].parent].rank}
	}
	return t
}
