package leader

import (
	"maps"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/designs/relay"
	"github.com/escrowsim/escrowsim/internal/protocol/journal"
	"github.com/escrowsim/escrowsim/model/node"
)

// follower forwards its clients' requests, and relays those of others.
//
// A request that has been sent may take effect whatever the follower hears, so
// without a reply its answer is unknown. To keep those few, a follower whose path
// has gone silent holds new requests back while it searches for another. What it
// never sent, it can refuse.
type follower struct {
	*cluster
	self node.Identity
	here int
	memory
	journal journal.Writer
	waiting map[node.Op]*waiter

	path              relay.Path
	fastest, slowest  time.Duration // of a round trip on it
	heardAt, pingedAt time.Duration
	searching         bool
	searches          uint64
	searchAt, backoff time.Duration
	lastSearch        map[int]searchID // by replica: the last one that was passed on
	relayed           relay.Recent[sending]

	// The current step.
	now, wall time.Duration
	out       *node.Effects
}

// memory is what a follower keeps on disk, so that a request that a client sends
// again is never put to two identities of the primary.
type memory struct {
	primaryIdentity node.Identity
	// lastSent is kept only if clients retry. Those up to lastToEarlier may have
	// gone to an earlier identity.
	lastSent, lastToEarlier node.Op
	searchers               uint64 // how many processes have searched
}

type waiter struct {
	node.Request
	sent                    bool
	primary                 node.Identity // that it was sent to
	sentAt, dueAt, deadline time.Duration
	tries                   int
}

// searchTimer is the ID of the one timer that is not an op's.
const searchTimer = 1 << 63

func newFollower(c *cluster, in *node.Input) *follower {
	f := &follower{
		cluster: c, self: in.Identity, here: c.Replica(in.Identity), memory: memory{primaryIdentity: node.Identity(c.primary)},
		waiting: map[node.Op]*waiter{}, lastSearch: map[int]searchID{},
	}
	if records, _ := journal.Read(in.Disk); len(records) > 0 && node.Identity(records[0][0]) == f.self {
		f.memory = memory{node.Identity(records[0][1]), node.Op(records[0][2]), node.Op(records[0][3]), records[0][4]}
	}
	if shortest := c.shortest[f.here]; shortest != nil {
		f.take(shortest)
	}
	return f
}

func (*follower) balance() int64 { return 0 }

func (f *follower) step(in *node.Input, out *node.Effects) {
	f.now, f.wall, f.out = in.Now, in.Wall, out
	before := f.memory
	switch {
	case in.Kind == node.Requested:
		f.accept(in.Request)
	case in.Kind == node.Received:
		f.receive(in.Message.(*message))
	case in.Kind == node.TimerFired && in.Timer == searchTimer:
		f.search()
	case in.Kind == node.TimerFired:
		f.watch(f.waiting[node.Op(in.Timer)])
	}
	if f.memory != before {
		f.journal.Put(uint64(f.self), uint64(f.primaryIdentity), uint64(f.lastSent), uint64(f.lastToEarlier), f.searchers)
		f.journal.Replace(out)
	}
}

func (f *follower) accept(request node.Request) {
	w := &waiter{Request: request, deadline: f.now + f.Timeout, sent: request.Op <= f.lastSent, primary: f.primaryIdentity}
	if f.path == nil || w.sent && request.Op <= f.lastToEarlier {
		f.giveUp(w)
		return
	}
	f.waiting[w.Op] = w
	if f.searching {
		f.wakeAt(w, w.deadline)
		f.search()
	} else {
		f.send(w)
	}
}

