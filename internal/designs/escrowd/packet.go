package escrowd

import (
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/member"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// packet is what a member has sent, in a cluster of so many replicas.
type packet struct {
	data     []byte
	replicas int
}

// Describe implements [node.Describer].
func (p *packet) Describe(name func(node.Identity) string) string {
	return member.Describe(p.data, counter, func(id node.Identity) string { return name(simulated(model.ID(id), p.replicas)) })
}

// AppendMessage implements [node.Codec].
func (s *server) AppendMessage(data []byte, message any) ([]byte, error) {
	p, isPacket := message.(*packet)
	if !isPacket {
		return nil, fmt.Errorf("a %T is not a message of this design", message)
	}
	return append(data, p.data...), nil
}

// DecodeMessage implements [node.Codec].
func (s *server) DecodeMessage(data []byte) (any, error) {
	return &packet{slices.Clone(data), len(s.names)}, nil
}
