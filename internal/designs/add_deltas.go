package designs

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// addDeltas takes the total out of each message, and sends in its place by how
// much it has risen. The receiver adds whatever arrives.
type addDeltas struct {
	escrow
	self model.ID
	told map[model.ID]int64 // the total up to which each peer has been sent deltas
}

type delta struct {
	rest   *wire.Message
	amount int64
}

func newAddDeltas(inner escrow, _ *node.Config) node.Node {
	return &addDeltas{escrow: inner, told: map[model.ID]int64{}}
}

func (a *addDeltas) Step(in *node.Input, out *node.Effects) {
	if d, ok := in.Message.(delta); ok && in.Kind == node.Received {
		added := *in
		in = &added
		added.Message = a.add(d)
	}
	a.escrow.Step(in, out)
	if in.Kind == node.Start {
		a.self = model.ID(in.Identity)
		for _, account := range a.AppendAccounts(nil) {
			a.told[model.ID(account.Peer)] = account.Sent
		}
	}
	for i := range out.Sends {
		a.subtract(&out.Sends[i])
	}
}

func (a *addDeltas) add(d delta) *wire.Message {
	m := *d.rest
	if m.To.ID == a.self {
		total := accountWith(a, m.From.ID).Received + d.amount
		m.Cells = append(slices.Clip(m.Cells), model.Cell{Owner: m.From.ID, Column: model.Column(a.self), Total: total})
	}
	return &m
}

func (a *addDeltas) subtract(send *node.Send) {
	m := send.Message.(*wire.Message)
	// No total may reach the receiver, not even that of another donor.
	m.Cells = slices.DeleteFunc(m.Cells, func(c model.Cell) bool { return c.Owner != a.self && c.Column == model.Column(m.To.ID) })
	i := slices.IndexFunc(m.Cells, func(c model.Cell) bool { return c.Owner == a.self && c.Column == model.Column(m.To.ID) })
	if i < 0 {
		return
	}
	total := m.Cells[i].Total
	m.Cells = slices.Delete(m.Cells, i, i+1)
	if rise := total - a.told[m.To.ID]; rise > 0 {
		a.told[m.To.ID] = total
		send.Message = delta{m, rise}
	} else if send.Class == node.Transfer {
		send.Class = node.Gossip
	}
}

// AppendMessage puts the delta, or 0, before the rest.
func (a *addDeltas) AppendMessage(data []byte, message any) ([]byte, error) {
	d, isDelta := message.(delta)
	if isDelta {
		message = d.rest
	}
	return a.escrow.AppendMessage(binary.AppendVarint(data, d.amount), message)
}

func (a *addDeltas) DecodeMessage(data []byte) (any, error) {
	amount, size := binary.Varint(data)
	rest, err := a.escrow.DecodeMessage(data[max(size, 0):])
	if err != nil || amount == 0 {
		return rest, err
	}
	return delta{rest.(*wire.Message), amount}, nil
}

func (d delta) Describe(func(node.Identity) string) string { return fmt.Sprintf("+%d", d.amount) }
