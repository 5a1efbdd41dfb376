// Package external runs a design that is another program, over the protocol of
// docs/node-protocol.md. One process serves all the replicas of a run, and is
// then kept for the next. If the program offers to, it serves many runs at once: see batch.go.
package external

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/escrowsim/escrowsim/internal/external/guest"
	"github.com/escrowsim/escrowsim/internal/external/lockstep"
	"github.com/escrowsim/escrowsim/model/node"
)

// Options say how to run a program.
type Options struct {
	// Command is a line for the system's shell.
	Command string
	// Design is the name of the design that the program is asked for.
	Design string
	// Timeout is the real time that each reply may take.
	Timeout time.Duration
}

// Program is a pool of processes. Its methods may be called from several goroutines.
type Program struct {
	options Options
	ctx     context.Context
	cancel  context.CancelCauseFunc
	// What its first process said of it.
	name                   string
	accounts, view, debits bool
	claims                 node.Claims
	offer                  int // the runs that a process may be given at once, or 0

	overloaded atomic.Pointer[error] // why the offer is not taken up any more

	mutex     sync.Mutex
	idle, all []*process
	runs      int64
	losses    int
	first     *Fault // of those that cost a process, the one with the lowest seed
}

// Start starts a first process, and asks what it serves. The caller must call Close.
func Start(ctx context.Context, options Options) (*Program, error) {
	p := &Program{options: options}
	p.ctx, p.cancel = context.WithCancelCause(ctx)
	first, hello, err := p.greet()
	if err != nil {
		p.Close()
		return nil, err
	}
	p.name = hello.Design
	p.idle = []*process{first}
	p.accounts = slices.Contains(hello.Reports, lockstep.Accounts)
	p.view = slices.Contains(hello.Reports, lockstep.View)
	p.debits = slices.Contains(hello.Reports, lockstep.Debits)
	p.claims, _ = readClaims(hello.Claims) // greet has checked them
	if hello.Runs != nil && *hello.Runs > 1 {
		p.offer = int(min(*hello.Runs, lockstep.MaxRuns))
	}
	return p, nil
}

// Name returns the program's name for its design.
func (p *Program) Name() string { return p.name }

// Context ends when the program can be used no further. Its cause is then a
// [*Fault], or why a process did not start, or that of the context given to Start.
func (p *Program) Context() context.Context { return p.ctx }

// Close ends every process, and returns when they are gone.
func (p *Program) Close() {
	p.mutex.Lock()
	all := p.all
	p.all, p.idle = nil, nil
	p.mutex.Unlock()
	var stopping sync.WaitGroup
	for _, process := range all {
		stopping.Go(func() { process.stop() })
	}
	stopping.Wait()
	p.cancel(nil)
}

// lease returns a process for one goroutine to use.
func (p *Program) lease() (*process, error) {
	if p.ctx.Err() != nil {
		return nil, p.whyEnded()
	}
	p.mutex.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		defer p.mutex.Unlock()
		leased := p.idle[last]
		p.idle = p.idle[:last]
		leased.stderr.reset()
		return leased, nil
	}
	p.mutex.Unlock()
	started, _, err := p.greet()
	if err != nil {
		return nil, p.end(&StartError{err})
	}
	return started, nil
}

// StartError reports that a process did not start, though an earlier one had.
type StartError struct{ Err error }

func (e *StartError) Error() string { return e.Err.Error() }

func (p *Program) release(process *process) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	process.used = true
	p.idle = append(p.idle, process)
}

// discard ends a process that has misbehaved, and returns the end of its stderr, to follow a sentence.
func (p *Program) discard(lost *process) string {
	stderr := lost.lastWords()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.all = slices.DeleteFunc(p.all, func(other *process) bool { return other == lost })
	return exhibitStderr(stderr)
}

// end kills every process, and returns the first reason that there was for that.
func (p *Program) end(why error) error {
	p.cancel(why)
	first := p.whyEnded()
	if fault, ok := errors.AsType[*Fault](why); ok && errors.Is(first, fault) {
		return guest.Fatal{Cause: first}
	}
	return first
}

func (p *Program) whyEnded() error {
	switch cause := context.Cause(p.ctx); {
	case errors.As(cause, new(*Fault)), errors.As(cause, new(*StartError)):
		return cause
	default:
		return p.ctx.Err()
	}
}

// maxLosses is how many processes a sweep may lose to faults. Each takes time to replace.
const maxLosses = 10

// ErrWornOut ends a sweep in which the program keeps failing. See [Program.FirstFault].
var ErrWornOut = errors.New("the program keeps failing")

// lose counts a process that a fault has ended, and reports whether that is one too many.
func (p *Program) lose(fault *Fault, weight int) (wornOut bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.first == nil || fault.Seed < p.first.Seed {
		p.first = fault
	}
	p.losses += weight
	return p.losses >= maxLosses
}

// FirstFault returns the fault with the lowest seed, of those that became a run's result.
func (p *Program) FirstFault() *Fault {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.first
}
