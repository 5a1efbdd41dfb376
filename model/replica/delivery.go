package replica

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model/node"
)

// delivery sees to it that the newest message on a link gets through. It holds that
//
//   - acked ≤ told, and awaitedAtOnce ≤ awaited ≤ told;
//   - a resend is scheduled whenever awaited > acked;
//   - only an acknowledgement ends doubt, since no other message shows that the
//     link works in both directions.
type delivery struct {
	// roundTrip is the longest that an answer takes if nothing is lost, and the
	// peer does not wait for its next round of gossip.
	roundTrip time.Duration

	heard         wire.Seq // the highest that was received, in the peer's numbering
	told          wire.Seq // the last that was sent
	acked         wire.Seq // the highest that the peer is known to have
	awaited       wire.Seq // the last that needs an acknowledgement
	awaitedAtOnce wire.Seq // the last that needs one at once

	resendAt time.Duration
	doubtAt  time.Duration // when two answers in a row are overdue
	backoff  time.Duration // the wait before the next resend, or 0 if there has been none
	probedAt time.Duration // when the link was last tried out of turn

	owesAck bool // to be sent with the next round of gossip
	draft   draft
}

// draft is what the current step has decided to send on a link. It is zero between steps.
type draft struct {
	queued bool
	fresh  bool // it is more than a resend
	reply  wire.Urgency
	view   bool // the peer has asked for every row
	wish   int64
}

// maxBackoff bounds how long a healed link can go unnoticed in an idle cluster.
const maxBackoff = 10 * time.Minute

// inDoubt reports that the link has timed out.
func (d *delivery) inDoubt(now time.Duration) bool { return d.doubtAt <= now }

// lacks reports that the peer is not known to have heard all up to a number.
func (d *delivery) lacks(seq wire.Seq) bool { return seq > d.acked }

// answerTime returns how long the awaited acknowledgement may take. Like roundTrip, it
// allows an eighth more for clocks that differ.
func (d *delivery) answerTime(gossipEvery time.Duration) time.Duration {
	if d.lacks(d.awaitedAtOnce) {
		return d.roundTrip
	}
	return d.roundTrip + gossipEvery + gossipEvery/8
}

// await starts the clocks for a message that needs an acknowledgement. That of an earlier
// one will do for a mere repeat, or answers that are always a little late would never end the resends.
func (d *delivery) await(m *wire.Message, repeat bool, now, gossipEvery time.Duration) {
	if !repeat || !d.lacks(d.awaited) {
		d.awaited = m.Seq
		if m.Reply >= wire.AtOnce {
			d.awaitedAtOnce = m.Seq
		}
	}
	wait := d.answerTime(gossipEvery)
	d.resendAt = now + max(wait, d.backoff)
	d.doubtAt = min(d.doubtAt, now+2*wait)
}

// hearAck trusts the link again, and runs the clocks only for what is still awaited.
func (d *delivery) hearAck(ack wire.Seq, now, gossipEvery time.Duration) {
	d.acked = ack
	d.backoff = 0
	if d.lacks(d.awaited) {
		wait := d.answerTime(gossipEvery)
		d.resendAt = min(d.resendAt, now+wait)
		d.doubtAt = now + 2*wait
	} else {
		d.resendAt, d.doubtAt = never, never
	}
}

// backOff waits a quarter longer each time. An outage then costs messages by the
// logarithm of its length, and repair comes within a quarter of that length.
func (d *delivery) backOff(gossipEvery time.Duration) {
	last := max(d.backoff, d.answerTime(gossipEvery))
	d.backoff = min(last+last/4, maxBackoff)
}

// startOver is for a peer that has restarted, and so has forgotten all that it acknowledged.
func (d *delivery) startOver() {
	d.heard, d.acked = 0, 0
	d.backoff = 0
	d.doubtAt = never
}

// roundTripOf returns a link's [delivery.roundTrip], with an eighth more for clocks that differ.
func roundTripOf(to node.Link, config *node.Config) time.Duration {
	slowest := to.There + to.Back + 2*config.Jitter + 2*config.DiskSync
	return slowest + slowest/8 + time.Millisecond
}
