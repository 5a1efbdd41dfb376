// Package journal writes the history that escrowsim audit reads, as JSON lines.
//
// A change has one row, which is written before its client is answered. Before the member hears of the change, its intent
// goes to a file beside the journal (pending.go): the same row, with an unknown outcome. So after a kill the files have every answer
// that was given, and every change that may have taken effect. What cannot be written is not begun, or not answered, until it can.
package journal

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"runtime"
	"sync"
	"time"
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

	// pending is nil for a journal that can have no file beside it, such as a pipe. That takes the intents itself.
	pending *pending
	// outdated counts those that have intents from before a rotation, which a crash would repeat in the new file. It is the writer's.
	outdated int

	mu   sync.Mutex
	file *file // which only the goroutine that writes replaces
	// current is the pending file that takes the intents, and underWay counts the entries that began in the turn of each.
	current  int
	underWay [2]int
	// numbered counts the intents so far.
	numbered         uint64
	intents, answers queue
	// writing and syncing are the next of each.
	writing, syncing *turn
	isDirty          bool
	failure          error

	wakeWriter, wakeSyncer, reopening chan struct{}
	stop                              context.CancelFunc
	stopped                           chan error
}

// queue is rows that have yet to be written. Only the goroutine that writes uses those that it has taken.
type queue struct{ rows, taken []byte }

func (q *queue) take() {
	if len(q.taken) == 0 {
		q.taken, q.rows = q.rows, q.taken
	}
	q.taken = append(q.taken, q.rows...)
	q.rows = q.rows[:0]
}

func (q *queue) writeTo(f *file) error {
	if len(q.taken) == 0 {
		return nil
	}
	count, err := f.write(q.taken)
	q.taken = append(q.taken[:0], q.taken[count:]...)
	return err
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
	var beside *pending
	if f.isRegular() {
		beside, err = openPending(path)
	}
	if err != nil {
		logger.Warn("cannot write beside the journal, so it has two rows for each change", "error", err)
	}
	if beside != nil {
		if err := beside.recoverInto(f); err != nil {
			return nil, errors.Join(err, beside.close(true), f.close())
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	j := &Journal{
		path: path, logger: logger, run: rand.Text()[:10], replica: appendText(nil, replica), file: f, pending: beside,
		writing: newTurn(), syncing: newTurn(),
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

func (t *turn) await(ctx context.Context, worker chan struct{}) error {
	wake(worker)
	select {
	case <-t.done:
		return t.err
	case <-ctx.Done():
		return errHangs
	}
}

func (j *Journal) keepWriting(ctx context.Context) {
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-j.wakeWriter:
			runtime.Gosched() // so that the requests which can run add their rows to this write, and do not each cost one
		case <-ticker.C:
			if j.file.isRegular() && isDeleted(j.file.handle) { // which nobody could read, and would still fill the disk
				j.reopen()
			}
			j.turnPending()
		case <-j.reopening:
			j.reopen()
		case <-ctx.Done():
		}
		j.write()
		for j.isTurnDue() {
			if !j.turnPending() {
				break
			}
		}
	}
	j.stopped <- j.closeFiles()
}

func (j *Journal) isTurnDue() bool {
	return j.pending != nil && (j.outdated > 0 || j.pending[j.current].written > mostPendingBytes)
}

// turnPending empties the file that has rested, once the answers of all its intents are written, and has it take the next.
func (j *Journal) turnPending() (hasTurned bool) {
	j.mu.Lock()
	rested := 1 - j.current
	isDone := j.underWay[rested] == 0
	j.mu.Unlock()
	if j.pending == nil || !isDone || !j.write() {
		return false
	}
	f, err := renewed(j.pending[rested])
	if err != nil {
		return false
	}
	j.outdated = max(j.outdated-1, 0)
	j.mu.Lock()
	j.pending[rested] = f
	j.current = rested
	j.mu.Unlock()
	return true
}

func (j *Journal) closeFiles() error {
	j.mu.Lock()
	isIdle := j.underWay == [2]int{}
	j.mu.Unlock()
	isWhole := j.write()
	if !isWhole {
		j.logger.Error("the journal lacks its last rows, whose clients were told no outcome", "rows", bytes.Count(j.answers.taken, []byte("\n")))
	}
	err := j.file.close()
	if j.pending == nil {
		return err
	}
	return errors.Join(err, j.pending.close(!isIdle || !isWhole || err != nil))
}

// write takes all the rows that have gathered, with those that the last write left, and reports that it leaves none.
func (j *Journal) write() (isWhole bool) {
	j.mu.Lock()
	j.intents.take()
	j.answers.take()
	t := j.writing
	j.writing = newTurn()
	j.mu.Unlock()
	if len(j.intents.taken)+len(j.answers.taken) == 0 {
		t.end(nil)
		return true
	}
	forIntents := j.file
	if j.pending != nil {
		forIntents = j.pending[j.current]
	}
	alarm := time.AfterFunc(2*every, func() { j.report(errHangs, t) })
	err := j.intents.writeTo(forIntents)
	if err == nil {
		err = j.answers.writeTo(j.file)
	}
	alarm.Stop()
	err = withoutPath(err)
	t.end(err)
	j.report(err, nil)
	return err == nil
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
		t, isDirty := j.syncing, j.isDirty
		files := []*file{j.file}
		if isAsked {
			j.syncing = newTurn()
		}
		if isAsked && j.pending != nil {
			files = append(files, j.pending[:]...)
		}
		j.isDirty = false
		j.mu.Unlock()
		if !isAsked && !isDirty {
			continue
		}
		var err error
		for _, f := range files {
			err = cmp.Or(err, withoutPath(f.sync()))
		}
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
	j.outdated = len(pending{})
	j.logger.Info("reopened the journal", "journal", j.path)
}
