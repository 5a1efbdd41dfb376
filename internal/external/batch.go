package external

import (
	"errors"
	"fmt"
	"iter"

	"github.com/escrowsim/escrowsim/internal/external/guest"
	"github.com/escrowsim/escrowsim/internal/external/lockstep"
	"github.com/escrowsim/escrowsim/model/node"
)

// batch is a process that serves many runs at once, with an input of each on a line.
// It blames no run for a fault. It ends them all, and each is then made alone, so
// results and messages are those of a program that makes no offer.
type batch struct {
	program *Program
	process *process
	fault   *batchFault // once the process has been ended for one

	lanes        int
	free         []*lane
	waiting, due []*lane // for the next line, and for the replies to the last
	line         arrayLine
	reply        lockstep.Reply
}

// lane is the place of one run after another in a batch. Its job is a coroutine, since
// waking a goroutine for each event would cost more than the event.
type lane struct {
	batch  *batch
	number int // the "run" of its inputs
	record record

	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	asker  *cluster
	reply  []byte
}

func (p *Program) takesBatches() bool { return p.offer > 0 && p.Overloaded() == nil }

func (p *Program) newBatch() guest.Batch {
	if !p.takesBatches() {
		return nil
	}
	leased, err := p.lease()
	if err != nil {
		return nil // the next run meets the same error
	}
	return &batch{program: p, process: leased}
}

// HasRoom implements [guest.Batch].
func (b *batch) HasRoom() bool { return b.fault == nil && b.lanes-len(b.free) < b.program.offer }

// Go implements [guest.Batch].
func (b *batch) Go(job func(node.Design)) {
	if len(b.free) == 0 {
		b.lanes++
		b.free = append(b.free, &lane{batch: b, number: b.lanes})
	}
	l := b.free[len(b.free)-1]
	b.free = b.free[:len(b.free)-1]
	l.resume, _ = iter.Pull(func(yield func(struct{}) bool) { // it is resumed until it returns, and so needs no stop
		l.yield = yield
		job(func(config *node.Config) (func() node.Node, error) { return b.program.prepare(config, l), nil })
		b.free = append(b.free, l)
	})
	l.resume()
}

// exchange returns the reply to a run's input once the batch has taken a turn, or ends the run.
func (l *lane) exchange(asker *cluster) []byte {
	b := l.batch
	l.asker = asker
	b.waiting = append(b.waiting, l)
	b.line.add(asker.input)
	l.yield(struct{}{})
	if b.fault != nil {
		asker.abortIfUnwanted()
		panic(guest.Abort{Err: guest.ErrAlone})
	}
	return l.reply
}

// Turn implements [guest.Batch].
func (b *batch) Turn() {
	b.due, b.waiting = b.waiting, b.due[:0]
	if b.fault == nil {
		replies, err := b.line.exchange(b.process)
		if err != nil {
			b.fail(b.due[0].asker, noReplica, err, b.line.sent, b.line.received)
		}
		for i, reply := range replies {
			b.due[i].reply = reply
		}
	}
	for _, l := range b.due {
		l.resume()
	}
}

func (b *batch) fail(c *cluster, replica int, deed error, input, reply []byte) {
	if b.fault == nil {
		b.fault = c.batchFault(replica, *c.step, deed, input, reply, b.process)
	}
}

// Close implements [guest.Batch].
func (b *batch) Close() {
	if b.fault == nil {
		b.program.release(b.process)
	}
}

// Blame implements [guest.Batch].
func (b *batch) Blame() error {
	if b.fault == nil {
		return nil
	}
	return b.program.blameBatches(b.fault)
}

// batchFault is what a process did with many inputs on a line. It stands only if single inputs show nothing.
type batchFault struct {
	Fault
	deed error
}

// batchFault also ends the process.
func (c *cluster) batchFault(replica int, step int64, deed error, input, reply []byte, p *process) *batchFault {
	return &batchFault{Fault{Seed: c.seed, Step: step, Kind: Differed, Shared: true, Detail: fmt.Sprintf(
		"%s works when it is given one input at a time, but with many on a line it %v%s%s%s",
		c.subject(replica), deed, exhibit("input:", input), exhibit("reply:", reply), c.program.discard(p))}, deed}
}

// blameBatches ends the program for a fault that stands. But the limits of one reply may be
// too tight for many, so a program that only exceeds those goes on with single inputs.
func (p *Program) blameBatches(fault *batchFault) error {
	if errors.As(fault.deed, new(hang)) || errors.Is(fault.deed, errLongLine) {
		p.overloaded.Store(&fault.deed)
		return nil
	}
	return p.end(&fault.Fault)
}

// Overloaded returns what the program did that put an end to lines of many inputs, or nil.
func (p *Program) Overloaded() error {
	if deed := p.overloaded.Load(); deed != nil {
		return *deed
	}
	return nil
}
