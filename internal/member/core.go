// Package member is one member of a mesh, with no clock, goroutine or I/O of its own, so
// that what ships can run under seeded faults. It hosts a replica for each counter in use.
//
// Its host works in rounds: Tick, any number of requests and packets, and Commit. Safety
// rests on three rules:
//
//   - Nothing leaves but in Commit, after all that the round changed is durable in one write.
//   - Counters' messages pass only between members whose rosters are equal, so that an
//     identity means the same folder to both.
//   - They pass only from a run that continues all that the receiver has heard of its folder.
package member

import (
	"container/list"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// Never is the time of what is not scheduled.
const Never = time.Duration(math.MaxInt64)

// Member is one process on one folder.
type Member struct {
	Config
	host      Host
	now, wall time.Duration
	tag       uint64 // of the cluster's name

	meta    meta
	changed bool // something must be written before anything leaves
	digest  uint64
	cluster cluster

	peers       [Slots]peer
	helloAt     time.Duration
	corrections []correction
	isNew       bool // the folder had not joined when the run began
	ready       bool
	readyBy     time.Duration // when it stops waiting for peers, once it has joined
	drained     bool
	overflow    error // of a grant of the drain, which then cannot end
	halted      error

	counters map[string]*counter
	stocked  []*counter // those that are stored, in a fixed order
	awake    list.List  // of *process, the longest unused first
	empty    list.List  // of those of them that are not stocked
	unsaved  []*counter
	holding  int // counters with a balance here
	timers   timers

	lastOp  node.Op
	waiting map[node.Op]*Request
	keys    keys
	answers []*Request
	totals  Totals

	// Memory for use within one call.
	in     node.Input
	out    node.Effects
	cells  []model.Cell
	buffer []byte
}

// Open reads a folder and begins a run, whose clock starts at 0. It writes nothing.
// run and folder are random and not 0; folder is used only if this is a new one.
func Open(config Config, host Host, run, folder uint64) (*Member, error) {
	m := &Member{
		Config: config, host: host, tag: hash([]byte(config.Cluster)), changed: true,
		counters: map[string]*counter{}, waiting: map[node.Op]*Request{},
	}
	if _, err := m.design(m.Listed, nil, m.Policy); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if err := m.loadMeta(folder); err != nil {
		return nil, err
	}
	m.meta.Runs.begin(run)
	m.isNew, m.readyBy = m.joining(), m.PeerWait
	m.keys = keys{ages: &m.meta.Keys, lifetime: m.KeyLifetime, fresh: map[string]receipt{}, waiting: map[string]*Request{}}
	if m.checkOwnSeat(); m.halted != nil {
		return nil, m.halted
	}
	if err := errors.Join(m.adoptRoster(), m.loadCounters()); err != nil {
		return nil, err
	}
	return m, nil
}

// Tick begins a round. now never goes back, and wall may.
func (m *Member) Tick(now, wall time.Duration) {
	m.changed = m.keys.age(now-m.now) || m.changed
	m.now, m.wall = now, wall
	if m.helloAt <= now {
		m.askPeers()
	}
}

// WakeAt returns when the next round is due if nothing comes in. Call it after Commit.
func (m *Member) WakeAt() time.Duration {
	at := min(m.helloAt, m.now+m.keys.nextTurn(), m.nextSleep())
	if len(m.timers) > 0 {
		at = min(at, m.timers[0].at)
	}
	if !m.ready && !m.joining() {
		at = min(at, m.readyBy)
	}
	return at
}

// Commit ends a round. After an error the member must not be used, and the outcome of
// each request that it has not handed back is unknown.
func (m *Member) Commit() error {
	if m.halted == nil {
		m.fireTimers() // after the packets, which may bring what a timer would ask for again
		m.sleepUnused()
		m.advance()
	}
	if m.halted != nil {
		return m.storeHalt()
	}
	if m.changed {
		m.saveCounters()
		m.keys.save(m.host)
		if err := m.commitMeta(); err != nil {
			return err
		}
	}
	m.noteDrained()
	m.sendPackets()
	for i, r := range m.answers {
		m.host.Answer(r)
		m.answers[i] = nil
	}
	m.answers = m.answers[:0]
	return nil
}

// Close is the last Commit. It refuses the spends that wait, and tells the peers how
// far the folder has come.
func (m *Member) Close() error {
	m.changed = true // the keys have aged
	for _, r := range m.sleepAll() {
		m.finish(r, fmt.Errorf("%w: %w", ErrUnavailable, ErrClosed))
	}
	for slot := range m.others().all {
		m.peers[slot].tell = true
	}
	return m.Commit()
}

// halt stops the member at the end of the round, none of which takes effect.
func (m *Member) halt(why error) {
	if m.halted == nil {
		m.halted = why
	}
}

// storeHalt sees to it that a restart does not end a halt that only a peer could cause.
func (m *Member) storeHalt() error {
	m.meta.RolledBack = errors.Is(m.halted, ErrRolledBack)
	if m.meta.RolledBack || errors.Is(m.halted, ErrRemoved) {
		return errors.Join(m.halted, m.commitMeta())
	}
	return m.halted
}
