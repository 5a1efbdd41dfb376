package optimistic

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/identity"
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model/node"
)

// gossip tells each neighbour the rows that it has not acknowledged. A replica
// stores all that it hears, so only a new identity needs to be told again.
type gossip struct {
	links []link
	news  []change // one for each row that may be passed on, oldest first
	// clock orders changes and messages. It starts above that of any earlier process.
	clock   uint64
	timerAt time.Duration
}

type change struct {
	owner node.Identity
	at    uint64
}

type link struct {
	node.Link
	peer               node.Identity
	heard, told, acked uint64 // values of the peer's clock, and twice of this replica's
	owesAck            bool
	resendAt, backoff  time.Duration
}

type message struct {
	from, to   node.Identity
	clock, ack uint64
	rows       []row
}

func (m *message) Code(c *varint.Coder) {
	varint.Numbers(c, &m.from, &m.to)
	varint.Numbers(c, &m.clock, &m.ack)
	varint.List(c, &m.rows, func(r *row) {
		varint.Number(c, &r.owner)
		varint.Numbers(c, &r.spent, &r.deposited)
	})
}

func (m *message) Describe(name func(node.Identity) string) string {
	if len(m.rows) == 0 {
		return "I have your news"
	}
	var totals []string
	for _, r := range m.rows {
		totals = append(totals, fmt.Sprintf("%s has spent %d and deposited %d", name(r.owner), r.spent, r.deposited))
	}
	return strings.Join(totals, "; ")
}

const (
	never      = time.Duration(math.MaxInt64)
	maxBackoff = 10 * time.Minute
	clockBits  = 40 // that count within one process
)

func (r *replica) openLinks() {
	r.clock = r.boot << clockBits
	r.timerAt = never
	for _, l := range r.Links[r.Replica(r.self)] {
		r.links = append(r.links, link{Link: l, peer: node.Identity(l.Peer)})
	}
}

// noteIdentity makes news of the identities that a new one has replaced, since
// they can no longer speak for themselves.
func (r *replica) noteIdentity(id node.Identity) {
	home := r.Replica(id)
	if int(id) == home || id <= r.newest[home] {
		return
	}
	r.newest[home] = id
	for old := node.Identity(home); old < id; old = identity.Next(old, len(r.Budgets)) {
		if _, known := r.rows[old]; known {
			r.post(old)
		}
	}
}

func (r *replica) isDead(id node.Identity) bool { return id < r.newest[r.Replica(id)] }

func (r *replica) post(owner node.Identity) {
	isInitial := int(owner) < len(r.Budgets) && r.rows[owner] == row{owner: owner}
	if isInitial || r.mesh && owner != r.self && !r.isDead(owner) {
		return
	}
	r.clock++
	r.news = append(slices.DeleteFunc(r.news, func(c change) bool { return c.owner == owner }), change{owner, r.clock})
	r.wakeBy(r.now + r.GossipEvery)
}

// concerns leaves it to a live identity to tell its own neighbours.
func (r *replica) concerns(owner node.Identity, l *link) bool {
	home := r.Replica(owner)
	_, isNeighbour := r.FindLink(home, l.Peer)
	return owner == r.self || r.isDead(owner) || home != l.Peer && !isNeighbour
}

func (r *replica) receive(from int, m *message) {
	for _, heard := range m.rows {
		r.merge(heard)
	}
	i, _ := r.FindLink(r.Replica(r.self), from)
	l := &r.links[i]
	if m.from > l.peer {
		*l = link{Link: l.Link, peer: m.from}
		r.wakeBy(r.now + r.GossipEvery)
	}
	if m.from != l.peer {
		return
	}
	if m.to == r.self { // or it leaves out what another identity acknowledged
		l.heard = max(l.heard, m.clock)
		if m.ack > l.acked {
			l.acked = m.ack
			l.backoff = 0
		}
	}
	if len(m.rows) > 0 {
		l.owesAck = true
		r.wakeBy(r.now + r.GossipEvery)
	}
}

func (r *replica) wakeBy(at time.Duration) {
	if at < r.timerAt {
		r.timerAt = at
		r.out.Timers = append(r.out.Timers, node.Timer{ID: uint64(at), After: at - r.now})
	}
}

func (r *replica) wake(timer time.Duration) {
	if timer != r.timerAt {
		return
	}
	next := never
	for i := range r.links {
		next = min(next, r.tell(&r.links[i]))
	}
	r.timerAt = never
	r.wakeBy(next)
}

// tell sends what a link is due, and returns when to look at it again.
func (r *replica) tell(l *link) time.Duration {
	var rows []row
	fresh := false
	for i := len(r.news) - 1; i >= 0 && r.news[i].at > l.acked; i-- {
		if c := r.news[i]; r.concerns(c.owner, l) {
			rows = append(rows, r.rows[c.owner])
			fresh = fresh || c.at > l.told
		}
	}
	overdue := len(rows) > 0 && l.resendAt <= r.now
	if fresh || overdue || l.owesAck {
		wait := max(l.backoff, l.There+l.Back+2*(r.Jitter+r.DiskSync+r.GossipEvery))
		if !fresh && overdue {
			l.backoff = min(wait+wait/4, maxBackoff)
		}
		l.told = r.clock
		l.owesAck = false
		l.resendAt = r.now + wait
		r.out.Sends = append(r.out.Sends, node.Send{To: l.Peer, Message: &message{r.self, l.peer, r.clock, l.heard, rows}})
	}
	if len(rows) == 0 {
		return never
	}
	return l.resendAt
}
