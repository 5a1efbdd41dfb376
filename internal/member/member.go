// Package member is one member of a mesh, with no clock, goroutine or I/O of its own, so
// that what ships can run under seeded faults. It hosts a replica for each counter in use.
//
// Its host works in rounds: Tick, any number of requests and packets, and Commit. Safety
// rests on four rules:
//
//   - Nothing leaves but in Commit, after all that the round changed is durable in one write.
//   - A folder serves only once a stamp or its peers have shown that it is not an old copy.
//   - Counters' messages pass only between members whose rosters are equal, so that an
//     identity means the same folder to both.
//   - They pass only from a run that continues all that the receiver has heard of its folder.
package member

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
)

// Never is the time of what is not scheduled.
const Never = time.Duration(math.MaxInt64)

// Member is one process on one folder, which is called a run. It joins the parts below, each
// of which has a file of its name and knows only parts that are listed before it.
type Member struct {
	*Config
	host Host
	tag  uint64 // of the cluster's name

	round    round
	folder   folder
	cluster  cluster
	peers    peers
	outbox   outbox
	counters counters
	keys     keys
	deposits deposits
	holds    holds
	sales    sales

	admission admission
	// hasDrained says that its drain has ended, and that every other member has stored that.
	hasDrained   bool
	answers      []*Request // which the next Commit hands back
	buffer, part []byte     // for making packets
	totals       Totals
}

// round is what all parts share: the time, whether the member must stop, and memory for coding.
type round struct {
	now, wall time.Duration
	halted    error
	coder     varint.Coder
}

// halt stops the member at the end of the round, none of which takes effect.
func (r *round) halt(why error) {
	if r.halted == nil {
		r.halted = why
	}
}

// CheckPolicy refuses one that the listed members cannot run.
func (c *Config) CheckPolicy() error {
	if _, err := design(c, c.Listed, nil, c.Policy); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return nil
}

// Open reads a folder and begins a run, whose clock starts at 0. It writes only to a folder that
// it finds out of date, to say so. run and newFolder are random and not 0.
func Open(config Config, host Host, run, newFolder uint64) (*Member, error) {
	m := &Member{Config: &config, host: host, tag: hash([]byte(config.Cluster))}
	m.folder.disk = host
	m.folder.stamps = host
	if err := m.folder.load(m.Config, newFolder); err != nil {
		return nil, err
	}
	isVouched, err := m.folder.checkStamp()
	if errors.Is(err, errBehindStamp) {
		m.round.halt(err)
		return nil, m.storeHalt()
	} else if err != nil {
		return nil, err
	}
	m.folder.beginRun(run)
	m.admission = newAdmission(m.Config, &m.folder, isVouched)
	m.peers.begin(m.Config, &m.round, &m.folder, &m.cluster)
	m.peers.trustsRoster = isVouched && !m.folder.joining()
	m.counters = newCounters(m.Config, &m.round, &m.folder, &m.cluster, &m.outbox)
	m.keys = newKeys(m.KeyLifetime, &m.folder)
	m.deposits = newDeposits(m.Config, &m.round, &m.folder, &m.cluster, &m.outbox)
	m.holds = newHolds(&m.folder)
	m.sales = sales{
		config: m.Config, round: &m.round, folder: &m.folder, cluster: &m.cluster, peers: &m.peers, counters: &m.counters, holds: &m.holds, keys: &m.keys,
	}

	m.checkOwnSeat()
	m.warnOfFlags()
	if m.round.halted != nil {
		return nil, m.round.halted
	}
	if err := m.cluster.adopt(m.Config, &m.folder.Roster); err != nil {
		return nil, err
	}
	m.admission.hadPeers = m.cluster.named != 0
	if err := errors.Join(m.counters.load(), m.holds.load(), m.upgrade()); err != nil {
		return nil, err
	}
	return m, nil
}

