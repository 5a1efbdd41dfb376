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
	skew          time.Duration // of its wall clock

	member    *Member // nil while it is down
	startedAt time.Duration
	roundAt   time.Duration
	inbox     []input
	open      []*Request
	fuse      int  // if above 0, it crashes at that write, send or answer from now
	hasSpoken bool // in this round
	// hadUnsynced says that the last write also made durable one from before a crash.
	hadUnsynced bool
	// parkedBefore is what its books showed to be parked when this round began.
	parkedBefore map[string]*holdRecord
	proof        proof
	assents      assents

	replaces, alone bool // the flags of its next starts
	mistyped        bool // its folder is empty by mistake
	doubted         bool // its folder is an old copy or has been copied, so it may be halted
	isAdded         bool // to a cluster that ran
	removed         bool
	seceded         bool  // it was removed, and has removed all the others
	stopped         error // why it last halted
	lost            bool  // it never starts again
}

// input is a packet or a request.
type input struct {
	*envelope
	request *Request
}

// caller is the Caller of a request.
type caller struct {
	since time.Duration
	then  func(Result)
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
	c.changes = nil
	c.startedAt = c.now
	c.roundAt = c.now
	c.fuse = 0
	c.assents = assents{}
	c.checkStoredMeta()
	c.ledger.openBooks(c)
	run := c.Uint64() | 1
	isBehindStamp := c.beginProof(run)
	m, err := Open(config, c, run, c.Uint64()|1)
	if err != nil {
		c.halted(err)
		return
	}
	c.require(!isBehindStamp, "%s has opened a folder that is behind its stamp", c.address)
	c.member = m
	c.assents.beganDrained = m.folder.Drained.has(c.slot)
	c.traffic.starts++
}

// crash also tells the clients, as a broken connection would.
func (c *machine) crash() { c.end(ErrUnknown) }

func (c *machine) end(outcome error) {
	open := c.open
	c.member = nil
	c.inbox = nil
	c.open = nil
	for _, r := range open {
		r.Caller.(*caller).then(Result{Err: outcome})
	}
}

func (c *machine) restartSoon() { c.after(c.upTo(pick(c.world, 10*ms, time.Second)), c.start) }

// survives counts an effect, and reports whether the process lives to have it.
func (c *machine) survives() bool {
	c.fuse--
	if c.fuse == 0 && c.member != nil && !c.calm {
		c.tally["crashes within a round"]++
		c.kill()
	}
	return c.member != nil
}

func (c *machine) take(in input) {
	if c.member != nil {
		c.inbox = append(c.inbox, in)
		c.roundAt = min(c.roundAt, c.now+c.upTo(c.config.DiskSync))
	}
}

func (c *machine) call(r Request, then func(Result)) {
	if c.member == nil {
		then(Result{Err: ErrUnavailable})
		return
	}
	r.Caller = &caller{c.now, then}
	c.open = append(c.open, &r)
	c.traffic.requests++
	c.take(input{request: &r})
}

func (c *machine) round(end func() error) {
	m, inbox := c.member, c.inbox
	c.inbox = nil
	c.hasSpoken = false
	covered := c.coveredSpend(inbox)
	if c.books != nil {
		c.parkedBefore = c.books.parked
	}
	m.Tick(c.now-c.startedAt, c.wall())
	for _, in := range inbox {
		if in.request != nil {
			m.Request(in.request)
			continue
		}
		c.receive(in.envelope)
		if in.isHello() {
			c.noteAssent(in.envelope)
		}
	}
	err := end()
	switch {
	case c.member == nil:
	case err != nil:
		c.require(m.Halted(), "%s fails: %v", c.address, err)
		c.end(ErrUnavailable)
		c.halted(err)
	default:
		c.checkServedAtOnce(covered)
		c.noteClocks(inbox)
		c.checkAdmission()
		c.checkDrainIsKnown()
		c.roundAt = Never
		if wakeAt := m.WakeAt(); wakeAt != Never {
			c.roundAt = max(c.startedAt+wakeAt, c.now)
		}
		if len(c.inbox) == 0 {
			c.inbox = inbox[:0]
		} else {
			c.roundAt = c.now
		}
		c.lookForSituation()
	}
}

func (c *machine) Commit() error {
	if c.member == nil { // Open has found the folder out of date
		return c.disk.Commit()
	}
	if !c.survives() {
		if c.chance(70) {
			c.tally["writes left unsynced"]++
			c.writeUnsynced()
		}
		return errCrashed
	}
	written := &c.member.folder.meta
	c.checkWrite(written)
	c.write()
	c.traffic.countWrite(c.now, written.Epoch != c.meta().Epoch)
	c.hadUnsynced = c.synced != nil
	c.ledger.audit(c, written, c.sync())
	if copied := c.meta().Uncopied &^ written.Uncopied; copied != 0 && !c.member.Halted() {
		c.checkCopied(copied)
	}
	c.remember(written)
	c.ledger.auditStanding(c)
	return nil
}

func (c *machine) WriteStamp(folder uint64, mark Mark) error {
	if !c.survives() {
		return errCrashed
	}
	c.checkStampWrite(mark)
	return c.stamps.WriteStamp(folder, mark)
}

func (c *machine) Send(to string, packet []byte) {
	if c.survives() {
		c.checkNothingIsPending()
		c.traffic.countPacket(c.now, packet)
		c.carry(c, to, packet)
	}
}

func (c *machine) Answer(r *Request) {
	if !c.survives() {
		return
	}
	c.checkNothingIsPending()
	i := slices.Index(c.open, r)
	c.require(i >= 0, "a request is answered twice")
	c.open = slices.Delete(c.open, i, i+1)
	c.checkAnswer(r)
	r.Caller.(*caller).then(r.Result)
}
