package mesh

import (
	"cmp"
	"errors"
	"runtime"
	"time"

	"github.com/escrowsim/escrowsim/internal/member"
	"github.com/escrowsim/escrowsim/mesh/internal/store"
)

// inbox is what has come in since the last round began.
type inbox struct {
	calls   []*call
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
	member    *Member
	core      *member.Member
	taken     inbox
	forgotten int // how many removed members the transport has been told of
	// For the statistics.
	syncs, packetsSent, bytesSent uint64
	syncTime                      time.Duration
}

func (l *loop) run() {
	defer close(l.member.loopEnded)
	err := l.serve()
	l.member.stop(cmp.Or(errors.Join(err, l.Close()), ErrClosed))
}

func (l *loop) serve() error {
	m, start, alarm := l.member, time.Now(), time.NewTimer(0)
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
	l.taken, m.inbox, last = m.inbox, l.taken, m.closing
	m.mu.Unlock()

	now := time.Now()
	l.core.Tick(now.Sub(start), time.Duration(now.UnixNano()))
	for _, p := range l.taken.packets {
		l.core.Receive(p.from, p.data)
	}
	for _, c := range l.taken.calls {
		l.core.Request(&c.Request)
	}
	clear(l.taken.packets)
	clear(l.taken.calls)
	l.taken = inbox{l.taken.calls[:0], l.taken.packets[:0]}
	if last {
		err = l.core.Close()
	} else {
		err = l.core.Commit()
	}
	if err == nil {
		l.publish()
		l.forgetRemoved()
	}
	return last, err
}

func (l *loop) publish() {
	m := l.member
	m.mu.Lock()
	before, wasStuck := m.report.Phase, m.report.Stuck != nil
	l.core.Report(&m.report)
	stuck := m.report.Stuck
	if stuck != nil && !wasStuck {
		close(m.stuck)
		m.stuck = make(chan struct{})
		defer m.logger.Warn("the drain is stuck", "why", stuck)
	}
	phase, t := m.report.Phase, &m.traffic
	t.Syncs, t.SyncTime, t.PacketsSent, t.BytesSent = l.syncs, l.syncTime, l.packetsSent, l.bytesSent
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
	start := time.Now()
	err := l.Store.Commit()
	l.syncs, l.syncTime = l.syncs+1, l.syncTime+time.Since(start)
	return err
}

func (l *loop) Send(to string, packet []byte) {
	l.packetsSent, l.bytesSent = l.packetsSent+1, l.bytesSent+uint64(len(packet))
	l.member.transport.Send(to, packet)
}

func (l *loop) Answer(r *member.Request) {
	c := r.Caller.(*call)
	l.member.waiting.Add(-c.places())
	c.answered <- struct{}{}
}
