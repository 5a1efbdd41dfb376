package relay

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
)

// Router is one process's part in carrying packets. It finds a way round a break when its
// owner doubts a path, and goes back once the usual one works. It sets no timers.
type Router[T any, B Body[T]] struct {
	paths   *Map
	here    int
	serial  int64
	courses map[int]*course[B]
	back    map[int]Path // by replica: the way that its last body came, reversed
	passed  recent

	// The current step.
	now time.Duration
	out *node.Effects
}

// course is the way to a replica that this one has sent to of its own accord.
type course[B any] struct {
	path, usual Path
	// unanswered is the last body sent, if nothing has come back since silentSince.
	unanswered                    B
	silentSince, searchAt, pingAt time.Duration
	searching                     bool
}

// NewRouter returns the router of a process that starts at a time of the wall clock. Serials
// count on from that time, so that a new process's packets are seldom dropped as copies.
func NewRouter[T any, B Body[T]](paths *Map, here int, wall time.Duration) *Router[T, B] {
	return &Router[T, B]{paths: paths, here: here, serial: wall.Microseconds(), courses: map[int]*course[B]{}, back: map[int]Path{}}
}

// Begin starts a step.
func (r *Router[T, B]) Begin(now time.Duration, out *node.Effects) { r.now, r.out = now, out }

func (r *Router[T, B]) courseTo(to int) *course[B] {
	c := r.courses[to]
	if c == nil {
		usual := r.paths.Usual(r.here, to)
		c = &course[B]{path: usual, usual: usual}
		r.courses[to] = c
	}
	return c
}

// RoundTrip is [Map.RoundTrip] of the path that Send would take.
func (r *Router[T, B]) RoundTrip(to int) (least, most time.Duration) {
	return r.paths.RoundTrip(r.courseTo(to).path)
}

// Send sends a body to another replica, to which links must lead.
func (r *Router[T, B]) Send(to int, body B) {
	c := r.courseTo(to)
	if c.unanswered == nil {
		c.silentSince = r.now
	}
	c.unanswered = body
	r.launch(relayed, c.path, body)
	if r.now >= c.pingAt && !slices.Equal(c.path, c.usual) {
		c.pingAt = r.now + r.paths.config.Timeout
		r.launch(ping, c.usual, nil)
	}
}

// Reply is like Send, but goes back the way that the replica's last body came.
func (r *Router[T, B]) Reply(to int, body B) {
	back := r.back[to]
	if back == nil {
		back = r.paths.Usual(to, r.here).reversed()
		r.back[to] = back
	}
	r.launch(relayed, back, body)
}

// Doubt searches for a path to a replica that has been silent, or is reached through others
// that may be down. If another path answers first, the last body is sent again on it.
func (r *Router[T, B]) Doubt(to int) {
	c := r.courseTo(to)
	_, slowest := r.paths.RoundTrip(c.path)
	if silent := c.unanswered != nil && r.now >= c.silentSince+slowest; r.now < c.searchAt || !silent && len(c.path) <= 2 {
		return
	}
	c.searching = true
	c.searchAt = r.now + max(slowest, r.paths.config.Timeout/4)
	r.serial++
	r.spread(Packet[T, B]{kind: search, serial: r.serial, target: to})
}

func (r *Router[T, B]) launch(kind kind, path Path, body B) {
	p := &Packet[T, B]{kind: direct, body: body}
	if kind != relayed || len(path) > 2 {
		r.serial++
		p.kind = kind
		p.path = path
		p.serial = r.serial
	}
	p.sendTo(path[1], r.out)
}

func (r *Router[T, B]) spread(p Packet[T, B]) {
	before := p.path
	p.path = append(slices.Clip(before), r.here)
	for peer := range r.paths.onward(before, r.here, r.paths.Usual(r.here, p.target)[1]) {
		p.sendTo(peer, r.out)
	}
}

// Receive takes a packet from a neighbour. It returns the body, with the replica that it
// is from, if that is for this replica, and otherwise nil.
func (r *Router[T, B]) Receive(neighbour int, p *Packet[T, B]) (from int, body B) {
	path := p.path
	if p.kind == direct {
		path = Path{neighbour, r.here}
	}
	from = path[0]
	switch {
	case p.kind == search && p.target == r.here: // each way is answered, since some may work in one direction only
		r.launch(found, append(slices.Clip(path), r.here).reversed(), nil)
	case p.kind != direct && !r.passed.isNew(packetID{from, p.serial}):
	case p.kind == search:
		r.spread(*p)
	case path[len(path)-1] != r.here:
		p.sendTo(path[slices.Index(path, r.here)+1], r.out)
	case p.kind == ping:
		r.launch(found, path.reversed(), nil)
	case p.kind == found:
		r.take(from, path.reversed())
	default:
		if p.kind != direct || len(r.back[from]) != 2 { // else it has the way already
			r.back[from] = path.reversed()
		}
		if c := r.courses[from]; c != nil {
			c.unanswered = nil
		}
		return from, p.body
	}
	return from, nil
}

func (r *Router[T, B]) take(to int, path Path) {
	c := r.courseTo(to)
	if !c.searching && !slices.Equal(path, c.usual) {
		return
	}
	if c.searching && c.unanswered != nil && !slices.Equal(path, c.path) {
		r.launch(relayed, path, c.unanswered)
	}
	c.path = path
	c.searching = false
	c.unanswered = nil
	c.pingAt = r.now + r.paths.config.Timeout
}