func (f *follower) send(w *waiter) {
	if !w.sent {
		if f.now+f.fastest > w.deadline { // it would take effect, and nobody would be told
			f.end(node.Answer{Op: w.Op, Outcome: node.Refused, Reason: "deadline"})
			return
		}
		w.sent, w.primary = true, f.primaryIdentity
		if f.Retries {
			f.lastSent = max(f.lastSent, w.Op)
		}
	}
	w.sentAt, w.tries = f.now, w.tries+1
	(&message{kind: forward, path: f.path, origin: f.self, primary: w.primary, request: w.Request, sentAt: f.wall}).pass(f.here, f.out)
	f.wakeAt(w, f.now+f.slowest)
	if shortest := f.shortest[f.here]; f.now >= f.pingedAt+f.Timeout && !slices.Equal(f.path, shortest) {
		f.pingedAt = f.now
		(&message{kind: ping, path: shortest, origin: f.self, sentAt: f.wall}).pass(f.here, f.out)
	}
}

func (f *follower) wakeAt(w *waiter, at time.Duration) {
	w.dueAt = min(at, w.deadline)
	f.out.Timers = append(f.out.Timers, node.Timer{ID: uint64(w.Op), After: w.dueAt - f.now})
}

// watch takes one missing reply for a loss, and two in silence for a broken path.
func (f *follower) watch(w *waiter) {
	switch {
	case w == nil || f.now < w.dueAt:
	case f.now >= w.deadline:
		f.searching = f.searching || w.sent && f.heardAt <= w.sentAt && f.now >= w.sentAt+f.slowest
		f.giveUp(w)
	case f.searching || w.tries > 1 && f.heardAt <= w.sentAt:
		f.searching = true
		f.wakeAt(w, w.deadline)
		f.search()
	default:
		f.send(w)
	}
}

func (f *follower) giveUp(w *waiter) {
	if w.sent {
		f.end(node.Answer{Op: w.Op, Outcome: node.Unknown})
	} else {
		f.end(node.Answer{Op: w.Op, Outcome: node.Refused, Reason: "unreachable"})
	}
}

func (f *follower) end(answer node.Answer) {
	delete(f.waiting, answer.Op)
	f.out.Answers = append(f.out.Answers, answer)
}

// search backs off, but tries a few times within each request's timeout.
func (f *follower) search() {
	if !f.searching || len(f.waiting) == 0 || f.now < f.searchAt {
		return
	}
	f.backoff = max(f.slowest, min(f.backoff+f.backoff/2, f.Timeout/4))
	f.searchAt = f.now + f.backoff
	f.out.Timers = append(f.out.Timers, node.Timer{ID: searchTimer, After: f.backoff})
	if f.searches++; f.searches == 1 {
		f.searchers++
	}
	f.spread(message{kind: search, origin: f.self, search: searchID{f.self, f.searchers, f.searches}}, f.here, f.out)
}

func (f *follower) receive(m *message) {
	switch origin := m.path[0]; {
	case m.kind == search:
		if m.search.after(f.lastSearch[origin]) {
			f.lastSearch[origin] = m.search
			f.spread(*m, f.here, f.out)
		}
	case origin != f.here:
		if f.relayed.IsNew(sending{m.kind, m.origin, m.request.Op, m.search, m.sentAt}) {
			m.pass(f.here, f.out)
		}
	case m.origin == f.self:
		f.hear(m)
	}
}

func (f *follower) hear(m *message) {
	f.heardAt = f.now
	if m.primary > f.primaryIdentity {
		f.primaryIdentity, f.lastToEarlier = m.primary, f.lastSent
	}
	if w := f.waiting[m.request.Op]; m.kind == decided && w != nil {
		f.end(answerTo(w.Op, m.outcome))
	}
	if f.searching || m.kind == found && slices.Equal(m.path, f.shortest[f.here]) {
		f.take(m.path)
	}
	if f.searching {
		f.searching, f.searchAt, f.backoff = false, 0, 0
		for _, op := range slices.Sorted(maps.Keys(f.waiting)) {
			f.waiting[op].tries = 0
			f.send(f.waiting[op])
		}
	}
}

func (f *follower) take(p relay.Path) {
	f.path, f.pingedAt = p, f.now
	f.fastest, f.slowest = f.RoundTrip(p)
}
