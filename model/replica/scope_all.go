package replica

import (
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
)

// news tracks when each row last changed, so that a message carries only the
// rows that its link has not acknowledged.
type news struct {
	ownAt     uint64
	bulletins []bulletin // one for each row of another identity, oldest change first
	// identities holds the newest identity of each replica that has had several.
	identities map[int]model.ID
}

type bulletin struct {
	owner  model.ID
	at     uint64
	source *link // a neighbour that is known to have the row as it is now
}

func (n *news) identityAt(replica int) model.ID {
	if len(n.identities) > 0 {
		if id, replaced := n.identities[replica]; replaced {
			return id
		}
	}
	return model.ID(replica)
}

func (n *news) forgetSource(l *link) {
	for i := range n.bulletins {
		if n.bulletins[i].source == l {
			n.bulletins[i].source = nil
		}
	}
}

// noteIdentity learns that an identity exists, and reports whether it is a new successor.
func (r *replica) noteIdentity(id model.ID) bool {
	return int(id) >= len(r.Budgets) && !r.NeighboursOnly && r.noteSuccessor(id)
}

func (r *replica) noteSuccessor(id model.ID) bool {
	replica := r.replicaOf(id)
	old := r.news.identityAt(replica)
	if id <= old {
		return false
	}
	if r.news.identities == nil {
		r.news.identities = map[int]model.ID{}
	}
	r.news.identities[replica] = id
	// The old identities can no longer speak for themselves.
	for ; old <= id; old += model.ID(len(r.Budgets)) {
		r.post(old, nil)
	}
	return true
}

func (r *replica) isLive(id model.ID) bool {
	return len(r.news.identities) == 0 || r.news.identityAt(r.replicaOf(id)) == id
}

// relay makes news of a row that a message has changed. It need not go back to
// its source, unless this replica knows more of the row than the message held.
func (r *replica) relay(row []model.Cell, source *link) {
	owner := row[0].Owner
	if r.cells = r.state.AppendRow(r.cells[:0], owner); !slices.Equal(r.cells, row) {
		source = nil
	}
	r.post(owner, source)
}

// post makes a row news.
func (r *replica) post(owner model.ID, source *link) {
	n := &r.news
	r.gossipSoon()
	if owner == r.session.ID {
		n.ownAt = r.tick()
		return
	}
	for i := len(n.bulletins) - 1; i >= 0; i-- {
		if n.bulletins[i].owner == owner {
			n.bulletins = slices.Delete(n.bulletins, i, i+1)
			break
		}
	}
	n.bulletins = append(n.bulletins, bulletin{owner: owner, at: r.tick(), source: source})
}

// concerns reports whether a link's peer should hear of a row from this replica.
// A live identity tells its own neighbours, so a change costs a mesh one message
// for each replica, not one for each link.
func (r *replica) concerns(b *bulletin, l *link) bool {
	if b.source == l {
		return false
	}
	home := r.replicaOf(b.owner)
	_, isNeighbour := r.FindLink(home, l.replica)
	return !r.isLive(b.owner) || home != l.replica && !isNeighbour
}

// hasNews reports whether there is a change that the link has never carried.
func (r *replica) hasNews(l *link) bool {
	if r.news.ownAt > l.toldAt {
		return true
	}
	for i := len(r.news.bulletins) - 1; i >= 0 && r.news.bulletins[i].at > l.toldAt; i-- {
		if r.concerns(&r.news.bulletins[i], l) {
			return true
		}
	}
	return false
}

// appendNews appends the rows that changed since the link's last acknowledged message.
func (r *replica) appendNews(cells []model.Cell, l *link) []model.Cell {
	if r.news.ownAt > l.acked {
		cells = r.state.AppendRow(cells, r.session.ID)
	}
	for i := len(r.news.bulletins) - 1; i >= 0 && r.news.bulletins[i].at > l.acked; i-- {
		if b := &r.news.bulletins[i]; r.concerns(b, l) {
			cells = r.state.AppendRow(cells, b.owner)
		}
	}
	return cells
}

func (r *replica) gossipSoon() {
	if r.gossipAt == never {
		r.gossipAt = r.now + r.GossipEvery
		r.wakeBy(r.gossipAt)
	}
}

// gossip tells each neighbour what is new to it. A round with nothing to say is the last.
func (r *replica) gossip() {
	if r.NeighboursOnly {
		r.survey()
	}
	r.gossipAt = never
	for i := range r.links {
		if l := &r.links[i]; l.owesAck || r.hasNews(l) {
			r.send(l, wire.NoReply)
			r.gossipSoon()
		}
	}
}
