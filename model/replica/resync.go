package replica

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
)

// resync guards against refusing on a stale view. Gossip alone can leave one for
// long: resends back off in an outage, and a row is not relayed to its owner's
// neighbours, even if their link to it is down.
type resync struct {
	nextAt time.Duration
	turn   int // the link that is next to be asked for its whole view
}

// viewsAsked allows for one of the neighbours that are asked to be down.
const viewsAsked = 2

// resyncIfDue has every neighbour tell its news, and a few their whole view, unless
// that was done lately. Spends that seem hopeless wait for the answers.
func (r *replica) resyncIfDue() {
	if r.now < r.resync.nextAt {
		return
	}
	r.resync.nextAt = r.now + max(r.Timeout, 4*r.planner.pause)
	r.greetAll()
	for asked, tried := 0, 0; asked < viewsAsked && tried < len(r.links) && !r.NeighboursOnly; tried++ {
		l := &r.links[r.resync.turn]
		if r.resync.turn = (r.resync.turn + 1) % len(r.links); !l.inDoubt(r.now) {
			r.send(l, wire.WithView)
			asked++
		}
	}
}

func (r *replica) greetAll() {
	for i := range r.links {
		l := &r.links[i]
		l.greetedAt, l.backoff = r.tick(), 0
		r.send(l, wire.AtOnce)
	}
}

// resyncing reports that a neighbour has yet to tell what it knows, and still may.
func (r *replica) resyncing() bool {
	for i := range r.links {
		if l := &r.links[i]; l.greetedAt > l.acked && !l.inDoubt(r.now) {
			return true
		}
	}
	return false
}

// appendView appends every row but the peer's own, which it knows best.
func (r *replica) appendView(cells []model.Cell, l *link) []model.Cell {
	return slices.DeleteFunc(r.state.AppendCells(cells), func(cell model.Cell) bool { return cell.Owner == l.peer.ID })
}
