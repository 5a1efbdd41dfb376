package mesh

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"
)

// Parcels are used again, so callers that give up must leave nothing behind for others.
func TestEachBatchGetsItsOwnResults(t *testing.T) {
	r := started(t, "us")
	m := r.members["us"]
	var callers sync.WaitGroup
	for caller := range int64(6) {
		callers.Go(func() {
			for round := range int64(30) {
				checkBatch(t, m, fmt.Sprint(caller, "/", round), 100*caller+round+1, round%3 == 0)
			}
		})
	}
	callers.Wait()
	if _, err := m.Status(t.Context(), "any"); err != nil || m.waiting.Load() != 0 {
		t.Errorf("a later call got %v, and %d places are still taken", err, m.waiting.Load())
	}
}

func checkBatch(t *testing.T, m *Member, counter string, units int64, givesUp bool) {
	wait := patience
	if givesUp {
		wait = time.Duration(units) * time.Microsecond
	}
	ctx, cancel := context.WithTimeout(t.Context(), wait)
	defer cancel()
	results, err := m.Batch(ctx, []Operation{
		{Type: Spend, Counter: counter},
		{Type: Deposit, Counter: counter, Amount: units},
		{Type: Deposit, Amount: 1},
		{Type: Spend, Counter: counter, Amount: 1000, UpTo: true},
		{Type: Spend, Counter: counter, Amount: 1},
	})
	if err != nil {
		if !givesUp || !errors.Is(err, ErrUnavailable) {
			t.Errorf("the batch of %s got %v", counter, err)
		}
		return
	}
	for i, want := range []Result{{Err: ErrInvalid}, {Amount: units}, {Err: ErrInvalid}, {Amount: units}, {Err: ErrSoldOut}} {
		got := results[i]
		isCutOff := givesUp && !errors.Is(want.Err, ErrInvalid) && errors.Is(got.Err, ErrUnknown)
		if !isCutOff && (!errors.Is(got.Err, want.Err) || got.Amount != want.Amount) {
			t.Errorf("operation %d on %s got %+v, want %+v", i, counter, got, want)
		}
	}
}
