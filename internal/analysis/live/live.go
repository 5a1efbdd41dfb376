// Package live acts a simulated run out on real escrowd processes, in real time, and audits
// their answers. docs/server.md says what is acted out and what is not.
package live

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/live/loopback"
	"github.com/escrowsim/escrowsim/sim"
)

// performance is one real run of a plan.
type performance struct {
	*Plan
	cluster *loopback.Cluster
	start   time.Time
	// abort ends the run early. The first reason is kept.
	abort   context.CancelCauseFunc
	clients sync.WaitGroup
	outages outages
	books   books
	lags    durations
}

// Run acts the plan out with the escrowd at a path. An error means that the cluster could
// not be set up, or that ctx ended. No process or file is left when it returns.
func (p *Plan) Run(ctx context.Context, server string) (_ *Result, err error) {
	cluster, err := loopback.Start(ctx, p.config(server))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	if err := p.stock(ctx, cluster); err != nil {
		return nil, err
	}
	f := &performance{Plan: p, cluster: cluster}
	f.books.history.Dated = true
	defer func() { err = errors.Join(err, f.books.history.Close()) }()
	stoppedBy := f.perform(ctx)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return f.result(ctx, stoppedBy)
}

// perform returns why the run ended early, if it did.
func (f *performance) perform(ctx context.Context) error {
	ctx, f.abort = context.WithCancelCause(ctx)
	defer f.abort(nil)
	network := &f.sc.Network
	f.cluster.Set(loopback.Conditions{
		Latency: f.links.latency, Jitter: network.Jitter, Loss: network.Loss, Duplicate: network.Duplicate, Seed: f.Simulated.Seed, Late: f.lags.add,
	})
	f.setLinks()
	f.start = f.awaitStart(ctx)
	go f.watch(ctx)

	afterOrders := len(f.steps)
	for afterOrders > 0 && f.steps[afterOrders-1].kind != sim.EventRequest {
		afterOrders--
	}
	f.follow(ctx, ctx, 0, afterOrders)
	// The remaining faults matter only while a client waits.
	waiting, allAnswered := context.WithCancel(ctx)
	go func() { f.clients.Wait(); allAnswered() }()
	next := f.follow(ctx, waiting, afterOrders, len(f.steps))
	if f.clients.Wait(); f.sc.Drain && ctx.Err() == nil {
		f.drain(ctx, f.steps[next:])
	}
	return context.Cause(ctx)
}

// follow takes steps at their times for as long as a context lasts, and returns the first that it has not taken.
func (f *performance) follow(ctx, while context.Context, next, end int) int {
	for ; next < end && sleep(while, f.steps[next].at-f.now()); next++ {
		if s := &f.steps[next]; s.kind == sim.EventRequest {
			c := f.newClient(next, s)
			f.clients.Go(func() { c.order(ctx) })
		} else {
			f.strike(s)
		}
	}
	return next
}

func (f *performance) strike(s *step) {
	f.outages.apply(s)
	f.setLinks()
	switch s.kind {
	case sim.EventPause, sim.EventResume:
		f.cluster.Pause(s.replica, s.kind == sim.EventPause)
	case sim.EventCrash:
		f.cluster.Kill(s.replica)
	case sim.EventRestart:
		if err := f.cluster.Restart(s.replica); err != nil {
			f.abort(err)
		}
	}
}

func (f *performance) setLinks() {
	for from := range f.sc.Replicas {
		for to, open := range f.outages.open(&f.links, from) {
			f.cluster.Cut(from, to, !open)
		}
	}
}

// drain ends the faults, and has each member that is not lost spend what it says that it holds.
func (f *performance) drain(ctx context.Context, faults []step) {
	for i := range faults {
		f.strike(&faults[i])
	}
	// Budget that is on its way has time to arrive.
	sleep(ctx, f.sc.Timeout)
	err := f.eachHolding(ctx, func(ctx context.Context, counter, member int) error {
		var local int64
		if f.outages.down[member] {
			return nil
		}
		err := f.cluster.Await(ctx, f.sc.Replicas[member].Name+" has not said what it holds", func(ctx context.Context) bool {
			var err error
			_, local, err = f.cluster.Status(ctx, member, f.counters[counter].name)
			return err == nil
		})
		if local > 0 {
			id := len(f.steps) + counter*len(f.sc.Replicas) + member
			f.newClient(id, &step{at: f.now(), replica: member, counter: counter, amount: local}).order(ctx)
		}
		return err
	})
	if err != nil {
		f.abort(err)
	}
}

// watch ends the run if a member fails. It also wakes often, to find a busy machine when little else is due.
func (f *performance) watch(ctx context.Context) {
	const every = 10 * time.Millisecond
	for due := f.now() + every; ; due = f.now() + every {
		select {
		case err := <-f.cluster.Failed():
			f.abort(err)
		case <-ctx.Done():
			return
		case <-time.After(every):
			f.lags.add(f.now() - due)
		}
	}
}

func (f *performance) now() time.Duration { return time.Since(f.start) }

// sleep reports false if ctx has ended.
func sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err() == nil
}
