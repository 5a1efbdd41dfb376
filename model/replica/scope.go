package replica

import (
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/route"
)

// scope is what a replica knows of the others, how it learns that, and how it finds
// budget by it. There are two: [wholeCluster], and [neighbourhood] under
// [node.Config.NeighboursOnly]. Neither has a say in safety.
type scope interface {
	// noteIdentity learns that an identity exists, and reports whether that is news.
	noteIdentity(id model.ID) bool
	// hearRow is told of a row that a message has changed. source is the link whose
	// peer is known to have it, if any.
	hearRow(row []model.Cell, source *link)
	hearAdvert(l *link, advert wire.Advert)
	// forget is told that a link's peer has restarted, and whether as a new identity.
	forget(l *link, isReplaced bool)

	// beginRound comes before each round of gossip, and before the answer to a poll.
	beginRound()
	// hasNews reports a change in another's row that the link has never carried.
	hasNews(l *link) bool
	// tell fills in all that a message says of budget.
	tell(l *link, m *wire.Message)
	// refresh asks for what a poll alone may leave out of date.
	refresh()

	// balanceOf returns what a neighbour holds once all that was sent to it has arrived.
	balanceOf(l *link) int64
	// value returns what the live identities in its view hold.
	value() int64
	// mayHold reports whether all replicas together may hold an amount, as far as is known.
	mayHold(amount int64) bool
	// farIdentity returns the identity of a replica that is no neighbour, if gossip
	// would carry a grant to it.
	farIdentity(replica int) (model.ID, bool)
	plan(need *route.Need) route.Plan
	appendView(view []node.Holding) []node.Holding
}
