// Package journal writes the history that escrowsim audit reads, as JSON lines.
//
// A change has two rows. Its intent, whose outcome is unknown, is written before the member hears of it, and its
// answer before the client does. So after a kill the file has every answer that was given, and every change that
// may have taken effect. What cannot be written is not begun, or not answered, until the file takes rows again.
package journal

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/escrowsim/escrowsim/mesh"
)

// every is how often the file is synced, and a failed one tried again.
const every = time.Second

// Journal is one member's. It is safe for many goroutines.
type Journal struct {
	path   string
	logger *slog.Logger
	// run tells this process's intents from those of all others, and replica is the member's name in JSON.
	run     string
	replica []byte

	mu      sync.Mutex
	file    *file // which only the goroutine that writes replaces
	intents uint64
	// rows is what has yet to be written. writing and syncing are the next of each.
	rows             []byte
	writing, syncing *turn
	isDirty          bool
	failure          error

	wakeWriter, wakeSyncer, reopening chan struct{}
	stop                              context.CancelFunc
	stopped                           chan error
}

// turn is one write or sync, for all that wait for it.
type turn struct {
	done chan struct{}
	err  error
}

func newTurn() *turn { return &turn{done: make(chan struct{})} }

func (t *turn) end(err error) {
	t.err = err
	close(t.done)
}

func wake(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Open appends to the journal at a path, which it makes if there is none.
func Open(path, replica string, logger *slog.Logger) (*Journal, error) {
	f, err := openFile(path)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	j := &Journal{
		path: path, logger: logger, run: rand.Text()[:10], replica: appendText(nil, replica), file: f, writing: newTurn(), syncing: newTurn(),
		wakeWriter: make(chan struct{}, 1), wakeSyncer: make(chan struct{}, 1), reopening: make(chan struct{}, 1), stop: stop, stopped: make(chan error, 1),
	}
	go j.keepWriting(ctx)
	go j.keepSyncing(ctx)
	return j, nil
}

// Err says why changes are refused, or is nil.
func (j *Journal) Err() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.failure
}

// Reopen has later rows go to the file that is now at the path, as after a rotation.
func (j *Journal) Reopen() { wake(j.reopening) }

// Close writes what is left, unless the disk hangs.
func (j *Journal) Close() error {
	j.stop()
	select {
	case err := <-j.stopped:
		return err
	case <-time.After(5 * every):
		return errHangs
	}
}

var errHangs = errors.New("a write hangs")

// Entry is changes whose intents have been written.
type Entry struct {
	journal *Journal
	ops     []mesh.Operation
	start   time.Time
	first   uint64 // the number of its first intent
}

// Begin writes the intents of some changes, which must not be made if it fails. It leaves out those that are not valid.
func (j *Journal) Begin(ctx context.Context, ops []mesh.Operation) (Entry, error) {
	e := Entry{journal: j, ops: ops, start: time.Now()}
	j.mu.Lock()
	if err := j.failure; err != nil {
		j.mu.Unlock()
		return e, err
	}
	e.first = j.intents + 1
	j.intents += e.appendRows(e.start, nil)
	written := j.writing
	j.mu.Unlock()

	err := j.await(ctx, j.wakeWriter, written)
	// A power cut that took the row of a deposit would make its sales look like an oversell.
	if err == nil && slices.ContainsFunc(ops, func(op mesh.Operation) bool { return op.Type == mesh.Deposit }) {
		j.mu.Lock()
		synced := j.syncing
		j.mu.Unlock()
		err = j.await(ctx, j.wakeSyncer, synced)
	}
	if err != nil {
		e.add(slices.Repeat([]mesh.Result{{Err: mesh.ErrUnavailable}}, len(ops)))
		wake(j.wakeWriter)
	}
	return e, err
}

// End writes how each change ended, which its client must not be told if it fails.
func (e *Entry) End(ctx context.Context, results []mesh.Result) error {
	return e.journal.await(ctx, e.journal.wakeWriter, e.add(results))
}

func (e *Entry) add(results []mesh.Result) *turn {
	end := time.Now()
	e.journal.mu.Lock()
	defer e.journal.mu.Unlock()
	e.appendRows(end, results)
	return e.journal.writing
}

