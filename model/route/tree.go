package route

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sort"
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
	c.branches += len(t) + len(c.key)
	if c.branches > maxCachedBranches {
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

// visit is a replica that is still to be settled, and the length of a way to it.
type visit struct {
	distance int64
	replica  int
}

// distances is Dijkstra's search, in the planner's memory. gonum's takes a fifth of all the allocations of a short run.
func (d detour) distances() []int64 {
	p := &d.planner
	p.distances = slices.Grow(p.distances[:0], len(d.arcs))[:len(d.arcs)]
	for i := range p.distances {
		p.distances[i] = math.MaxInt64
	}
	p.distances[d.root] = 0
	p.frontier = append(p.frontier[:0], visit{0, d.root})
	for len(p.frontier) > 0 { // the nearest is last
		from := p.frontier[len(p.frontier)-1]
		p.frontier = p.frontier[:len(p.frontier)-1]
		if from.distance > p.distances[from.replica] {
			continue
		}
		for _, a := range d.arcs[from.replica] {
			if distance := from.distance + a.cost; distance < p.distances[a.peer] && d.allows(from.replica, a.peer) {
				place := sort.Search(len(p.frontier), func(i int) bool { return p.frontier[i].distance < distance })
				p.distances[a.peer] = distance
				p.frontier = slices.Insert(p.frontier, place, visit{distance, a.peer})
			}
		}
	}
	return p.distances
}

// shortestPaths takes parents from a breadth-first walk over the links that lie on
// shortest paths, so that ties owe nothing to the order of the search.
func shortestPaths(d detour) tree {
	shortest := d.distances()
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
			if !places[a.peer].reached && d.allows(from, a.peer) && distance == shortest[a.peer] {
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
