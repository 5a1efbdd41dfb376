package replica

import (
	"math"
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/route"
)

// wholeCluster is the scope in which every replica hears of every row. It tracks
// when each last changed, so that a message carries only the rows that its link
// has not acknowledged.
type wholeCluster struct {
	peers     *peers
	state     *model.EscrowState
	bulletins []bulletin // one for each row of another identity, oldest change first
	// identities holds the newest identity of each replica that has had several.
	identities map[int]model.ID
	turn       int                     // the link that is next to be asked for its whole view
	surplus    func(replica int) int64 // by this view
}

type bulletin struct {
	owner  model.ID
	seq    wire.Seq
	source *link // a neighbour that is known to have the row as it is now
	// introduced is when a replica's later identity became known here, or 0 for a first one.
	introduced wire.Seq
}

func newWholeCluster(p *peers, state *model.EscrowState) scope {
	w := &wholeCluster{peers: p, state: state}
	w.surplus = func(replica int) int64 { return state.Avail(w.identityAt(replica)) }
	for owner := range w.rowOwners {
		w.succeed(owner)
		w.post(owner, nil)
	}
	return w
}

func (w *wholeCluster) identityAt(replica int) model.ID {
	if len(w.identities) > 0 {
		if id, replaced := w.identities[replica]; replaced {
			return id
		}
	}
	return model.ID(replica)
}

func (w *wholeCluster) isLive(id model.ID) bool {
	return len(w.identities) == 0 || w.identityAt(w.peers.replicaOf(id)) == id
}

// succeed takes an identity for the newest of its replica, if it is, and returns the one that was.
func (w *wholeCluster) succeed(id model.ID) (old model.ID) {
	replica := w.peers.replicaOf(id)
	old = w.identityAt(replica)
	if id > old {
		if w.identities == nil {
			w.identities = map[int]model.ID{}
		}
		w.identities[replica] = id
	}
	return old
}

func (w *wholeCluster) noteIdentity(id model.ID) bool {
	replica := w.peers.replicaOf(id)
	old := w.succeed(id)
	if id <= old {
		return false
	}
	// The old identities can no longer speak for themselves.
	for known := range w.rowOwners {
		if known >= old && known <= id && w.peers.replicaOf(known) == replica {
			w.post(known, nil)
		}
	}
	return true
}

// rowOwners yields the identities that have a row in the view. It costs by their
// number, however high they are.
func (w *wholeCluster) rowOwners(yield func(model.ID) bool) {
	cells := w.state.AppendCells(w.peers.cells[:0])
	w.peers.cells = cells
	for i, cell := range cells {
		if (i == 0 || cell.Owner != cells[i-1].Owner) && !yield(cell.Owner) {
			return
		}
	}
}

// hearRow passes a row on. It need not go back to its source, unless this replica
// knows more of the row than the message held.
func (w *wholeCluster) hearRow(row []model.Cell, source *link) {
	owner := row[0].Owner
	if w.peers.mesh && w.isLive(owner) {
		return
	}
	w.peers.cells = w.state.AppendRow(w.peers.cells[:0], owner)
	if !slices.Equal(w.peers.cells, row) {
		source = nil
	}
	w.post(owner, source)
}

// post makes a row news.
func (w *wholeCluster) post(owner model.ID, source *link) {
	if owner == w.peers.session.ID {
		w.peers.postOwn()
		return
	}
	w.peers.gossipSoon()
	w.peers.otherNews = w.peers.nextSeq()
	news := bulletin{owner: owner, seq: w.peers.otherNews, source: source}
	if int(owner) >= len(w.peers.Budgets) {
		news.introduced = news.seq
	}
	for i := len(w.bulletins) - 1; i >= 0; i-- {
		if w.bulletins[i].owner == owner {
			news.introduced = w.bulletins[i].introduced
			w.bulletins = slices.Delete(w.bulletins, i, i+1)
			break
		}
	}
	w.bulletins = append(w.bulletins, news)
}

func (*wholeCluster) hearAdvert(l *link, advert wire.Advert) { l.advert = advert }

