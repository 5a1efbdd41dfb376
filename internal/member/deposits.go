package member

import (
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/fifo"
	"github.com/escrowsim/escrowsim/internal/base/identity"
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
)

// deposits sees to it that a deposit under a key is credited once in the whole cluster, since a second
// credit would make stock. A member opens a try in the key's [note], and tells every other member.
// It credits the deposit when all have stored that try, and none has shown a credit or another open try.
//
//   - Of two that try at once, each hears of the other. The one in the higher slot closes its try.
//   - An open try of an identity that has ended may have been credited, so the key is refused.
//   - A new member copies the notes of the others (pages.go), so a key outlasts those who first knew it.
type deposits struct {
	config  *Config
	round   *round
	folder  *folder
	cluster *cluster
	outbox  *outbox

	notes shelf
	bids  map[string]*bid
	// stirred holds the bids that have news to act on, and resends all, by when they are next due.
	stirred []*bid
	resends fifo.Queue[*bid]
	pages   pages
	buffer  []byte
}

// bid is a keyed deposit on its way. It outlasts its request, to tell the peers how that ended.
type bid struct {
	key     string
	request *Request // nil once it has ended
	note    *note    // as last put, which spares reading it again
	// informed are the peers whose note reflects this member's.
	informed slots
	resendAt time.Duration
	// deadline is that of the request and then, once that has ended, of telling the peers.
	deadline time.Duration
	hasTried bool
	isDue    bool // for a send
}

func (b *bid) isLastChance() bool { return b.resendAt > b.deadline }

// noteMessage is a member's note of a key. Asks says that it wants the receiver's in reply.
type noteMessage struct {
	note
	Asks bool
}

// Code lists the fields.
func (m *noteMessage) Code(c *varint.Coder) {
	m.note.Code(c)
	varint.Flag(c, &m.Asks)
}

func newDeposits(config *Config, round *round, folder *folder, cluster *cluster, outbox *outbox) deposits {
	return deposits{
		config: config, round: round, folder: folder, cluster: cluster, outbox: outbox,
		notes: newShelf(notePrefix, folder), bids: map[string]*bid{},
	}
}

// noteOf returns an empty note for a key that it knows nothing of, or after a fault, which halts the member.
func (d *deposits) noteOf(key string) *note {
	if b := d.bids[key]; b != nil && b.note != nil {
		return b.note
	}
	data, err := d.notes.get(key)
	if err != nil {
		d.round.halt(err)
	}
	n := new(note)
	if data != nil && !d.round.coder.Read(data, n.Code) {
		d.round.halt(errUnreadableKey(key))
		*n = note{}
	}
	return n
}

func (d *deposits) putNote(key string, n *note) {
	if b := d.bids[key]; b != nil {
		b.note = n
	}
	d.notes.put(key, d.round.coder.Write(make([]byte, 0, 32), n.Code))
}

// message is good until the next call.
func (d *deposits) message(n *note, asks bool) []byte {
	d.buffer = d.round.coder.Write(d.buffer[:0], (&noteMessage{*n, asks}).Code)
	return d.buffer
}

// resendEvery leaves a request several sends within its timeout.
func (d *deposits) resendEvery() time.Duration { return max(min(longestRetry, d.config.Timeout/4), 1) }

// begin takes a request, for a key under which no other waits.
func (d *deposits) begin(r *Request) {
	b := &bid{key: r.Key, request: r, deadline: r.arrived + d.config.Timeout, isDue: true}
	d.bids[r.Key] = b
	d.stirred = append(d.stirred, b)
	d.schedule(b)
}

func (d *deposits) schedule(b *bid) {
	b.resendAt = d.round.now + d.resendEvery()
	d.resends.Push(b)
}

// startOver is for a new roster, under which each member must answer again.
func (d *deposits) startOver() {
	for i := range d.resends.Len() {
		b := *d.resends.At(i)
		b.informed = 0
		b.isDue = true
		d.stirred = append(d.stirred, b)
	}
	d.pages = pages{}
}

func (d *deposits) hearNote(from int, key string, body []byte) error {
	var theirs noteMessage
	if !d.round.coder.Read(body, theirs.Code) {
		return errUnreadable
	}
	n := d.merge(key, &theirs.note)
	if theirs.Asks {
		d.outbox.post(from, noteItem, key, d.message(n, false))
	}
	if b := d.bids[key]; b != nil && theirs.reflects(n, d.cluster.self) {
		b.informed |= only(from)
	}
	return nil
}

// merge also closes a try of this member's that no request waits on, as after a crash.
func (d *deposits) merge(key string, theirs *note) *note {
	n := d.noteOf(key)
	changed := n.merge(theirs)
	b := d.bids[key]
	if b == nil || b.request == nil {
		changed = n.close(d.cluster.self) || changed
	}
	if changed {
		d.putNote(key, n)
	}
	if b != nil {
		d.stirred = append(d.stirred, b)
	}
	return n
}

