package parallel_test

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/escrowsim/escrowsim/internal/base/parallel"
)

func TestEveryIndexIsDoneOnceByOneOfTheJobs(t *testing.T) {
	for _, count := range []int{0, 1, 3, 1000} {
		var byJob [4][]int
		err := parallel.Each(t.Context(), count, len(byJob), func(_ context.Context, job, index int) error {
			byJob[job] = append(byJob[job], index)
			return nil
		})
		done := slices.Sorted(slices.Values(slices.Concat(byJob[:]...)))
		if err != nil || len(done) != count || len(slices.Compact(done)) != count {
			t.Errorf("of %d, did %v, with error %v", count, done, err)
		}
	}
}

func TestEnoughLetsEarlierCallsFinish(t *testing.T) {
	said := make(chan struct{})
	err := parallel.Each(t.Context(), 100, 2, func(ctx context.Context, _, index int) error {
		switch index {
		case 0:
			<-said
			return cmp.Or(ctx.Err(), parallel.ErrEnough)
		case 1:
			close(said)
			return parallel.ErrEnough
		}
		return errors.New("a later index was started")
	})
	if err != nil {
		t.Error(err)
	}
}

func TestTheFirstErrorEndsTheOtherCalls(t *testing.T) {
	broken := errors.New("broken")
	for want, fail := range map[error]func() error{
		broken:                     func() error { return broken },
		parallel.ErrGoroutineEnded: func() error { runtime.Goexit(); return nil },
	} {
		err := parallel.Each(t.Context(), 100, 2, func(ctx context.Context, _, index int) error {
			if index == 1 {
				return fail()
			}
			<-ctx.Done()
			return ctx.Err()
		})
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestNothingStartsOnceTheContextHasEnded(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := parallel.Each(ctx, 10, 0, func(context.Context, int, int) error {
		t.Error("a call was made")
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
