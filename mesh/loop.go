package mesh

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/escrowsim/escrowsim/internal/member"
	"github.com/escrowsim/escrowsim/mesh/internal/stamp"
	"github.com/escrowsim/escrowsim/mesh/internal/store"
)

// inbox is what has come in since the last round began.
type inbox struct {
	parcels []*parcel
	packets []packet
}

type packet struct {
	from string
	data []byte
}

// maxPackets bounds the inbox. What is dropped beyond it is sent again.
const maxPackets = 4096

func (m *Member) receive(from string, data []byte) {
	m.mu.Lock()
	m.traffic.PacketsReceived++
	m.traffic.BytesReceived += uint64(len(data))
	if len(m.inbox.packets) < maxPackets && !m.closing {
		m.inbox.packets = append(m.inbox.packets, packet{from, data})
	} else {
		m.traffic.PacketsDropped++
	}
	m.mu.Unlock()
	m.wake()
}

func (m *Member) wake() {
	select {
	case m.stir <- struct{}{}:
	default:
	}
}

// loop is the one goroutine that runs the core, and is its [member.Host]. All that comes in
// during one sync goes into the next round, and so shares the next sync.
type loop struct {
	*store.Store
	*stamp.Book
	member        *Member
	core          *member.Member
	taken         inbox
	storedRuntime string
	forgotten     int // how many removed members the transport has been told of
	// For the statistics.
	packetsSent, bytesSent uint64
	// watchdog tells of a write that hangs.
	watchdog *time.Timer
}

// hangsAfter is far longer than a sound disk takes for a write.
const hangsAfter = 2 * time.Second

func newLoop(m *Member, folder *store.Store, stamps *stamp.Book) *loop {
	watchdog := time.AfterFunc(Forever, func() { m.logger.Warn("a write to the folder hangs, and no request is answered until it ends") })
	watchdog.Stop()
	return &loop{Store: folder, Book: stamps, member: m, watchdog: watchdog}
}

// runtimeKey is where a folder says in which runtime folder its stamp is. It is below all keys of the core's.
var runtimeKey = []byte{0, 2}

func (l *loop) load() error {
	if l.IsWithin(l.Store.Dir) {
		return fmt.Errorf("%w config: the runtime folder is within the member's, so a backup would bring its own stamp; give one outside it", ErrInvalid)
	}
	if err := l.Load(); err != nil {
		return err
	}
	earlier, err := l.Get(runtimeKey)
	l.Earlier = string(earlier)
	l.storedRuntime = l.Earlier
	return err
}

// WriteStamp also has the folder say where the stamp is.
func (l *loop) WriteStamp(folder uint64, mark member.Mark) error {
	if err := l.Book.WriteStamp(folder, mark); err != nil || l.storedRuntime == l.Dir() {
		return err
	}
	l.storedRuntime = l.Dir()
	l.Put(runtimeKey, []byte(l.storedRuntime))
	return l.Commit()
}

func (l *loop) run() {
	defer close(l.member.loopEnded)
	err := l.serve()
	l.member.mu.Lock()
	l.member.halted = l.core.Halted()
	l.member.mu.Unlock()
	if errors.Is(err, ErrForeign) && !l.core.Joined() {
		l.UnmakeAtClose() // a mistyped path, or a mount point without its volume
	}
	l.member.stop(cmp.Or(errors.Join(err, l.close()), ErrClosed))
}

func (l *loop) close() error { return errors.Join(l.Book.Close(), l.Store.Close()) }

func (l *loop) serve() error {
	m := l.member
	start := time.Now()
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	for alarmAt := time.Duration(0); ; {
		select {
		case <-m.stir:
		case <-alarm.C:
			alarmAt = -1
		case <-m.done:
			return nil
		}
		// The first caller to wake the loop would else get a sync of its own, while others are ready to run.
		runtime.Gosched()
		if last, err := l.round(start); last || err != nil {
			return err
		}
		if at := l.core.WakeAt(); at != alarmAt {
			alarmAt = at
			alarm.Reset(at - time.Since(start))
		}
	}
}

func (l *loop) round(start time.Time) (last bool, err error) {
	m := l.member
	m.mu.Lock()
	if isClosed(m.done) { // the calls in the inbox have been told that they took no effect
		m.mu.Unlock()
		return true, nil
	}
	l.taken, m.inbox = m.inbox, l.taken
	m.rounds++
	last = m.closing
	m.mu.Unlock()

	now := time.Now()
	l.core.Tick(now.Sub(start), time.Duration(now.UnixNano()))
	for _, p := range l.taken.packets {
		l.core.Receive(p.from, p.data)
	}
	for _, p := range l.taken.parcels {
		for i := range p.calls {
			l.core.Request(&p.calls[i].Request)
		}
	}
	clear(l.taken.packets)
	clear(l.taken.parcels)
	l.taken = inbox{l.taken.parcels[:0], l.taken.packets[:0]}
	if last {
		err = l.core.Close()
	} else {
		err = l.core.Commit()
	}
	if err != nil {
		return last, err
	}
	l.publish()
	l.forgetRemoved()
	return last, l.Renew(now)
}

func (l *loop) publish() {
	m := l.member
	m.mu.Lock()
	before := m.report.Phase
	wasStuck := m.report.Stuck != nil
	l.core.Report(&m.report)
	stuck := m.report.Stuck
	if stuck != nil && !wasStuck {
		close(m.stuck)
		m.stuck = make(chan struct{})
		defer m.logger.Warn("the drain is stuck", "why", stuck)
	}
	phase := m.report.Phase
	m.traffic.PacketsSent = l.packetsSent
	m.traffic.BytesSent = l.bytesSent
	m.mu.Unlock()
	if phase == before {
		return
	}
	m.logger.Info("the member is " + string(states[phase]))
	if before < member.Serving && phase >= member.Serving {
		close(m.ready)
	}
	if phase == member.Drained {
		close(m.drained)
	}
}

func (l *loop) forgetRemoved() {
	removed := l.member.report.Removed // which only this goroutine writes
	if transport, ok := l.member.transport.(interface{ Forget(name string) }); ok && len(removed) > l.forgotten {
		for _, name := range removed {
			transport.Forget(name)
		}
		l.forgotten = len(removed)
	}
}

func (l *loop) Commit() error {
	m := l.member
	m.mu.Lock()
	m.writingSince = time.Now()
	m.mu.Unlock()
	l.watchdog.Reset(hangsAfter)

	err := l.Store.Commit()

	l.watchdog.Stop()
	m.mu.Lock()
	m.traffic.Syncs++
	m.traffic.SyncTime += time.Since(m.writingSince)
	m.writingSince = time.Time{}
	m.mu.Unlock()
	return err
}

func (l *loop) Send(to string, packet []byte) {
	l.packetsSent++
	l.bytesSent += uint64(len(packet))
	l.member.transport.Send(to, packet)
}

func (l *loop) Answer(r *member.Request) {
	c := r.Caller.(*call)
	l.member.waiting.Add(-c.places())
	p := c.parcel
	c.isAnswered.Store(true)
	p.unanswered--
	if p.unanswered == 0 {
		p.answered <- struct{}{}
	}
}
