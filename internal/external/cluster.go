package external

import (
	"errors"
	"fmt"

	"github.com/escrowsim/escrowsim/internal/external/guest"
	"github.com/escrowsim/escrowsim/internal/external/lockstep"
	"github.com/escrowsim/escrowsim/model/node"
)

// cluster is what the nodes of a run share. Runs of one config follow each other in it.
type cluster struct {
	program *Program
	config  *node.Config
	opening []byte // the cluster input
	claims  node.Claims
	run
}

type run struct {
	seed     uint64
	step     *int64
	process  *process // nil once it has failed
	record   *record  // nil unless the run is to be repeated
	requests int64
	pool     lockstep.Pool

	// The last exchange.
	seq         int64
	input, line []byte
}

// noReplica stands for the receiver of an input that is for the whole program.
const noReplica = -1

// BeginRun implements [guest.Node].
func (c *cluster) BeginRun(seed uint64, step *int64) {
	c.run = run{seed: seed, step: step, seq: 1}
	var err error
	if c.process, err = c.program.lease(); err != nil {
		panic(guest.Abort{Err: err})
	}
	reply := c.ask(noReplica, nil, c.opening)
	if reply.Pool != nil {
		c.pool = *reply.Pool
	}
	switch {
	case reply.Error != "":
		refusal := fmt.Errorf("the program refused the cluster: %s", printable(reply.Error, maxShownRunes))
		panic(guest.Abort{Err: &node.SettingError{Setting: reply.Setting, Err: refusal}})
	case hasEffects(reply):
		c.fail(noReplica, errStrayEffects)
	case reply.Claims != nil:
		if c.claims, err = readClaims(reply.Claims); err != nil {
			c.fail(noReplica, err)
		}
	}
	if c.input = nil; c.program.dueForRepeat() {
		c.record = &record{}
	}
}

// Claims implements [node.Claimer].
func (c *cluster) Claims() node.Claims { return c.claims }

// Pool implements [node.Pooler].
func (c *cluster) Pool() (keepers []int, quorum int) { return c.pool.Keepers, c.pool.Quorum }

// EndRun implements [guest.Node].
func (c *cluster) EndRun() error {
	if c.process == nil {
		return nil
	}
	defer c.program.release(c.process)
	if c.record == nil {
		return nil
	}
	return c.repeat()
}

// open starts the next input's line.
func (c *cluster) open() []byte {
	c.seq++
	return lockstep.Open(c.input[:0], c.seq)
}

// ask returns the reply to an input, or ends the run.
func (c *cluster) ask(replica int, in *life, input []byte) *lockstep.Reply {
	var reply lockstep.Reply
	var err error
	c.input = input
	if c.line, err = c.process.exchange(input); err == nil {
		err = parse(c.line, c.seq, &reply)
	}
	if err != nil {
		c.fail(replica, err)
	}
	if in != nil {
		c.record.add(in, *c.step, input, c.line)
	}
	return &reply
}

// fail ends the run, and the process, for what the program did.
func (c *cluster) fail(replica int, deed error) {
	process := c.process
	c.process = nil
	if replica == noReplica && process.used {
		deed = fmt.Errorf("%w (the process had served a run before, so the seed alone may not show this)", deed)
	}
	fault := &Fault{Seed: c.seed, Step: *c.step, Detail: fmt.Sprintf("%s %v%s%s%s",
		c.subject(replica), deed, exhibit("input:", c.input), exhibit("reply:", c.line), exhibitStderr(process.lastWords()))}
	weight := 1
	switch {
	case c.program.ctx.Err() != nil: // it was killed from here
		panic(guest.Abort{Err: c.program.whyEnded()})
	case errors.As(deed, new(hang)):
		fault.Kind = Hung
		panic(guest.Abort{Err: c.program.end(fault)})
	case errors.As(deed, new(flood)):
		weight = maxLosses
	}
	breach := guest.Breach{Detail: fault.Detail}
	if c.program.lose(process, fault, weight) {
		breach.StopSweep = ErrWornOut
	}
	panic(breach)
}

func (c *cluster) subject(replica int) string {
	if replica == noReplica {
		return "the program"
	}
	return fmt.Sprintf("the program, as %s,", c.config.Names[replica])
}