func (j *Journal) await(ctx context.Context, worker chan struct{}, t *turn) error {
	wake(worker)
	select {
	case <-t.done:
		return t.err
	case <-ctx.Done():
		return errHangs
	}
}

// keepWriting takes all the rows that have gathered in each write.
func (j *Journal) keepWriting(ctx context.Context) {
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	var unwritten []byte
	for ctx.Err() == nil {
		select {
		case <-j.wakeWriter:
			runtime.Gosched() // so that the requests which can run add their rows to this write, and do not each cost one
		case <-ticker.C:
			if j.file.isRegular() && isDeleted(j.file.handle) { // which nobody could read, and would still fill the disk
				j.reopen()
			}
		case <-j.reopening:
			j.reopen()
		case <-ctx.Done():
		}
		unwritten = j.write(unwritten)
	}
	if lost := bytes.Count(j.write(unwritten), []byte("\n")); lost > 0 {
		j.logger.Error("the journal lacks its last rows, whose clients were told no outcome", "rows", lost)
	}
	j.stopped <- j.file.close()
}

// write takes what the last one left, and returns what it leaves.
func (j *Journal) write(unwritten []byte) []byte {
	j.mu.Lock()
	if len(unwritten) == 0 {
		unwritten, j.rows = j.rows, unwritten
	}
	unwritten = append(unwritten, j.rows...)
	j.rows = j.rows[:0]
	t := j.writing
	j.writing = newTurn()
	j.mu.Unlock()
	if len(unwritten) == 0 {
		t.end(nil)
		return unwritten
	}
	alarm := time.AfterFunc(2*every, func() { j.report(errHangs, t) })
	count, err := j.file.write(unwritten)
	alarm.Stop()
	err = withoutPath(err)
	t.end(err)
	j.report(err, nil)
	return append(unwritten[:0], unwritten[count:]...)
}

// withoutPath is for errors that clients are told.
func withoutPath(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	return err
}

// report takes the outcome of a write, or says that one is still under way.
func (j *Journal) report(err error, underWay *turn) {
	j.mu.Lock()
	if underWay != nil && isClosed(underWay.done) {
		j.mu.Unlock()
		return
	}
	before := j.failure
	j.failure = err
	j.isDirty = true
	j.mu.Unlock()
	switch {
	case err != nil && before == nil:
		j.logger.Error("cannot write the journal, so changes are refused", "journal", j.path, "error", err,
			"remedy", "make room or mend the disk, or move the file away and send SIGHUP; the member then goes on by itself")
	case err == nil && before != nil:
		j.logger.Info("the journal is written again, and lacks no row", "journal", j.path)
	}
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (j *Journal) keepSyncing(ctx context.Context) {
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	var last error
	for {
		isAsked := false
		select {
		case <-j.wakeSyncer:
			isAsked = true
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		j.mu.Lock()
		t, f, isDirty := j.syncing, j.file, j.isDirty
		if isAsked {
			j.syncing = newTurn()
		}
		j.isDirty = false
		j.mu.Unlock()
		if !isAsked && !isDirty {
			continue
		}
		err := withoutPath(f.sync())
		if err != nil && last == nil {
			j.logger.Error("cannot sync the journal, so deposits are refused", "journal", j.path, "error", err)
		}
		last = err
		if isAsked {
			t.end(err)
		}
	}
}

// reopen keeps the file that it has if the path still leads there, or cannot be opened.
func (j *Journal) reopen() {
	if now, err := os.Stat(j.path); err == nil && os.SameFile(now, j.file.info) {
		return
	}
	f, err := openFile(j.path)
	if err != nil {
		j.logger.Error("cannot reopen the journal, so rows still go to the old file", "error", err)
		return
	}
	// Rows that a deposit has seen written must be synced before its sync can go to another file.
	if err := j.file.close(); err != nil {
		j.logger.Error("cannot close the old journal", "error", err)
	}
	j.mu.Lock()
	j.file = f
	j.mu.Unlock()
	j.logger.Info("reopened the journal", "journal", j.path)
}
