package advise

import (
	"cmp"
	"slices"
)

// piece sums up some replicas.
type piece struct{ replicas, demand, budget int64 }

func (p piece) plus(q piece) piece {
	return piece{p.replicas + q.replicas, p.demand + q.demand, p.budget + q.budget}
}

func (p piece) minus(q piece) piece { return p.plus(piece{-q.replicas, -q.demand, -q.budget}) }

func (p piece) compare(q piece) int {
	return cmp.Or(cmp.Compare(p.replicas, q.replicas), cmp.Compare(p.budget, q.budget))
}

// cutter finds what a set of links parts, without a walk of the replicas. The set
// breaks the forest into a few fragments, and the chords that are left join those into pieces.
type cutter struct {
	*network
	// By fragment. A piece goes by its first fragment.
	tops   []*subtree
	sums   []piece
	isMain []bool
	joined pieces
}

// strand sums up the replicas that a set of links parts from the main piece of their tree.
func (c *cutter) strand(set []int) (stranded piece, short int64) {
	c.breakForest(set)
	for _, i := range c.chords {
		if a := c.fragmentOf(c.links[i].A); a >= 0 && !slices.Contains(set, i) {
			c.joined.join(a, c.fragmentOf(c.links[i].B))
		}
	}
	for f := range c.tops {
		if first := c.joined.first(f); first != f {
			c.sums[first] = c.sums[first].plus(c.sums[f])
			c.sums[f] = piece{}
		}
	}
	for _, top := range c.tops {
		if top == &c.subtrees[top.root] {
			c.isMain[c.mainPiece(top)] = true
		}
	}
	for f, sum := range c.sums {
		if !c.isMain[f] {
			stranded = stranded.plus(sum)
			short += max(sum.demand-sum.budget, 0)
		}
	}
	return stranded, short
}

// isCutOff speaks of the last call of strand.
func (c *cutter) isCutOff(replica int) bool {
	f := c.fragmentOf(replica)
	return f >= 0 && !c.isMain[c.joined.first(f)]
}

// breakForest lists the fragments of the trees that a set touches, upper ones first.
func (c *cutter) breakForest(set []int) {
	c.tops = c.tops[:0]
	c.sums = c.sums[:0]
	c.isMain = c.isMain[:0]
	c.joined = c.joined[:0]
	for _, i := range set {
		if top := c.lower[i]; top >= 0 {
			c.tops = append(c.tops, &c.subtrees[c.subtrees[top].root], &c.subtrees[top])
		}
	}
	slices.SortFunc(c.tops, func(a, b *subtree) int { return a.first - b.first })
	c.tops = slices.Compact(c.tops)
	for f, top := range c.tops {
		c.sums = append(c.sums, top.sum)
		c.isMain = append(c.isMain, false)
		c.joined = append(c.joined, f)
		if above := lowestAbove(c.tops[:f], top); above >= 0 {
			c.sums[above] = c.sums[above].minus(top.sum)
		}
	}
}

// fragmentOf returns -1 for a replica whose tree is whole.
func (c *cutter) fragmentOf(replica int) int { return lowestAbove(c.tops, &c.subtrees[replica]) }

func lowestAbove(tops []*subtree, s *subtree) int {
	f := len(tops) - 1
	for f >= 0 && !tops[f].holds(s) {
		f--
	}
	return f
}

// mainPiece returns a tree's piece with the most replicas, or else the most budget,
// or else the first replica.
func (c *cutter) mainPiece(tree *subtree) int {
	main, tied := -1, false
	for f, top := range c.tops {
		switch {
		case !tree.holds(top):
		case main < 0 || c.sums[f].compare(c.sums[main]) > 0:
			main, tied = f, false
		case c.sums[f].compare(c.sums[main]) == 0:
			tied = true
		}
	}
	for replica := tree.root; tied; replica++ {
		if !tree.holds(&c.subtrees[replica]) {
			continue
		}
		if f := c.joined.first(c.fragmentOf(replica)); c.sums[f].compare(c.sums[main]) == 0 {
			return f
		}
	}
	return main
}
