// Package parallel runs numbered pieces of work on several goroutines.
package parallel

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
)

// ErrEnough is returned by a call that wants no later index to be started. It is no failure:
// the calls under way finish undisturbed, so all before it are done when [Each] returns.
var ErrEnough = errors.New("no more work is wanted")

// ErrGoroutineEnded stands for a call that never returned, as after [runtime.Goexit].
var ErrGoroutineEnded = errors.New("a call ended its goroutine")

// Each calls do for every index below count, on up to jobs goroutines, or on one for each core
// if jobs is 0. Indexes are started in order. job numbers the goroutine from 0, so that each
// can have memory of its own.
//
// After the first error, or once ctx has ended, no index is started, and the context of the
// calls under way ends. Each waits for them, and returns that error, or ctx's if that has ended.
func Each(ctx context.Context, count, jobs int, do func(ctx context.Context, job, index int) error) error {
	calls, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var started atomic.Int64
	var enough atomic.Bool
	work := func(job int) error {
		for !enough.Load() && calls.Err() == nil {
			index := int(started.Add(1)) - 1
			if index >= count {
				break
			}
			err := do(calls, job, index)
			if errors.Is(err, ErrEnough) {
				enough.Store(true)
			} else if err != nil {
				return err
			}
		}
		return nil
	}

	var running sync.WaitGroup
	for job := range min(cmp.Or(jobs, runtime.GOMAXPROCS(0)), count) {
		running.Go(func() {
			err := ErrGoroutineEnded // unless work returns
			defer func() {
				if err != nil {
					fail(err)
				}
			}()
			err = work(job)
		})
	}
	running.Wait()
	return cmp.Or(ctx.Err(), context.Cause(calls))
}
