package wire

import (
	"errors"
	"fmt"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model"
)

// encodingVersion must rise whenever a release changes the list in Code. A build reads only its
// own: messages are never stored, and to drop one is always safe.
const encodingVersion = 4

// ErrEncoding reports bytes that [Codec] did not write.
var ErrEncoding = errors.New("invalid encoding of a message")

// Codec implements node.Codec: a byte for the version, and then each field.
type Codec struct{}

// AppendMessage appends the bytes of a [*Message].
func (Codec) AppendMessage(data []byte, message any) ([]byte, error) {
	m, _ := message.(*Message)
	if m == nil {
		return nil, fmt.Errorf("a %T is not a message of this design", message)
	}
	c := varint.Writer(append(data, encodingVersion))
	m.Code(&c) // called directly, it leaves the coder on the stack
	return c.Written(), nil
}

// DecodeMessage returns a [*Message].
func (Codec) DecodeMessage(data []byte) (any, error) {
	m := new(Message)
	if err := m.Decode(new(varint.Coder), data); err != nil {
		return nil, err
	}
	return m, nil
}

// Decode replaces the message, and uses the memory of its cells again.
func (m *Message) Decode(c *varint.Coder, data []byte) error {
	*m = Message{Cells: m.Cells[:0]}
	switch {
	case len(data) == 0:
		return fmt.Errorf("%w: it is empty", ErrEncoding)
	case data[0] != encodingVersion:
		return fmt.Errorf("%w: it has version %d, and this release reads only version %d", ErrEncoding, data[0], encodingVersion)
	case !c.Read(data[1:], m.Code):
		return fmt.Errorf("%w: %w", ErrEncoding, varint.ErrMalformed)
	}
	return nil
}

// Code lists the fields. Those that are zero in most messages come in groups, each behind a flag.
func (m *Message) Code(c *varint.Coder) {
	varint.Numbers(c, &m.Counter, &m.From.Boot, &m.To.Boot, &m.Mark, &m.Heard.Mark, &m.Heard.EarlierMark)
	varint.Numbers(c, &m.From.ID, &m.To.ID)
	varint.Numbers(c, &m.Born, &m.Heard.Born, &m.Poll)
	varint.Numbers(c, &m.Seq, &m.Ack, &m.Declined)
	varint.Numbers(c, &m.Received, &m.Wish, &m.Advert.Weight)
	varint.Numbers(c, &m.Reply)
	varint.Flag(c, &m.Polling)
	c.Require(m.Born != 0 && isIdentity(m.From.ID) && isIdentity(m.To.ID))
	if varint.Present(c, m.Ask != Ask{}) {
		m.Ask.code(c)
	}
	if a := &m.Advert; varint.Present(c, a.Holds != 0 || a.Traded != 0 || a.Beyond != 0) {
		varint.Numbers(c, &a.Holds, &a.Traded)
		varint.Numbers(c, &a.Beyond)
	}
	if varint.Present(c, m.Advert.Seen != Seen{} || m.Supply != Supply{}) {
		m.Advert.Seen.code(c)
		m.Supply.code(c)
	}
	varint.List(c, &m.Cells, func(cell *model.Cell) {
		varint.Numbers(c, &cell.Owner)
		varint.Numbers(c, &cell.Column)
		varint.Numbers(c, &cell.Total)
		c.Require(isIdentity(cell.Owner))
	})
}

func (a *Ask) code(c *varint.Coder) {
	varint.Numbers(c, &a.Number)
	varint.Numbers(c, &a.Total)
	varint.Numbers(c, &a.Ticket.Wall, &a.Within)
	varint.Numbers(c, &a.Ticket.Origin)
	varint.Numbers(c, &a.Round)
	varint.Numbers(c, &a.Hops, &a.Landmark)
	c.Require(isIdentity(a.Ticket.Origin))
}

func (s *Seen) code(c *varint.Coder) {
	varint.Numbers(c, &s.Spends, &s.Mean)
	varint.Numbers(c, &s.Pulse)
	c.Require(s.Spends >= 0 && s.Mean >= 0)
}

func (s *Supply) code(c *varint.Coder) {
	varint.Numbers(c, &s.Want, &s.Slack, &s.Passed)
	varint.Numbers(c, &s.Root, &s.Depth)
	varint.Numbers(c, &s.Age)
	varint.Flag(c, &s.Child)
	c.Require(min(s.Want, s.Passed, int64(s.Root), int64(s.Depth), int64(s.Age)) >= 0)
}

func isIdentity(id model.ID) bool { return 0 <= id && id <= model.MaxID }
