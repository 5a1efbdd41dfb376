package replica

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model/node"
)

// link is the state of the exchange with one neighbour. None of it is on disk.
// A field that ends in At is a time, and every sequence number is a [wire.Seq].
// It holds that
//
//   - peer only moves on to later sessions, and all that the link knows is of that one;
//   - sent and received equal the books' totals with the peer's identity;
//   - ask and plea are open, with a Number above 0, exactly while [waiting] lists the link.
type link struct {
	replica        int
	latency        time.Duration
	peer           wire.Session
	sent, received int64
	confirmed      int64      // the part of sent that the peer says it has
	heardOf        wire.Heard // what the peer is told of itself

	delivery
	// When each of these last went to the peer.
	granted, greeted, wished, viewAsked wire.Seq
	met                                 wire.Seq      // when either side was last found to have restarted
	greetingEndsAt                      time.Duration // when a greeting is no longer waited for
	polling                             bool          // the peer is, for this replica
	probedAt                            time.Duration
	owesAck                             bool // to be sent with the next round of gossip
	draft                               draft

	advert    wire.Advert // the peer's
	wishHeard wire.Seq    // the peer's last message with a wish
	wishOpen  int64       // that wish, while background moves give way to a search
	signpost  signpost
	branch    *branch // nil until there has been a [supplyTree]

	ask        wire.Ask      // this replica's, of the peer
	declinedAt time.Duration // when the peer last declined it
	plea       plea          // the peer's, of this replica
	declined   wire.Seq      // the peer's ask, if this replica has declined it
	exhausted  attempt       // the last of the peer's for which nothing more could be found
}

// draft is what the current step has decided to send on a link. It is zero between steps.
type draft struct {
	queued bool
	fresh  bool // it is more than a resend
	reply  wire.Urgency
	view   bool // the peer has asked for every row
	wish   int64
}

func newLink(to node.Link, config *node.Config) link {
	return link{
		replica: to.Peer, latency: to.There, peer: firstSession(to.Peer), probedAt: longAgo, declinedAt: longAgo,
		delivery: delivery{roundTrip: roundTripOf(to, config), resendAt: never, doubtAt: never},
	}
}

func (l *link) asking() bool  { return l.ask.Number != 0 }
func (l *link) isAsked() bool { return l.plea.Number != 0 }

// owed returns what the peer's plea still needs.
func (l *link) owed() int64 { return l.plea.Total - l.sent }

func (l *link) declinedSince(t time.Duration) bool { return l.declinedAt >= t }

// class returns what the link's next message is for.
func (l *link) class() node.Class {
	switch {
	case l.lacks(l.granted):
		return node.Transfer
	case l.asking() || l.declined != 0 || l.draft.wish != 0:
		return node.Asking
	}
	return node.Gossip
}
