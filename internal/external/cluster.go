package external

import (
	"context"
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
	lane    *lane // nil if its runs are served alone
	number  int   // the lane's, or 0
	record  *record
	reply   *lockstep.Reply // the lanes of a batch share it
	run
}

type run struct {
	ctx      context.Context
	seed     uint64
	step     *int64
	process  *process // nil in a lane, and once it has failed
	due      bool     // to be repeated, even if all goes well
	lives    int
	requests int64
	pool     lockstep.Pool

	// The last exchange.
	seq         int64
	input, line []byte
}

// noReplica stands for the receiver of an input that is for the whole program.
const noReplica = -1

// BeginRun implements [guest.Node].
func (c *cluster) BeginRun(ctx context.Context, seed uint64, step *int64) {
	c.run = run{ctx: ctx, seed: seed, step: step, seq: 1}
	c.record.reset(0)
	var err error
	if c.lane == nil {
		c.process, err = c.program.lease()
		if err != nil {
			panic(guest.Abort{Err: err})
		}
	}
	reply := c.ask(noReplica, 0, c.opening)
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
		c.claims, err = readClaims(reply.Claims)
		if err != nil {
			c.fail(noReplica, err)
		}
	}
	c.input = nil
	c.due = c.program.dueForRepeat()
	if c.due {
		c.record.reset(maxRecordBytes)
	} else if c.lane != nil {
		c.record.reset(maxLaneRecordBytes)
	}
}

// Share implements [guest.Node].
func (c *cluster) Share() guest.Batch { return c.program.newBatch() }

// Claims implements [node.Claimer].
func (c *cluster) Claims() node.Claims { return c.claims }

// Pool implements [node.Pooler].
func (c *cluster) Pool() (keepers []int, quorum int) { return c.pool.Keepers, c.pool.Quorum }

// EndRun implements [guest.Node]. What goes wrong in a lane may come from another
// run, so such a run is repeated too.
func (c *cluster) EndRun(failed bool) error {
	if c.process != nil {
		defer c.program.release(c.process)
	}
	switch {
	case c.ctx.Err() != nil || c.lane == nil && c.process == nil:
		return nil
	case c.lane != nil && failed && c.record.room < 0:
		return guest.ErrAlone
	case c.due || c.lane != nil && (failed || c.lane.batch.fault != nil):
		return c.repeat()
	}
	return nil
}

// open starts the next input's line.
func (c *cluster) open() []byte {
	c.seq++
	return lockstep.OpenIn(c.input[:0], c.seq, c.number)
}

// ask returns the reply to an input, which is valid until the next, or ends the run.
func (c *cluster) ask(replica, life int, input []byte) *lockstep.Reply {
	c.abortIfUnwanted()
	var err error
	c.input = input
	if c.lane != nil {
		c.line = c.lane.exchange(c)
	} else {
		c.line, err = c.process.exchange(input)
	}
	if err == nil {
		err = parse(c.line, c.seq, c.reply)
	}
	if err != nil {
		c.fail(replica, err)
	}
	c.record.add(exchange{replica: replica, life: life, step: *c.step, input: input, reply: c.line})
	return c.reply
}

func (c *cluster) abortIfUnwanted() {
	if err := c.ctx.Err(); err != nil {
		panic(guest.Abort{Err: fmt.Errorf("seed %d: %w", c.seed, err)})
	}
}

// fail ends the run, and the process, for what the program did.
func (c *cluster) fail(replica int, deed error) {
	if c.lane != nil {
		c.lane.batch.fail(c, replica, deed, c.input, c.line)
		panic(guest.Abort{Err: guest.ErrAlone})
	}
	process := c.process
	c.process = nil
	if replica == noReplica && process.used {
		deed = fmt.Errorf("%w (the process had served a run before, so the seed alone may not show this)", deed)
	}
	fault := &Fault{Seed: c.seed, Step: *c.step, Detail: fmt.Sprintf("%s %v%s%s%s",
		c.subject(replica), deed, exhibit("input:", c.input), exhibit("reply:", c.line), c.program.discard(process))}
	c.abortIfUnwanted()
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
	if c.program.lose(fault, weight) {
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
