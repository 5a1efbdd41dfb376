package replica

import (
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
)

// EncodeMessage returns the bytes of a replica's [node.Send.Message], for a host
// to carry to another process. The first byte is the version of the encoding.
func EncodeMessage(message any) ([]byte, error) {
	return wire.Codec{}.AppendMessage(make([]byte, 0, 64), message)
}

// DecodeMessage returns what to give a replica as [node.Input.Message]. It refuses
// another version, and bytes that are cut short; the host drops such a message.
//
// Replicas trust each other, and a changed total would make budget. So the
// transport must see to it that the bytes come from the peer, unchanged.
func DecodeMessage(data []byte) (any, error) { return wire.Codec{}.DecodeMessage(data) }

// DecodePooled implements [wire.PoolDecoder].
func (r *replica) DecodePooled(c *varint.Coder, data []byte) (*wire.Message, error) {
	m := r.messages.Get()
	return m, m.Decode(c, data)
}