// decider ends a request, and calls [deposits.end], before it returns. It is given the note of an earlier
// credit, or why there must be none now, or neither, and is then to make the deposit.
type decider func(r *Request, credited *note, err error)

// advance acts on the round's news, and on the resends that are due.
func (d *deposits) advance(decide decider) {
	for d.resends.Len() > 0 && (*d.resends.At(0)).resendAt <= d.round.now {
		b := d.resends.Pop()
		if d.isOver(b) {
			continue
		}
		b.isDue = true
		d.stirred = append(d.stirred, b)
		d.schedule(b)
	}
	for i := 0; i < len(d.stirred); i++ { // decide adds to it
		b := d.stirred[i]
		if !d.isOver(b) && b.request != nil {
			d.pursue(b, decide)
		}
		if !d.isOver(b) {
			d.inform(b)
		}
	}
	clear(d.stirred)
	d.stirred = d.stirred[:0]
	for d.resends.Len() > 0 && d.isOver(*d.resends.At(0)) {
		d.resends.Pop()
	}
}

func (d *deposits) isOver(b *bid) bool { return d.bids[b.key] != b }

// rivals returns the slots of the other identities with an open try, apart for those that have ended.
func (d *deposits) rivals(n *note) (live, ended slots) {
	for _, t := range n.Tries {
		slot := identity.Replica(t.By, Slots)
		switch {
		case !t.isOpen() || t.By == d.cluster.self:
		case d.folder.Roster.isLive(t.By):
			live |= only(slot)
		default:
			ended |= only(slot)
		}
	}
	return live, ended
}

func (d *deposits) pursue(b *bid, decide decider) {
	self := d.cluster.self
	n := d.noteOf(b.key)
	live, ended := d.rivals(n)
	mustYield := live&(only(d.config.Slot)-1) != 0
	switch {
	case n.Credited:
	case mustYield:
		if n.close(self) {
			d.announce(b, n)
		}
	case !b.hasTried || !n.tryOf(self).isOpen(): // one that a crash left open may be about to expire at the peers
		b.hasTried = true
		d.folder.Tries++
		n.raise(try{self, max(2*d.folder.Tries, n.tryOf(self).Step+1) | 1})
		d.announce(b, n)
	}
	missing := d.cluster.named&^b.informed | live
	switch {
	case n.Credited:
		decide(b.request, n, nil)
	case missing == 0 && ended == 0:
		decide(b.request, nil, nil)
	case missing == 0:
		decide(b.request, nil, fmt.Errorf("%w: %s began it with a folder that is gone, and may have credited it; "+
			"if you know that it did not, use a new key", ErrInDoubt, d.folder.Roster.names(ended)))
	case b.isLastChance():
		decide(b.request, nil, fmt.Errorf("%w: a deposit with a key needs word from every member, and %s gave none", ErrUnavailable, d.folder.Roster.names(missing)))
	}
}

// announce stores a change that this member has made to a note, which all peers must now hear of.
func (d *deposits) announce(b *bid, n *note) {
	d.putNote(b.key, n)
	b.informed = 0
	b.isDue = true
}

// inform sends the note to those who lack it, and to rivals, whose tries may have closed unheard.
func (d *deposits) inform(b *bid) {
	if b.request == nil && (d.cluster.peers&^b.informed == 0 || b.isLastChance()) {
		delete(d.bids, b.key)
		return
	}
	if !b.isDue {
		return
	}
	b.isDue = false
	n := d.noteOf(b.key)
	live, _ := d.rivals(n)
	body := d.message(n, true)
	for slot := range (d.cluster.peers&^b.informed | live).all {
		d.outbox.post(slot, noteItem, b.key, body)
	}
}

// end stores how a request that has begun here ended, in the same write as its credit, if any.
func (d *deposits) end(r *Request) {
	b := d.bids[r.Key]
	if b == nil || b.request != r {
		return
	}
	b.request = nil
	b.deadline = d.round.now + d.config.Timeout
	n := d.noteOf(b.key)
	var changed bool
	if r.Err == nil {
		changed = n.merge(&note{Credited: true, order: orderOf(r)})
	} else {
		changed = n.close(d.cluster.self)
	}
	if changed {
		d.announce(b, n)
	}
	d.stirred = append(d.stirred, b)
}

// waiting returns the requests that have not ended, the longest since its last send first.
func (d *deposits) waiting() (requests []*Request) {
	for i := range d.resends.Len() {
		if r := (*d.resends.At(i)).request; r != nil {
			requests = append(requests, r)
		}
	}
	return requests
}

func (d *deposits) wakeAt() time.Duration {
	if d.resends.Len() == 0 {
		return Never
	}
	return (*d.resends.At(0)).resendAt
}