func (w *wholeCluster) forget(l *link, _ bool) {
	for i := range w.bulletins {
		if w.bulletins[i].source == l {
			w.bulletins[i].source = nil
		}
	}
}

func (*wholeCluster) beginRound() {}

// concerns reports whether a link's peer should hear of a row from this replica.
// A live identity tells its own neighbours, so a change costs a mesh one message
// for each replica, not one for each link. But all are told that it has replaced another:
// one whose link to it is down may be alone in knowing of the old one's last grants.
func (w *wholeCluster) concerns(b *bulletin, l *link) bool {
	if b.source == l {
		return false
	}
	if !w.isLive(b.owner) {
		return true
	}
	home := w.peers.replicaOf(b.owner)
	return home != l.replica && (l.lacks(b.introduced) || !w.areLinked(home, l.replica))
}

func (w *wholeCluster) areLinked(a, b int) bool {
	_, linked := w.peers.FindLink(a, b)
	return linked
}

func (w *wholeCluster) hasNews(l *link) bool {
	for i := len(w.bulletins) - 1; i >= 0 && w.bulletins[i].seq > l.told; i-- {
		if w.concerns(&w.bulletins[i], l) {
			return true
		}
	}
	return false
}

// tell gives the rows that changed since the link's last acknowledged message or,
// on request, every row.
func (w *wholeCluster) tell(l *link, m *wire.Message) {
	if l.draft.view {
		m.Cells = w.state.AppendCells(m.Cells)
		return
	}
	if l.lacks(w.peers.ownNews) {
		m.Cells = w.state.AppendRow(m.Cells, w.peers.session.ID)
	}
	for i := len(w.bulletins) - 1; i >= 0 && l.lacks(w.bulletins[i].seq); i-- {
		if b := &w.bulletins[i]; w.concerns(b, l) {
			m.Cells = w.state.AppendRow(m.Cells, b.owner)
		}
	}
}

// refresh asks a few neighbours for their whole view, since a row is not relayed
// to its owner's neighbours even if their link to it is down.
func (w *wholeCluster) refresh() {
	const viewsAsked = 2 // one of them may be down
	for asked, tried := 0, 0; asked < viewsAsked && tried < len(w.peers.links); tried++ {
		l := &w.peers.links[w.turn]
		w.turn = (w.turn + 1) % len(w.peers.links)
		if !l.inDoubt(w.peers.now) {
			l.greeting.viewAsked = w.peers.nextSeq()
			w.peers.send(l, wire.WithView)
			asked++
		}
	}
}

func (w *wholeCluster) balanceOf(l *link) int64                  { return w.state.Avail(w.identityAt(l.replica)) }
func (w *wholeCluster) farIdentity(replica int) (model.ID, bool) { return w.identityAt(replica), true }

func (w *wholeCluster) value() int64 { return w.sumUpTo(math.MaxInt64) }

func (w *wholeCluster) mayHold(amount int64) bool { return w.sumUpTo(amount) >= amount }

// sumUpTo adds up balances until they reach a limit. The state's own total would not do:
// a view can lack the deposit behind a grant, if the donor is down or dead.
func (w *wholeCluster) sumUpTo(limit int64) (sum int64) {
	for replica := 0; replica < len(w.peers.Budgets) && sum < limit; replica++ {
		sum += min(max(w.state.Avail(w.identityAt(replica)), 0), limit-sum)
	}
	return sum
}

func (w *wholeCluster) plan(need *route.Need) route.Plan {
	need.Surplus = w.surplus
	return w.peers.graph.RebalanceTo(need)
}

func (w *wholeCluster) appendView(view []node.Holding) []node.Holding {
	hold := func(id model.ID) {
		view = append(view, node.Holding{Identity: node.Identity(id), Balance: w.state.Avail(id)})
	}
	for replica := range w.peers.Budgets {
		hold(model.ID(replica))
	}
	if len(w.identities) > 0 {
		for id := range w.rowOwners {
			if int(id) >= len(w.peers.Budgets) {
				hold(id)
			}
		}
	}
	return view
}
