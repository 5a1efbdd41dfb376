package route

// Need asks for budget at one replica. Its numbers must be replicas of the graph.
type Need struct {
	To      int
	Deficit int64
	// Surplus returns what a replica can give. Below zero counts as nothing.
	Surplus func(replica int) int64
	// Avoid lists replicas that neither give nor pass on budget.
	Avoid []int
	// Cut lists neighbours of To whose direct link to it is not to be used.
	Cut []int
}

// Outcome says whether a [Plan] meets its need.
type Outcome uint8

// The outcomes.
const (
	Unreachable Outcome = iota
	Routed
)

// Edge is an amount that crosses one link.
type Edge struct {
	From, To int
	Amount   int64
}

// Plan is the answer to a [Need].
type Plan struct {
	Outcome Outcome
	// Edges is the flow, if Routed. Each replica receives before it sends, in
	// this order. The next call on the graph reuses the slice.
	Edges []Edge
	// Reachable is all the surplus that can reach the replica, if Unreachable.
	Reachable int64
}

// planner is the memory that plans reuse.
type planner struct {
	trees treeCache
	marks []mark  // by replica
	flows []int64 // by place in the tree
	edges []Edge

	distances []int64 // by replica
	frontier  []visit
}

// RebalanceTo returns the cheapest flow that brings need.Deficit to need.To, or
// Unreachable. Links have no capacity and there is one sink, so that flow takes
// the nearest surplus first, along shortest paths. Ties go to fewer hops, and
// then to the replica with the lower number.
func (g *Graph) RebalanceTo(need *Need) Plan {
	p := &g.planner
	if p.marks == nil {
		p.marks = make([]mark, len(g.arcs))
		p.trees = treeCache{open: make([]tree, len(g.arcs)), detours: map[string]tree{}}
	}
	for _, replica := range need.Avoid {
		p.marks[replica] |= avoided
	}
	for _, replica := range need.Cut {
		p.marks[replica] |= cutFromRoot
	}

	// Most plans are complete before they meet surplus that needs a detour.
	d := detour{Graph: g, root: need.To, marks: p.marks}
	t := p.trees.openTree(g, need.To)
	found, complete := p.gather(d, t, need)
	if !complete {
		t = p.trees.detourTree(d, need)
		found, _ = p.gather(d, t, need)
	}

	for _, list := range [...][]int{need.Avoid, need.Cut} {
		for _, replica := range list {
			p.marks[replica] = 0
		}
	}
	if found < need.Deficit {
		return Plan{Outcome: Unreachable, Reachable: found}
	}
	return Plan{Outcome: Routed, Edges: p.flowEdges(t)}
}

// gather takes surplus in the tree's order into p.flows. It is not complete if
// it met surplus that the tree reaches only by a path that d rules out.
func (p *planner) gather(d detour, t tree, need *Need) (found int64, complete bool) {
	p.flows = append(p.flows[:0], 0)
	complete = true
	for i := 1; i < len(t) && found < need.Deficit && complete; i++ {
		replica, parent := t[i].replica, t[t[i].parent].replica
		var taken int64
		if p.marks[replica]&avoided == 0 {
			taken = min(max(need.Surplus(replica), 0), need.Deficit-found)
		}
		if p.marks[parent]&shadowed != 0 || !d.allows(parent, replica) {
			p.marks[replica] |= shadowed
			complete = taken == 0
		}
		p.flows = append(p.flows, taken)
		found += taken
	}
	for _, b := range t[:len(p.flows)] {
		p.marks[b.replica] &^= shadowed
	}
	return found, complete
}

func (p *planner) flowEdges(t tree) []Edge {
	p.edges = p.edges[:0]
	for i := len(p.flows) - 1; i > 0; i-- {
		if amount := p.flows[i]; amount > 0 {
			p.flows[t[i].parent] += amount
			p.edges = append(p.edges, Edge{From: t[i].replica, To: t[t[i].parent].replica, Amount: amount})
		}
	}
	return p.edges
}
