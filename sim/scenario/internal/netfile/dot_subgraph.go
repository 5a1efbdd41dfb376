package netfile

// dotDefaults is what node [...] and edge [...] have set.
type dotDefaults struct{ node, edge attributes }

// subgraph is what stands in a pair of braces, or in all pairs with one name and one parent.
type subgraph struct {
	parent *subgraph
	named  map[string]*subgraph
	// own is the defaults that it has set, and defaults adds those that it inherits.
	own, defaults dotDefaults
	// ids has each of its nodes once.
	ids []string
	has map[string]bool
}

func newSubgraph(parent *subgraph) *subgraph {
	return &subgraph{parent: parent, named: map[string]*subgraph{}, has: map[string]bool{}}
}

// open returns the subgraph with a name, which may be one from before.
func (s *subgraph) open(name string) *subgraph {
	inner := s.named[name]
	if inner == nil || name == "" {
		inner = newSubgraph(s)
		s.named[name] = inner
	}
	inner.defaults = dotDefaults{inner.own.node.over(s.defaults.node), inner.own.edge.over(s.defaults.edge)}
	return inner
}

func (s *subgraph) add(id string) {
	for ; s != nil && !s.has[id]; s = s.parent {
		s.ids = append(s.ids, id)
		s.has[id] = true
	}
}
