package wire

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/escrowsim/escrowsim/model"
)

// encodingVersion must rise whenever a release changes the list in code.
const encodingVersion = 1

// ErrEncoding reports bytes that Encode did not write.
var ErrEncoding = errors.New("invalid encoding of a message")

// Encode returns a byte for the version, and then each field as a signed varint.
func (m *Message) Encode() []byte {
	c := coder{data: append(make([]byte, 0, 64), encodingVersion)}
	m.code(&c)
	return c.data
}

// Decode returns the message that data encodes.
func Decode(data []byte) (*Message, error) {
	if len(data) == 0 {
		return nil, fmt.Errorf("%w: it is empty", ErrEncoding)
	}
	if data[0] != encodingVersion {
		return nil, fmt.Errorf("%w: it has version %d, and this build reads version %d", ErrEncoding, data[0], encodingVersion)
	}
	m, c := new(Message), coder{decoding: true, data: data[1:]}
	if m.code(&c); c.failed || len(c.data) > 0 {
		return nil, fmt.Errorf("%w: it is cut short, too long, or has a number out of range", ErrEncoding)
	}
	return m, nil
}

// code writes or reads every field, so that both go in one order.
func (m *Message) code(c *coder) {
	for _, session := range []*Session{&m.From, &m.To} {
		identity(c, &session.ID)
		number(c, &session.Boot)
	}
	number(c, &m.Seq)
	number(c, &m.Ack)
	number(c, &m.Reply)
	number(c, &m.Ask.Number)
	number(c, &m.Ask.Total)
	number(c, &m.Ask.Ticket.Wall)
	identity(c, &m.Ask.Ticket.Origin)
	number(c, &m.Ask.Hops)
	number(c, &m.Ask.Landmark)
	number(c, &m.Ask.Within)
	number(c, &m.Declined)
	number(c, &m.Advert.Weight)
	number(c, &m.Advert.Holds)
	number(c, &m.Advert.Beyond)
	number(c, &m.Wish)

	const leastCellBytes = 3
	count := len(m.Cells)
	if number(c, &count); c.decoding && count != 0 {
		if count < 0 || count > len(c.data)/leastCellBytes {
			c.failed = true
			return
		}
		m.Cells = make([]model.Cell, count)
	}
	for i := range m.Cells {
		identity(c, &m.Cells[i].Owner)
		number(c, &m.Cells[i].Column)
		number(c, &m.Cells[i].Total)
	}
}

type coder struct {
	decoding, failed bool
	data             []byte
}

func number[T ~int | ~int64 | ~uint64 | ~uint8](c *coder, field *T) {
	if !c.decoding {
		c.data = binary.AppendVarint(c.data, int64(*field))
		return
	}
	value, size := binary.Varint(c.data)
	*field, c.data = T(value), c.data[max(size, 0):]
	c.failed = c.failed || size <= 0 || int64(*field) != value
}

func identity(c *coder, field *model.ID) {
	number(c, field)
	c.failed = c.failed || *field < 0 || *field > model.MaxID
}
