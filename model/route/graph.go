// Package route plans how budget moves over the links between replicas.
package route

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/iterator"
	"gonum.org/v1/gonum/graph/simple"
)

// Link joins two replicas. Cost is the price of moving one unit over it, either way.
type Link struct {
	A, B int
	Cost int64
}

// Graph is the links between replicas 0 to n−1. It is a gonum weighted undirected
// graph whose iterators are sorted, so gonum's algorithms give one answer on it.
//
// It caches shortest paths, so it is not safe for concurrent use.
type Graph struct {
	arcs    [][]arc // by replica, in order of peer
	planner planner
}

type arc struct {
	peer int
	cost int64
}

var _ graph.WeightedUndirected = (*Graph)(nil)

// maxPathCost keeps gonum's float64 sums exact, and so alike on every architecture.
const maxPathCost = 1 << 53

// NewGraph returns the graph of links between n replicas. Of parallel links it
// keeps the cheapest.
func NewGraph(n int, links []Link) (*Graph, error) {
	if n <= 0 {
		return nil, fmt.Errorf("a graph needs a replica, and has %d", n)
	}
	g := &Graph{arcs: make([][]arc, n)}
	dearest := make([]int64, n)
	for _, link := range links {
		if uint(link.A) >= uint(n) || uint(link.B) >= uint(n) || link.A == link.B || link.Cost < 0 {
			return nil, fmt.Errorf("link %v must join two of %d replicas at a cost of 0 or more", link, n)
		}
		g.arcs[link.A] = append(g.arcs[link.A], arc{link.B, link.Cost})
		g.arcs[link.B] = append(g.arcs[link.B], arc{link.A, link.Cost})
		dearest[link.A] = max(dearest[link.A], link.Cost)
		dearest[link.B] = max(dearest[link.B], link.Cost)
	}
	var longestPath int64
	for i, arcs := range g.arcs {
		if dearest[i] > maxPathCost-longestPath {
			return nil, errors.New("the links are too slow: a path could cost more than 2^53")
		}
		longestPath += dearest[i]
		slices.SortFunc(arcs, func(a, b arc) int {
			return cmp.Or(cmp.Compare(a.peer, b.peer), cmp.Compare(a.cost, b.cost))
		})
		g.arcs[i] = slices.CompactFunc(arcs, func(a, b arc) bool { return a.peer == b.peer })
	}
	return g, nil
}

func (g *Graph) has(id int64) bool { return uint64(id) < uint64(len(g.arcs)) }

func (g *Graph) cost(x, y int64) (int64, bool) {
	if !g.has(x) || !g.has(y) {
		return 0, false
	}
	arcs := g.arcs[x]
	i, found := slices.BinarySearchFunc(arcs, int(y), func(a arc, peer int) int { return a.peer - peer })
	if !found {
		return 0, false
	}
	return arcs[i].cost, true
}

// Node implements [graph.Graph].
func (g *Graph) Node(id int64) graph.Node {
	if !g.has(id) {
		return nil
	}
	return simple.Node(id)
}

// Nodes implements [graph.Graph].
func (g *Graph) Nodes() graph.Nodes {
	return iterator.NewImplicitNodes(0, len(g.arcs), func(id int) graph.Node { return simple.Node(id) })
}

// From implements [graph.Graph].
func (g *Graph) From(id int64) graph.Nodes {
	if !g.has(id) || len(g.arcs[id]) == 0 {
		return graph.Empty
	}
	arcs := g.arcs[id]
	return iterator.NewImplicitNodes(0, len(arcs), func(i int) graph.Node { return simple.Node(arcs[i].peer) })
}

// HasEdgeBetween implements [graph.Graph].
func (g *Graph) HasEdgeBetween(x, y int64) bool {
	_, found := g.cost(x, y)
	return found
}

// Edge implements [graph.Graph].
func (g *Graph) Edge(x, y int64) graph.Edge { return g.WeightedEdge(x, y) }

// WeightedEdgeBetween implements [graph.WeightedUndirected].
func (g *Graph) WeightedEdgeBetween(x, y int64) graph.WeightedEdge { return g.WeightedEdge(x, y) }

// EdgeBetween implements [graph.Undirected].
func (g *Graph) EdgeBetween(x, y int64) graph.Edge { return g.WeightedEdge(x, y) }

// WeightedEdge implements [graph.Weighted].
func (g *Graph) WeightedEdge(x, y int64) graph.WeightedEdge {
	cost, found := g.cost(x, y)
	if !found {
		return nil
	}
	return simple.WeightedEdge{F: simple.Node(x), T: simple.Node(y), W: float64(cost)}
}

// Weight implements [graph.Weighted].
func (g *Graph) Weight(x, y int64) (float64, bool) {
	if cost, found := g.cost(x, y); found || x == y {
		return float64(cost), true
	}
	return math.Inf(1), false
}
