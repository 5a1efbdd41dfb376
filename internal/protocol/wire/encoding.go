package wire

import (
	"errors"
	"fmt"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model"
)

// encodingVersion must rise whenever a release changes the list in Code.
const encodingVersion = 1

// ErrEncoding reports bytes that [Codec] did not write.
var ErrEncoding = errors.New("invalid encoding of a message")

// Codec implements node.Codec: a byte for the version, and then each field.
type Codec struct{}

type fields = varint.Codec[Message, *Message]

// AppendMessage appends the bytes of a [*Message].
func (Codec) AppendMessage(data []byte, message any) ([]byte, error) {
	return fields{}.AppendMessage(append(data, encodingVersion), message)
}

// DecodeMessage returns a [*Message].
func (Codec) DecodeMessage(data []byte) (any, error) {
	if len(data) == 0 {
		return nil, fmt.Errorf("%w: it is empty", ErrEncoding)
	}
	if data[0] != encodingVersion {
		return nil, fmt.Errorf("%w: it has version %d, and this build reads version %d", ErrEncoding, data[0], encodingVersion)
	}
	m, err := fields{}.DecodeMessage(data[1:])
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrEncoding, err)
	}
	return m, nil
}

// Code lists the fields.
func (m *Message) Code(c *varint.Coder) {
	identity := func(id *model.ID) {
		varint.Numbers(c, id)
		c.Require(0 <= *id && *id <= model.MaxID)
	}
	for _, session := range []*Session{&m.From, &m.To} {
		identity(&session.ID)
		varint.Numbers(c, &session.Boot)
	}
	varint.Numbers(c, &m.Seq, &m.Ack)
	varint.Numbers(c, &m.Reply)
	varint.Numbers(c, &m.Ask.Number)
	varint.Numbers(c, &m.Ask.Total)
	varint.Numbers(c, &m.Ask.Ticket.Wall)
	identity(&m.Ask.Ticket.Origin)
	varint.Numbers(c, &m.Ask.Hops, &m.Ask.Landmark)
	varint.Numbers(c, &m.Ask.Within)
	varint.Numbers(c, &m.Declined)
	varint.Numbers(c, &m.Advert.Weight, &m.Advert.Holds)
	varint.Numbers(c, &m.Advert.Beyond)
	varint.Numbers(c, &m.Wish)
	varint.List(c, &m.Cells, func(cell *model.Cell) {
		identity(&cell.Owner)
		varint.Numbers(c, &cell.Column)
		varint.Numbers(c, &cell.Total)
	})
}
