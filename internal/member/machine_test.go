package member

import (
	"errors"
	"maps"
	"slices"
	"time"
)

// folder is a disk with a cache. What a process wrote and did not sync is there for the next
// process, unless the power is cut.
type folder struct {
	synced, cached map[string]string
	changes        []func(map[string]string)
	touched        []string // keys changed since the last sync
	decoded        *meta    // from synced, or nil
}

func newFolder() *folder { return &folder{synced: map[string]string{}, cached: map[string]string{}} }

// afterPowerCut is also what a backup holds.
func (f *folder) afterPowerCut() *folder {
	return &folder{synced: maps.Clone(f.synced), cached: maps.Clone(f.synced)}
}

func (f *folder) Get(key []byte) ([]byte, error) {
	if value, found := f.cached[string(key)]; found {
		return []byte(value), nil
	}
	return nil, nil
}

func (f *folder) Scan(from, to []byte, visit func(key, value []byte) error) (err error) {
	for _, key := range slices.Sorted(maps.Keys(f.cached)) {
		if string(from) <= key && key < string(to) && err == nil {
			err = visit([]byte(key), []byte(f.cached[key]))
		}
	}
	return err
}

func (f *folder) Put(key, value []byte) {
	k, v := string(key), string(value)
	f.changes = append(f.changes, func(data map[string]string) { data[k], f.touched = v, append(f.touched, k) })
}

func (f *folder) Drop(from, to []byte) {
	low, high := string(from), string(to)
	f.changes = append(f.changes, func(data map[string]string) {
		for key := range data {
			if low <= key && key < high {
				delete(data, key)
				f.touched = append(f.touched, key)
			}
		}
	})
}

func (f *folder) write() {
	for _, change := range f.changes {
		change(f.cached)
	}
	f.changes = nil
}

// sync returns the keys that it made durable.
func (f *folder) sync() (keys []string) {
	keys, f.touched, f.decoded = f.touched, nil, nil
	slices.Sort(keys)
	for _, key := range keys {
		if value, found := f.cached[key]; found {
			f.synced[key] = value
		} else {
			delete(f.synced, key)
		}
	}
	return keys
}

func (f *folder) Commit() error { f.write(); f.sync(); return nil }

// meta returns the one that is durable, or an empty one.
func (f *folder) meta() *meta {
	if data := f.synced[string(metaPrefix)]; data == "" {
		return &meta{Claim: 1}
	} else if f.decoded == nil {
		f.decoded = decode[meta]([]byte(data[1:]))
	}
	return f.decoded
}

// machine is the [Host] of one member after another.
type machine struct {
	*world
	*folder
	name, address string
	slot          int
	backup        *folder
	replaced      int // how often its folder was

	member    *Member // nil while it is down
	startedAt time.Duration
	inbox     []func(*Member)
	roundAt   time.Duration
	open      []*Request
	fuse      int // if above 0, it crashes at that write, send or answer from now

	suspect bool // its folder is an old copy, and it was not told
	copied  bool // so it may be halted through no fault of its own
	removed bool
	lost    bool // it never starts again
}

var errCrashed = errors.New("crashed")

func (c *machine) start() {
	if c.member != nil || c.lost {
		return
	}
	config := c.config
	if config.Slot = c.slot; c.suspect {
		config.PeerWait = Never
	}
	c.changes, c.startedAt, c.roundAt, c.fuse = nil, c.now, Never, 0
	m, err := Open(config, c, c.Uint64()|1, c.Uint64()|1)
	if err != nil {
		c.halted(err)
		return
	}
	c.member = m
	c.roundIn(0)
}

// crash also tells the clients, as a broken connection would.
func (c *machine) crash() {
	open := c.open
	c.member, c.inbox, c.open = nil, nil, nil
	for _, r := range open {
		r.Caller.(func(*Request))(&Request{Err: ErrUnknown})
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
		then(&Request{Err: ErrUnavailable})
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
	wasDrained := m.drained
	switch err := end(); {
	case c.member == nil:
	case err != nil:
		c.crash()
		c.halted(err)
	default:
		c.require(!c.suspect || !m.ready, "%s serves from an old folder", c.address)
		if m.drained && !wasDrained {
			c.ledger.checkDrained(c)
		}
		c.roundIn(max(m.WakeAt()-m.now, 0))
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
	c.ledger.audit(c, c.sync())
	return nil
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
