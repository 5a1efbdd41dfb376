package designs

import "github.com/escrowsim/escrowsim/model/node"

// reuseIdentity starts under its replica's first identity, whatever the host says.
type reuseIdentity struct {
	escrow
	config *node.Config
}

func newReuseIdentity(inner escrow, config *node.Config) node.Node {
	return reuseIdentity{inner, config}
}

func (r reuseIdentity) Step(in *node.Input, out *node.Effects) {
	if in.Kind == node.Start {
		start := *in
		start.Identity = node.Identity(r.config.Replica(in.Identity))
		in = &start
	}
	r.escrow.Step(in, out)
}
