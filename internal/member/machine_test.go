package member

import (
	"errors"
	"slices"
	"time"
)

// machine is the [Host] of one member after another.
type machine struct {
	*world
	*disk
	*stamps
	name, address string
	slot          int
	backup        *disk
	replaced      int // how often its folder was

	member    *Member // nil while it is down
	startedAt time.Duration
	inbox     []func(*Member)
	roundAt   time.Duration
	open      []*Request
	fuse      int // if above 0, it crashes at that write, send or answer from now

	replaces, alone bool // the flags of its next starts
	mistyped        bool // its folder is empty by mistake
	suspect         bool // its folder is an old copy, and it was not told
	copied          bool // so it may be halted through no fault of its own
	removed         bool
	stopped         error // why it last halted
	lost            bool  // it never starts again
}

var errCrashed = errors.New("crashed")

func (c *machine) start() {
	if c.member != nil || c.lost {
		return
	}
	config := c.config
	config.Slot = c.slot
	config.Replace = c.replaces
	config.Alone = c.alone
	if c.suspect && c.shields {
		config.PeerWait = Never
	}
	c.changes, c.startedAt, c.roundAt, c.fuse = nil, c.now, Never, 0
	c.member = new(Member) // Open may write, which only a process that runs can
	m, err := Open(config, c, c.Uint64()|1, c.Uint64()|1)
	c.member = m
	if err != nil {
		c.halted(err)
		return
	}
	c.roundIn(0)
}

// crash also tells the clients, as a broken connection would.
func (c *machine) crash() { c.end(ErrUnknown) }

func (c *machine) end(outcome error) {
	open := c.open
	c.member, c.inbox, c.open = nil, nil, nil
	for _, r := range open {
		r.Caller.(func(*Request))(&Request{Result: Result{Err: outcome}})
	}
}

func (c *machine) restartSoon() {
	c.after(c.upTo(pick(c.world, 10*time.Millisecond, time.Second)), c.start)
}

// strikes counts an effect, and reports whether the process ends before it, or has.
func (c *machine) strikes() bool {
	if c.fuse--; c.fuse == 0 && c.member != nil && !c.calm {
		c.tally["crashes within a round"]++
		c.crash()
		c.restartSoon()
	}
	return c.member == nil
}

func (c *machine) take(input func(*Member)) {
	if c.member != nil {
		c.inbox = append(c.inbox, input)
		c.roundIn(c.upTo(c.config.DiskSync))
	}
}

func (c *machine) call(r Request, then func(*Request)) {
	if c.member == nil {
		then(&Request{Result: Result{Err: ErrUnavailable}})
		return
	}
	r.Caller, c.open = then, append(c.open, &r)
	c.take(func(m *Member) { m.Request(&r) })
}

func (c *machine) roundIn(delay time.Duration) {
	if at, m := c.now+delay, c.member; at < c.roundAt {
		c.roundAt = at
		c.after(delay, func() {
			if c.member == m && c.roundAt == at {
				c.round(m.Commit)
			}
		})
	}
}

func (c *machine) round(end func() error) {
	m, inbox := c.member, c.inbox
	c.inbox, c.roundAt = nil, Never
	m.Tick(c.now-c.startedAt, c.now+time.Duration(c.slot)*time.Second)
	for _, input := range inbox {
		input(m)
	}
	switch err := end(); {
	case c.member == nil:
	case err != nil:
		c.require(m.Halted(), "%s fails: %v", c.address, err)
		c.end(ErrUnavailable)
		c.halted(err)
	default:
		c.require(!c.suspect || !m.admission.listens, "%s serves from an old folder", c.address)
		c.require(!c.mistyped || !m.Joined(), "%s has joined on a mistyped path", c.address)
		c.roundIn(max(m.WakeAt()-m.round.now, 0))
	}
}

func (c *machine) Commit() error {
	if c.strikes() {
		if c.chance(70) {
			c.tally["writes left unsynced"]++
			c.write()
		}
		return errCrashed
	}
	c.write()
	c.lastWriteAt = c.now
	c.ledger.audit(c, c.sync())
	return nil
}

func (c *machine) WriteStamp(folder uint64, mark Mark) error {
	if c.strikes() {
		return errCrashed
	}
	return c.stamps.WriteStamp(folder, mark)
}

func (c *machine) Send(to string, packet []byte) {
	if !c.strikes() {
		c.carry(c, to, packet)
	}
}

func (c *machine) Answer(r *Request) {
	if !c.strikes() {
		i := slices.Index(c.open, r)
		c.require(i >= 0, "a request is answered twice")
		c.open = slices.Delete(c.open, i, i+1)
		r.Caller.(func(*Request))(r)
	}
}
