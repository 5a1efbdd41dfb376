package journal

import (
	"context"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/mesh"
)

// Entry is changes whose intents have been written.
type Entry struct {
	journal *Journal
	ops     []mesh.Operation
	start   time.Time
	first   uint64 // the number of its first intent
	pending int    // the file whose turn it was
}

// Begin writes the intents of some changes, which must not be made if it fails. It leaves out those that are not valid.
// Unless it fails, the entry must be ended.
func (j *Journal) Begin(ctx context.Context, ops []mesh.Operation) (Entry, error) {
	j.mu.Lock()
	if err := j.failure; err != nil {
		j.mu.Unlock()
		return Entry{}, err
	}
	// The time is taken under the lock, so that the intents are numbered in its order.
	e := Entry{journal: j, ops: ops, start: time.Now(), first: j.numbered + 1, pending: j.current}
	j.underWay[e.pending]++
	j.numbered += e.addRows(&j.intents, e.start, nil)
	written := j.writing
	j.mu.Unlock()

	err := e.await(ctx, written)
	if err != nil {
		e.answer(slices.Repeat([]mesh.Result{{Err: mesh.ErrUnavailable}}, len(ops)))
		e.release()
		wake(j.wakeWriter)
	}
	return e, err
}

// End writes how each change ended, which its client must not be told if it fails.
func (e *Entry) End(ctx context.Context, results []mesh.Result) error {
	defer e.release()
	return e.await(ctx, e.answer(results))
}

func (e *Entry) answer(results []mesh.Result) *turn {
	j := e.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	e.addRows(&j.answers, time.Now(), results)
	return j.writing
}

// release lets the intents be dropped as soon as the answers are written.
func (e *Entry) release() {
	e.journal.mu.Lock()
	defer e.journal.mu.Unlock()
	e.journal.underWay[e.pending]--
}

// await also waits for a sync if there is a deposit, since a power cut that took its row would make its sales look like an oversell.
func (e *Entry) await(ctx context.Context, written *turn) error {
	j := e.journal
	err := written.await(ctx, j.wakeWriter)
	if err != nil || !slices.ContainsFunc(e.ops, func(op mesh.Operation) bool { return op.Type == mesh.Deposit }) {
		return err
	}
	j.mu.Lock()
	synced := j.syncing
	j.mu.Unlock()
	return synced.await(ctx, j.wakeSyncer)
}
