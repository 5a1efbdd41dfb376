package mesh

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/escrowsim/escrowsim/internal/member"
	"github.com/escrowsim/escrowsim/mesh/internal/stamp"
	"github.com/escrowsim/escrowsim/mesh/internal/store"
)

// Member is one running member of a cluster. It is safe for many goroutines.
type Member struct {
	transport   Transport
	logger      *slog.Logger
	maxWaiting  int64
	maxCounters int

	waiting atomic.Int64  // spends and deposits
	stir    chan struct{} // wakes the loop
	// Each of these is closed once: by the loop, but for done, which stop closes.
	ready, drained, done, loopEnded chan struct{}
	close                           func() error

	mu           sync.Mutex
	inbox        inbox
	rounds       uint64    // that have taken their inbox
	halted       bool      // it has stopped with no write in doubt
	writingSince time.Time // or zero between writes
	closing      bool
	err          error // why it has stopped
	report       member.Report
	stuck        chan struct{} // closed and replaced whenever the drain gets stuck
	traffic      Traffic
}

// Open starts a member, and returns without waiting for its peers: see [Member.Ready].
// It leaves a folder that it refuses as it found it, except to record in it that it is out of date.
func Open(config Config) (*Member, error) { return open(config, vfs.Default) }

func open(config Config, files vfs.FS) (*Member, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	settings := config.forCore()
	if err := settings.CheckPolicy(); err != nil {
		return nil, err
	}
	m := &Member{
		transport: config.Transport, logger: settings.Logger, maxWaiting: int64(cmp.Or(config.MaxWaiting, 10_000)),
		stir: make(chan struct{}, 1), ready: make(chan struct{}), drained: make(chan struct{}), done: make(chan struct{}), loopEnded: make(chan struct{}),
		stuck: make(chan struct{}), maxCounters: settings.MaxCounters,
	}
	m.close = sync.OnceValue(m.shutDown)
	folder, err := lock(store.Options{FS: files, Dir: config.Dir, Logger: m.logger, Failed: m.stop})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", config.Dir, err)
	}
	stamps, err := stamp.NewBook(config.RuntimeDir, m.logger)
	l := newLoop(m, folder, stamps)
	if err == nil {
		err = l.load()
	}
	if err == nil {
		l.core, err = member.Open(settings, l, nonce(), nonce())
	}
	if err != nil && !errors.Is(err, ErrInvalid) {
		err = fmt.Errorf("%s: %w", config.Dir, err)
	}
	if err == nil {
		err = m.transport.Start(m.receive)
	}
	if err != nil {
		folder.UnmakeAtClose()
		return nil, errors.Join(err, l.close())
	}
	if folder.IsNew() {
		m.logger.Warn("the folder is new, and holds no budget", "path", folder.Dir)
	}
	l.core.Report(&m.report)
	go l.run()
	return m, nil
}

// lock takes a folder by a path that still leads there if the process changes its directory.
func lock(options store.Options) (_ *store.Store, err error) {
	if options.Dir, err = filepath.Abs(options.Dir); err != nil {
		return nil, err
	}
	return store.Lock(options)
}

// nonce returns a random number other than 0.
func nonce() uint64 {
	var data [8]byte
	_, _ = rand.Read(data[:]) // it never fails
	return binary.LittleEndian.Uint64(data[:]) | 1
}

// Ready is closed when the member begins to take requests. A new folder waits for all other
// members, and a restart as [Config.PeerWait] says. Wait for Done beside it.
func (m *Member) Ready() <-chan struct{} { return m.ready }

// Done is closed when the member has stopped, by Close or by a fault. Err says which.
func (m *Member) Done() <-chan struct{} { return m.done }

// Err returns nil until the member has stopped, and then [ErrClosed], or the fault that stopped it.
//
// A write or a sync that has failed is never tried again, and the folder stays locked after
// it: end the process. A new one finds all that was answered.
func (m *Member) Err() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.err
}

// Close refuses the spends that wait for budget, answers all other calls, and frees the
// folder and the transport. The member keeps its budget for its next start. Close may be called
// more than once, and is needed after a fault too, which it then returns. It waits for a sync
// that is under way, with no bound if that hangs.
func (m *Member) Close() error { return m.close() }

func (m *Member) shutDown() error {
	m.mu.Lock()
	m.closing = true
	m.mu.Unlock()
	m.wake()
	<-m.done
	select {
	case <-m.loopEnded:
	case <-time.After(time.Second): // the store has failed, and holds the loop
	}
	err := m.Err()
	if errors.Is(err, ErrClosed) {
		err = nil
	}
	return errors.Join(err, m.transport.Close())
}

// stop keeps the first reason.
func (m *Member) stop(why error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.err != nil {
		return
	}
	m.err = why
	m.closing = true
	if !errors.Is(why, ErrClosed) {
		m.logger.Error("the member has stopped", "error", why)
	}
	close(m.done)
}
