package replica

import (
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
	*peers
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
}

func newWholeCluster(p *peers, state *model.EscrowState) scope {
	w := &wholeCluster{peers: p, state: state}
	w.surplus = func(replica int) int64 { return state.Avail(w.identityAt(replica)) }
	for _, cell := range state.AppendCells(nil) {
		to, _ := cell.Receiver()
		w.noteIdentity(to)
		w.noteIdentity(cell.Owner)
		w.post(cell.Owner, nil)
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
	return len(w.identities) == 0 || w.identityAt(w.replicaOf(id)) == id
}

func (w *wholeCluster) noteIdentity(id model.ID) bool {
	replica := w.replicaOf(id)
	old := w.identityAt(replica)
	if id <= old {
		return false
	}
	if w.identities == nil {
		w.identities = map[int]model.ID{}
	}
	w.identities[replica] = id
	// The old identities can no longer speak for themselves.
	for ; old <= id; old = w.successor(old) {
		w.post(old, nil)
	}
	return true
}

// hearRow passes a row on. It need not go back to its source, unless this replica
// knows more of the row than the message held.
func (w *wholeCluster) hearRow(row []model.Cell, source *link) {
	owner := row[0].Owner
	if w.mesh && w.isLive(owner) {
		return
	}
	if w.cells = w.state.AppendRow(w.cells[:0], owner); !slices.Equal(w.cells, row) {
		source = nil
	}
	w.post(owner, source)
}

// post makes a row news.
func (w *wholeCluster) post(owner model.ID, source *link) {
	if owner == w.session.ID {
		w.postOwn()
		return
	}
	w.gossipSoon()
	for i := len(w.bulletins) - 1; i >= 0; i-- {
		if w.bulletins[i].owner == owner {
			w.bulletins = slices.Delete(w.bulletins, i, i+1)
			break
		}
	}
	w.otherNews = w.nextSeq()
	w.bulletins = append(w.bulletins, bulletin{owner: owner, seq: w.otherNews, source: source})
}

func (*wholeCluster) hearAdvert(l *link, advert wire.Advert) { l.advert = advert }

func (w *wholeCluster) forget(l *link) {
	for i := range w.bulletins {
		if w.bulletins[i].source == l {
			w.bulletins[i].source = nil
		}
	}
}

func (*wholeCluster) beginRound() {}

// concerns reports whether a link's peer should hear of a row from this replica.
// A live identity tells its own neighbours, so a change costs a mesh one message
// for each replica, not one for each link.
func (w *wholeCluster) concerns(b *bulletin, l *link) bool {
	if b.source == l {
		return false
	}
	home := w.replicaOf(b.owner)
	_, isNeighbour := w.FindLink(home, l.replica)
	return !w.isLive(b.owner) || home != l.replica && !isNeighbour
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
// on request, every row but the peer's own, which it knows best.
func (w *wholeCluster) tell(l *link, m *wire.Message) {
	if l.draft.view {
		m.Cells = slices.DeleteFunc(w.state.AppendCells(m.Cells), func(cell model.Cell) bool { return cell.Owner == l.peer.ID })
		return
	}
	if l.lacks(w.ownNews) {
		m.Cells = w.state.AppendRow(m.Cells, w.session.ID)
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
	for asked, tried := 0, 0; asked < viewsAsked && tried < len(w.links); tried++ {
		l := &w.links[w.turn]
		if w.turn = (w.turn + 1) % len(w.links); !l.inDoubt(w.now) {
			w.send(l, wire.WithView)
			asked++
		}
	}
}

func (w *wholeCluster) balanceOf(l *link) int64                  { return w.state.Avail(w.identityAt(l.replica)) }
func (w *wholeCluster) mostLeft() int64                          { return w.state.TotalAvail() }
func (w *wholeCluster) farIdentity(replica int) (model.ID, bool) { return w.identityAt(replica), true }

func (w *wholeCluster) plan(need *route.Need) route.Plan {
	need.Surplus = w.surplus
	return w.graph.RebalanceTo(need)
}

func (w *wholeCluster) appendView(view []node.Holding) []node.Holding {
	for replica := range w.Budgets {
		for id := model.ID(replica); id <= w.identityAt(replica); id = w.successor(id) {
			view = append(view, node.Holding{Identity: node.Identity(id), Balance: w.state.Avail(id)})
		}
	}
	return view
}
