package pool

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
)

// courier takes a replica's commands to the leader, again and again for a timeout.
//
// A command that has been sent may take effect whatever the courier hears, so without a
// verdict its outcome is unknown. To keep those few, it holds new requests back while it
// seeks a leader. What it never sent can be refused.
type courier struct {
	*Group
	clock *Clock
	wire  wire
	front Front

	leader           int                                 // or −1, until it first follows one
	deciding         struct{ least, most time.Duration } // how long that takes to reach its quorum
	fastest, slowest time.Duration                       // of a verdict from it
	parcels          []*parcel
	dueAt            time.Duration // no parcel needs a look before this
	// doubtAt is when the leader will have been silent for too long, if it owes a reply.
	doubtAt         time.Duration
	seeking         bool
	seekAt, backoff time.Duration
}

// wire is what a courier needs of its process.
type wire interface {
	post(to int, why purpose, commands []Command)
	roundTrip(to int) (least, most time.Duration)
	Doubt(to int)
}

type parcel struct {
	Command
	sent               bool
	resendAt, deadline time.Duration
}

func (c *courier) follow(leader int) {
	if leader != c.leader {
		c.leader = leader
		c.deciding.least, c.deciding.most = c.TimeToHear(leader, c.Quorum)
	}
	least, most := c.wire.roundTrip(leader)
	c.fastest = c.deciding.least + least
	c.slowest = c.deciding.most + most
}

func (c *courier) submit(m Command, sent bool) {
	now := c.clock.Now
	c.parcels = append(c.parcels, &parcel{Command: m, sent: sent, resendAt: now, deadline: now + c.Timeout})
	c.dueAt = now
	if m.Kind == Trade { // a trade in doubt does no harm, so it is never held back
		c.seekAt = now
	}
}

func (c *courier) hearLeader(leader int, verdicts []Verdict, self node.Identity) {
	if c.seeking || leader != c.leader {
		c.seeking = false
		c.dueAt = c.clock.Now
		for _, p := range c.parcels {
			p.resendAt = c.clock.Now
		}
	}
	c.follow(leader)
	for _, v := range verdicts {
		if v.Origin != self {
			continue
		}
		i := slices.IndexFunc(c.parcels, func(p *parcel) bool { return p.Op == v.Op })
		if i >= 0 {
			c.parcels = slices.Delete(c.parcels, i, i+1)
		}
		if i >= 0 || v.Kind == Trade { // what was drawn counts, however late it comes
			c.front.Decided(v)
		}
	}
	c.doubtAt = Never
	if len(c.parcels) > 0 {
		c.doubtAt = c.clock.Now + c.slowest
	}
}

func (c *courier) hearNotLeading(keeper int) {
	if keeper == c.leader {
		c.doubtAt = c.clock.Now
	}
}

func (c *courier) advance() {
	now := c.clock.Now
	if len(c.parcels) == 0 {
		return
	}
	if !c.seeking && now >= c.doubtAt {
		c.seeking = true
		c.seekAt = now
		c.backoff = 0
	}
	if now >= c.dueAt {
		c.review()
	}
	switch {
	case len(c.parcels) == 0:
	case !c.seeking:
		c.clock.WakeAt(min(c.dueAt, c.doubtAt))
	default:
		if now >= c.seekAt {
			c.seek()
		}
		c.clock.WakeAt(min(c.dueAt, c.seekAt))
	}
}

// review sends what is due as one message, and gives up what is out of time.
func (c *courier) review() {
	now := c.clock.Now
	var due []Command
	c.dueAt = Never
	c.parcels = slices.DeleteFunc(c.parcels, func(p *parcel) bool {
		switch {
		case now >= p.deadline:
			c.front.GaveUp(p.Command, p.sent, "unreachable")
			return true
		case c.seeking:
			p.resendAt = Never
		case now < p.resendAt:
		case !p.sent && p.Kind != Trade && now+c.fastest > p.deadline: // it would take effect, and nobody would be told
			c.front.GaveUp(p.Command, false, "deadline")
			return true
		default:
			p.sent = true
			p.resendAt = now + c.slowest
			due = append(due, p.Command)
		}
		c.dueAt = min(c.dueAt, p.resendAt, p.deadline)
		return false
	})
	if len(due) > 0 {
		c.doubtAt = min(c.doubtAt, now+c.slowest)
		c.wire.post(c.leader, forward, due)
	}
}

// seek backs off, but tries a few times within each request's timeout. A trade that no client
// waits for gets one try.
func (c *courier) seek() {
	c.backoff = max(c.slowest, min(c.backoff+c.backoff/2, c.Timeout/4))
	c.seekAt = Never
	var inDoubt []Command
	for _, p := range c.parcels {
		if p.sent || p.Kind == Trade {
			inDoubt = append(inDoubt, p.Command)
		}
		if p.Kind != Trade || p.Terms.Need > 0 {
			c.seekAt = c.clock.Now + c.backoff
		}
	}
	for _, keeper := range c.Keepers {
		c.wire.Doubt(keeper)
		c.wire.post(keeper, seek, inDoubt)
	}
}
