package advise

// pieces is a union-find, in which each piece goes by its first member.
type pieces []int

func newPieces(replicas int) pieces {
	p := make(pieces, replicas)
	for i := range p {
		p[i] = i
	}
	return p
}

func (p pieces) first(replica int) int {
	for p[replica] != replica {
		p[replica] = p[p[replica]]
		replica = p[replica]
	}
	return replica
}

// join reports whether the two were apart.
func (p pieces) join(a, b int) bool {
	a = p.first(a)
	b = p.first(b)
	p[max(a, b)] = min(a, b)
	return a != b
}