// Tick begins a round. now never goes back, and wall may.
func (m *Member) Tick(now, wall time.Duration) {
	m.keys.age(now - m.round.now)
	m.counters.shares.tick(now-m.round.now, wall)
	m.round.now = now
	m.round.wall = wall
	m.counters.endPeriods()
	m.sales.hearOrders() // so that those of a period that has ended stay ahead of newer ones, whose deadlines they would get
	m.counters.sleepUnused()
	if m.admission.serves {
		m.sales.expireHolds()
	}
}

// WakeAt returns when the next round is due if nothing comes in. Call it after Commit.
func (m *Member) WakeAt() time.Duration {
	now := m.round.now
	at := min(m.peers.wakeAt, m.counters.timers.next(), m.counters.passing.wakeAt(), m.deposits.wakeAt(), m.sales.wakeAt(), m.admission.wakeAt(now, m.Timeout), m.keys.nextTurn(now))
	if m.admission.serves {
		at = min(at, m.round.byWall(m.holds.expiries.next()))
	}
	return min(at, m.round.byWall(m.counters.shares.wallAt(m.counters.periods.next(), m.round.wall)))
}

// Commit ends a round. After an error the member must not be used. If it has then [Member.Halted],
// no request that it has not handed back took effect; otherwise a write failed, and they may have.
func (m *Member) Commit() error {
	if m.round.halted == nil {
		m.advance()
	}
	if m.round.halted != nil {
		return m.storeHalt()
	}
	if err := m.save(); err != nil {
		return err
	}
	m.deposits.postPages()
	m.peers.nudge(m.outbox.filled &^ m.peers.met)
	m.peers.planHellos(m.unanswered())
	m.sendPackets()
	for i, r := range m.answers {
		m.host.Answer(r)
		m.answers[i] = nil
	}
	m.answers = m.answers[:0]
	return nil
}

// advance takes the steps that the round's inputs, and the time, have made possible.
func (m *Member) advance() {
	m.counters.fireTimers() // after the packets, which may bring what a timer would ask for again
	m.counters.tellTotals()
	m.peers.findSilent()
	m.joinIfPromised()
	m.admit()
	if m.admission.serves {
		m.sales.expireHolds()
	}
	m.takeEarly()
	m.finishEnded()
	if m.admission.listens {
		m.deposits.advance(m.decideDeposit)
	}
	m.counters.captureTouched()
	m.advanceDrain()
}

func (m *Member) save() error {
	m.counters.save()
	m.holds.save()
	m.keys.receipts.save()
	m.deposits.notes.save()
	m.folder.isServing = m.admission.listens
	if err := m.folder.commit(); err != nil {
		return err
	}
	if m.admission.isTrusted() {
		return m.folder.stamp()
	}
	return nil
}

var errStopping = fmt.Errorf("%w: %w", ErrUnavailable, ErrClosed)

// Close is the last Commit. It refuses the requests that wait, and tells the peers how
// far the folder has come.
func (m *Member) Close() error {
	m.folder.rewrite()                                              // the keys have aged
	for len(m.counters.waiting) > 0 || m.counters.ended.Len() > 0 { // an order that has ended may lead to another
		for _, o := range m.counters.sleepAll() {
			m.counters.endOrder(o, errStopping)
		}
		m.finishEnded()
	}
	for _, r := range m.deposits.waiting() {
		m.refuse(r, errStopping)
	}
	for m.admission.early.Len() > 0 {
		m.answer(m.admission.early.Pop(), errStopping)
	}
	m.peers.toTell |= m.peers.others()
	return m.Commit()
}

// Halted reports that the member has stopped of its own accord, and not for a failed write.
func (m *Member) Halted() bool { return m.round.halted != nil }

// Joined reports that the folder has an identity, and so may hold budget.
func (m *Member) Joined() bool { return !m.folder.joining() }

// storeHalt sees to it that a restart does not end a halt whose cause it might not meet again.
func (m *Member) storeHalt() error {
	why := m.round.halted
	m.folder.RolledBack = errors.Is(why, ErrRolledBack)
	if !m.folder.RolledBack && !errors.Is(why, ErrRemoved) {
		return why
	}
	m.folder.rewrite()
	return errors.Join(why, m.folder.commit())
}
