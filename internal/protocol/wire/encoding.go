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

// MessageSize implements [varint.Sizer].
func (Codec) MessageSize(c *varint.Coder, message any) int {
	m, _ := message.(*Message)
	if m == nil {
		return 0
	}
	return 1 + c.Size(m.Code)
}

// DecodeMessage returns a [*Message].
func (Codec) DecodeMessage(data []byte) (any, error) {
	m := new(Message)
	if err := m.Decode(new(varint.Coder), data); err != nil {
		return nil, err
	}
	return m, nil
}

// PoolDecoder is a node that can decode into a message that it uses again, from the goroutine that steps it.
type PoolDecoder interface {
	DecodePooled(c *varint.Coder, data []byte) (*Message, error)
}

// Decode replaces the message, and uses the memory of its cells again.
func (m *Message) Decode(c *varint.Coder, data []byte) error {
	*m = Message{Cells: m.Cells[:0], pool: m.pool}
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
	varint.Number(c, &m.Counter)
	varint.Number(c, &m.From.Boot)
	varint.Number(c, &m.To.Boot)
	varint.Number(c, &m.Mark)
	varint.Number(c, &m.Heard.Mark)
	varint.Number(c, &m.Heard.EarlierMark)
	varint.Number(c, &m.From.ID)
	varint.Number(c, &m.To.ID)
	varint.Number(c, &m.Born)
	varint.Number(c, &m.Heard.Born)
	varint.Number(c, &m.Poll)
	varint.Number(c, &m.Seq)
	varint.Number(c, &m.Ack)
	varint.Number(c, &m.Declined)
	varint.Number(c, &m.Received)
	varint.Number(c, &m.Wish)
	varint.Number(c, &m.Advert.Weight)
	varint.Number(c, &m.Reply)
	varint.Flag(c, &m.Polling)
	c.Require(m.Born != 0 && isIdentity(m.From.ID) && isIdentity(m.To.ID))
	if varint.Present(c, !m.Ask.isZero()) {
		m.Ask.code(c)
	}
	if a := &m.Advert; varint.Present(c, a.Holds != 0 || a.Traded != 0 || a.Beyond != 0) {
		varint.Number(c, &a.Holds)
		varint.Number(c, &a.Traded)
		varint.Number(c, &a.Beyond)
	}
	if varint.Present(c, m.Advert.Seen != Seen{} || !m.Supply.isZero()) {
		m.Advert.Seen.code(c)
		m.Supply.code(c)
	}
	varint.Length(c, &m.Cells)
	for i := range m.Cells {
		cell := &m.Cells[i]
		varint.Number(c, &cell.Owner)
		varint.Number(c, &cell.Column)
		varint.Number(c, &cell.Total)
		c.Require(isIdentity(cell.Owner))
	}
}

func (a *Ask) code(c *varint.Coder) {
	varint.Number(c, &a.Number)
	varint.Number(c, &a.Total)
	varint.Number(c, &a.Ticket.Wall)
	varint.Number(c, &a.Within)
	varint.Number(c, &a.Ticket.Origin)
	varint.Number(c, &a.Round)
	varint.Number(c, &a.Hops)
	varint.Number(c, &a.Landmark)
	c.Require(isIdentity(a.Ticket.Origin))
}

func (s *Seen) code(c *varint.Coder) {
	varint.Number(c, &s.Spends)
	varint.Number(c, &s.Mean)
	varint.Number(c, &s.Pulse)
	c.Require(s.Spends >= 0 && s.Mean >= 0)
}

func (s *Supply) code(c *varint.Coder) {
	varint.Number(c, &s.Want)
	varint.Number(c, &s.Slack)
	varint.Number(c, &s.Passed)
	varint.Number(c, &s.Root)
	varint.Number(c, &s.Depth)
	varint.Number(c, &s.Age)
	varint.Flag(c, &s.Child)
	c.Require(min(s.Want, s.Passed, int64(s.Root), int64(s.Depth), int64(s.Age)) >= 0)
}

// These spare every message two comparisons of memory, which are calls.

func (a *Ask) isZero() bool {
	return a.Number == 0 && a.Total == 0 && a.Ticket == Ticket{} && a.Round == 0 && a.Hops == 0 && a.Landmark == 0 && a.Within == 0
}

func (s *Supply) isZero() bool {
	return s.Root == 0 && s.Depth == 0 && !s.Child && s.Age == 0 && s.Want == 0 && s.Slack == 0 && s.Passed == 0
}

func isIdentity(id model.ID) bool { return 0 <= id && id <= model.MaxID }
