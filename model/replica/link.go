package replica

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model/node"
)

// link is the state of the exchange with one neighbour. None of it is stored. Each part of
// the replica has its own group of fields here, declared beside that part.
//
// It holds that peer only moves on to later sessions, and that all the link knows is of that one.
type link struct {
	replica int
	latency time.Duration
	peer    wire.Session

	delivery                  // of [peers]
	totals       totals       // of the [books]
	acquaintance acquaintance // for finding an old disk: see halt.go
	advert       wire.Advert  // of the [scope]: what the peer last said of itself
	signpost     signpost     // of a [neighbourhood]
	greeting     greeting     // of the [poll]
	theirAsk     theirAsk     // of the [line]
	ourAsk       ourAsk       // of the [search]
	wishes       wishes       // of [moving]
	branch       *branch      // of [rationing]; nil until that needs it
}

func newLink(to node.Link, config *node.Config) link {
	return link{
		replica: to.Peer, latency: to.There, peer: firstSession(to.Peer),
		delivery: delivery{roundTrip: roundTripOf(to, config), resendAt: never, doubtAt: never, probedAt: longAgo},
		ourAsk:   ourAsk{declinedAt: longAgo},
	}
}

// owed returns what the peer's ask still needs.
func (l *link) owed() int64 { return l.theirAsk.Total - l.totals.sent }

// class returns what the link's next message is for.
func (l *link) class() node.Class {
	switch {
	case l.lacks(l.totals.lastGrant):
		return node.Transfer
	case l.ourAsk.isOpen() || l.theirAsk.declined != 0 || l.draft.wish != 0:
		return node.Asking
	}
	return node.Gossip
}
