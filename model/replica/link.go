package replica

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
)

// link is the state of the exchange with one neighbour. None of it is on disk.
// Sequence numbers and the fields that end in At without being times are values
// of the replica's counter.
type link struct {
	replica int
	latency time.Duration
	// roundTrip is the longest that an answer takes if nothing is lost.
	roundTrip time.Duration
	peer      wire.Session
	// sent and received are the totals with the peer's identity.
	sent, received int64

	heard, acked  uint64 // the highest Seq that was received, and that the peer has
	toldAt        uint64 // news up to here has been sent at least once
	grantedAt     uint64 // the last grant to the peer
	greetedAt     uint64 // the last call for all that the peer has to tell
	awaited       uint64 // the last message that needs an acknowledgement
	awaitedAtOnce uint64
	owesAck       bool

	resendAt, doubtAt time.Duration
	backoff           time.Duration
	probedAt          time.Duration

	// What this step has decided to send.
	queued bool
	reply  wire.Urgency
	view   bool
	wish   int64

	advert              wire.Advert // the peer's
	beyond              int         // the signpost in this replica's
	avoided             bool        // by the plan that is being made
	wishedAt, wishHeard uint64      // the last message with a wish, to the peer and from it

	ask        wire.Ask      // this replica's, of the peer
	declinedAt time.Duration // when the peer last declined it
	claim      claim         // the peer's, of this replica
	declined   uint64        // the peer's ask, if this replica has declined it
}

const (
	longAgo = -never
	// maxBackoff bounds how long a healed link can go unnoticed in an idle cluster.
	maxBackoff = 10 * time.Minute
)

func firstSession(replica int) wire.Session { return wire.Session{ID: model.ID(replica), Boot: 1} }

func (r *replica) openLinks() {
	r.links = make([]link, len(r.Links[r.here]))
	for i, l := range r.Links[r.here] {
		slowest := l.There + l.Back + 2*r.Jitter + 2*r.DiskSync
		r.links[i] = link{
			replica: l.Peer, latency: l.There, roundTrip: slowest + slowest/8 + time.Millisecond,
			peer: firstSession(l.Peer), resendAt: never, doubtAt: never, probedAt: longAgo, declinedAt: longAgo,
		}
		r.lookUpTotals(&r.links[i])
	}
}

func (r *replica) linkTo(replica int) *link {
	if i, found := r.FindLink(r.here, replica); found {
		return &r.links[i]
	}
	return nil
}

// inDoubt reports that the link has timed out: two answers in a row are overdue.
func (l *link) inDoubt(now time.Duration) bool { return l.doubtAt <= now }

func (l *link) declinedSince(t time.Duration) bool { return l.declinedAt >= t }

// answerTime returns how long the acknowledgement that a link awaits may take.
func (r *replica) answerTime(l *link) time.Duration {
	if l.awaitedAtOnce > l.acked {
		return l.roundTrip
	}
	return l.roundTrip + r.GossipEvery
}

// await starts the clocks for a message that needs an acknowledgement.
func (r *replica) await(l *link, m *wire.Message) {
	l.awaited = m.Seq
	if m.Reply >= wire.AtOnce {
		l.awaitedAtOnce = m.Seq
	}
	wait := r.answerTime(l)
	l.resendAt = r.now + max(wait, l.backoff)
	l.doubtAt = min(l.doubtAt, r.now+2*wait)
	r.wakeBy(l.resendAt)
	if l.ask.Number != 0 {
		r.wakeBy(l.doubtAt)
	}
}

// hearAck trusts a link again. Only an acknowledgement does so: other messages
// do not show that the link works in both directions.
func (r *replica) hearAck(l *link, ack uint64) {
	if ack <= l.acked {
		return
	}
	if l.backoff != 0 || l.inDoubt(r.now) {
		r.stir() // a wish may have been lost, or held back
	}
	l.acked, l.backoff, l.doubtAt = ack, 0, never
	switch {
	case l.awaited > ack:
		wait := r.answerTime(l)
		l.resendAt, l.doubtAt = min(l.resendAt, r.now+wait), r.now+2*wait
	case l.ask.Number != 0:
		// The peer holds the ask. Repeating it shows if the peer has gone since.
		l.resendAt = r.now + 2*l.roundTrip
	default:
		l.resendAt = never
	}
	r.wakeBy(l.resendAt)
}

// watch handles a link's timeouts.
func (r *replica) watch(l *link) {
	if l.ask.Number != 0 {
		if l.inDoubt(r.now) {
			r.dropAsk(l)
			r.probeIfInDoubt()
		} else {
			r.wakeBy(l.doubtAt)
		}
	}
	switch {
	case l.resendAt > r.now:
		r.wakeBy(l.resendAt)
	case l.ask.Number != 0 || l.awaitedAtOnce > l.acked:
		r.resend(l, wire.AtOnce)
	case l.awaited > l.acked:
		r.resend(l, wire.WithGossip)
	default:
		l.resendAt = never
	}
}

// resend backs off by a quarter each time. An outage then costs messages by the
// logarithm of its length, and repair comes within a quarter of that length.
func (r *replica) resend(l *link, reply wire.Urgency) {
	last := max(l.backoff, r.answerTime(l))
	l.backoff = min(last+last/4, maxBackoff)
	r.send(l, reply)
}

// probeIfInDoubt tries all links once any has timed out. Links tend to fail
// together, and trying them one by one would use up a spend's time.
func (r *replica) probeIfInDoubt() {
	if !slices.ContainsFunc(r.links, func(l link) bool { return l.inDoubt(r.now) }) {
		return
	}
	for i := range r.links {
		if l := &r.links[i]; l.probedAt <= r.now-2*l.roundTrip {
			l.probedAt, l.backoff = r.now, 0
			r.send(l, wire.AtOnce)
		}
	}
}
