package wire

import (
	"errors"
	"fmt"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model"
)

// encodingVersion must rise whenever a release changes the list in Code.
const encodingVersion = 3

// ErrEncoding reports bytes that [Codec] did not write.
var ErrEncoding = errors.New("invalid encoding of a message")

// Codec implements node.Codec: a byte for the version, and then each field.
type Codec struct{}

// These are a message with the fields of that version, which the next one starts with.
type (
	version1 Message
	version2 Message
)

// AppendMessage appends the bytes of a [*Message], in the earliest version that holds it.
func (Codec) AppendMessage(data []byte, message any) ([]byte, error) {
	m, _ := message.(*Message)
	if m == nil {
		return nil, fmt.Errorf("a %T is not a message of this design", message)
	}
	version := m.version()
	c := varint.Writer(append(data, version)) // called directly, Code leaves it on the stack
	switch version {
	case 1:
		(*version1)(m).Code(&c)
	case 2:
		(*version2)(m).Code(&c)
	default:
		m.Code(&c)
	}
	return c.Written(), nil
}

func (m *Message) version() byte {
	switch {
	case m.Counter == 0:
		return 1
	case m.Supply == Supply{} && m.Advert.Seen == Seen{}:
		return 2
	}
	return encodingVersion
}

// DecodeMessage returns a [*Message].
func (Codec) DecodeMessage(data []byte) (message any, err error) {
	switch {
	case len(data) == 0:
		err = errors.New("it is empty")
	case data[0] == 1:
		if message, err = (varint.Codec[version1, *version1]{}).DecodeMessage(data[1:]); err == nil {
			message = (*Message)(message.(*version1))
		}
	case data[0] == 2:
		if message, err = (varint.Codec[version2, *version2]{}).DecodeMessage(data[1:]); err == nil {
			message = (*Message)(message.(*version2))
		}
	case data[0] == encodingVersion:
		message, err = varint.Codec[Message, *Message]{}.DecodeMessage(data[1:])
	default:
		err = fmt.Errorf("it has version %d, and this build reads up to %d", data[0], encodingVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrEncoding, err)
	}
	return message, nil
}

// Code lists the fields.
func (m *Message) Code(c *varint.Coder) {
	(*version2)(m).Code(c)
	s := &m.Supply
	varint.Numbers(c, &m.Advert.Seen.Spends, &m.Advert.Seen.Mean, &s.Want, &s.Slack, &s.Passed)
	varint.Numbers(c, &s.Root, &s.Depth)
	varint.Numbers(c, &s.Age)
	varint.Numbers(c, &m.Advert.Seen.Pulse)
	varint.Flag(c, &s.Child)
	c.Require(min(m.Advert.Seen.Spends, m.Advert.Seen.Mean, s.Want, s.Passed, int64(s.Root), int64(s.Depth), int64(s.Age)) >= 0)
}

func (m *version2) Code(c *varint.Coder) {
	(*version1)(m).Code(c)
	varint.Numbers(c, &m.Counter, &m.Mark, &m.Heard.Mark, &m.Heard.EarlierMark, &m.Ask.Round)
	varint.Numbers(c, &m.Born, &m.Heard.Born, &m.Poll)
	varint.Numbers(c, &m.Received)
	varint.Flag(c, &m.Polling)
	c.Require(m.Counter != 0 && m.Born != 0)
}

func (m *version1) Code(c *varint.Coder) {
	varint.Numbers(c, &m.From.ID)
	varint.Numbers(c, &m.From.Boot)
	varint.Numbers(c, &m.To.ID)
	varint.Numbers(c, &m.To.Boot)
	varint.Numbers(c, &m.Seq, &m.Ack)
	varint.Numbers(c, &m.Reply)
	varint.Numbers(c, &m.Ask.Number)
	varint.Numbers(c, &m.Ask.Total)
	varint.Numbers(c, &m.Ask.Ticket.Wall)
	varint.Numbers(c, &m.Ask.Ticket.Origin)
	varint.Numbers(c, &m.Ask.Hops, &m.Ask.Landmark)
	varint.Numbers(c, &m.Ask.Within)
	varint.Numbers(c, &m.Declined)
	varint.Numbers(c, &m.Advert.Weight, &m.Advert.Holds)
	varint.Numbers(c, &m.Advert.Beyond)
	varint.Numbers(c, &m.Wish)
	varint.List(c, &m.Cells, func(cell *model.Cell) {
		varint.Numbers(c, &cell.Owner)
		varint.Numbers(c, &cell.Column)
		varint.Numbers(c, &cell.Total)
		c.Require(isIdentity(cell.Owner))
	})
	c.Require(isIdentity(m.From.ID) && isIdentity(m.To.ID) && isIdentity(m.Ask.Ticket.Origin))
}

func isIdentity(id model.ID) bool { return 0 <= id && id <= model.MaxID }
