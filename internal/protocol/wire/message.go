// Package wire holds the one message of the escrow protocol. It is apart from
// package replica so that deliberately broken designs can tamper with it.
package wire

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/model"
)

// Message is all that its sender currently has to say on one link. Each one
// replaces those before it, so loss, duplication and reordering need no other
// handling than to heed the highest Seq.
type Message struct {
	Header
	// Cells holds every row that changed since the last acknowledged message,
	// grouped by owner. A transfer is a higher total in the sender's row.
	Cells []model.Cell

	pool *Pool
}

// Header is a message but for its cells.
type Header struct {
	// Counter is the fingerprint of the counter.
	Counter uint64
	From    Session
	// Born tells apart two processes that took one session from copies of a file. It is never 0.
	Born time.Duration
	// Mark is the sum of the sender's row.
	Mark uint64
	// To is the receiver as the sender last knew it. All that follows Heard is meant
	// for that session alone.
	To    Session
	Heard Heard

	// Seq grows with each message of a session. Ack is the highest Seq received.
	Seq, Ack Seq
	// Received is the total that the sender has had from the receiver.
	Received int64
	Reply    Urgency
	Ask      Ask
	// Declined is the Number of the receiver's last ask that the sender gave up on.
	Declined Seq
	Advert   Advert
	// Wish is what the sender's policy asks for in the background. It alone is
	// said once, and not repeated in later messages.
	Wish int64
	// Poll, if above 0, asks for news from beyond the receiver, within that time.
	// Polling says that the sender is still gathering such news for the receiver.
	Poll    time.Duration
	Polling bool
	Supply  Supply
}

// Supply is the sender's place in the tree over which deposits are shared out, and the
// sums for its side of the link. All but Passed is 0 while it is in no tree.
type Supply struct {
	Place
	// Age is the time since the last deposit at the root.
	Age time.Duration
	// Want is the side's claim on what comes. Slack is its stock, less what it has lately
	// refused and a margin. Both are in 256ths of a unit.
	Want, Slack int64
	// Passed is how much of the sender's total to the receiver was to be shared on, since
	// either of them last started.
	Passed int64
}

// Place is a replica's position in a tree.
type Place struct {
	// Root is a replica at which deposits keep coming. Depth is 1 there, and 0 outside any tree.
	Root, Depth int
	// Child says that the receiver is the sender's parent.
	Child bool
}

// Heard is what a sender knows of the receiver's identity, by which that can find
// that its disk is old. All is 0 until it has heard.
type Heard struct {
	// Born and Mark are from the session in To, and EarlierMark is the highest from those before it.
	Born              time.Duration
	Mark, EarlierMark uint64
}

// Equal reports whether other is a message that says the same.
func (m *Message) Equal(other any) bool {
	o, ok := other.(*Message)
	return ok && m.Header == o.Header && slices.Equal(m.Cells, o.Cells)
}

// Seq orders the changes, messages and asks of one session. 0 comes before all.
type Seq uint64

// Advert is what a replica tells a neighbour of itself.
type Advert struct {
	// Weight is set by its policy.
	Weight int64
	Seen   Seen
	// The rest is for replicas that see only their neighbours. Holds is the balance,
	// less all that came from the receiver. Beyond is how many hops further on the
	// nearest budget lies, or 0 if the sender knows of none.
	Holds  int64
	Beyond int
	// Traded is what the sender has granted to the receiver's other neighbours, less what it has had
	// from them. Over all those neighbours it adds up to what is in transit between them.
	Traded int64
}

// Seen is the demand that the policy diffuse has met with, by which it weighs its prior and knows when to rest.
type Seen struct {
	// Spends counts those that came before it had a Weight. Mean is the size of a usual spend.
	Spends, Mean int64
	// Pulse rises while spends come, at the sender or at any replica that it has heard from.
	Pulse uint64
}

// Session is one process of one identity.
type Session struct {
	ID model.ID
	// Boot counts the identity's starts, from 1.
	Boot uint64
}

// After reports whether s began later than other, at the same replica.
func (s Session) After(other Session) bool {
	return s.ID > other.ID || s.ID == other.ID && s.Boot > other.Boot
}

// Urgency says when the receiver is to acknowledge a message.
type Urgency uint8

// The urgencies.
const (
	NoReply Urgency = iota
	WithGossip
	AtOnce
	WithView // at once, and with every row
)

// Ask says "raise your total to me to Total", which does no harm if it is heard
// twice. The zero Ask withdraws any earlier one.
type Ask struct {
	// Number names the ask, which keeps it when Total is raised.
	Number Seq
	Total  int64
	// Ticket is that of the oldest request that the sender has waiting.
	Ticket Ticket
	// Round numbers the searches that the ticket's origin has made.
	Round uint64
	// Hops is how many replicas have passed that ticket on.
	Hops int
	// Landmark is the last of them whose place on the way was a power of two, or the origin.
	Landmark int
	// Within is how long after its arrival the ask is still of use.
	Within time.Duration
}

// Ticket is the age of a client's request. Clock skew makes the order of
// tickets less fair, but it is still one order that all replicas agree on.
type Ticket struct {
	Wall   time.Duration
	Origin model.ID
}

// Before reports whether t is strictly older than other.
func (t Ticket) Before(other Ticket) bool {
	return t.Wall < other.Wall || t.Wall == other.Wall && t.Origin < other.Origin
}

// Pool reuses messages. The zero Pool is ready, for one goroutine.
type Pool struct{ free []*Message }

// Get returns a message with no cells. The caller sets every other field.
func (p *Pool) Get() *Message {
	last := len(p.free) - 1
	if last < 0 {
		return p.grow()
	}
	m := p.free[last]
	p.free = p.free[:last]
	m.Cells = m.Cells[:0]
	return m
}

// grow gets a message and the usual room for its cells in one piece of memory.
func (p *Pool) grow() *Message {
	whole := new(struct {
		Message
		room [8]model.Cell
	})
	whole.pool = p
	whole.Cells = whole.room[:0]
	return &whole.Message
}

// Recycle implements node.Recyclable.
func (m *Message) Recycle() {
	if m.pool != nil {
		m.pool.free = append(m.pool.free, m)
	}
}
