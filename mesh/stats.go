package mesh

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/member"
)

// State is what a member is doing.
type State string

// The states, in the order in which they can come.
const (
	Joining  State = "joining"  // its folder is new, and it waits for all other members, and then for their news
	Checking State = "checking" // it has restarted, and waits for its peers to check its folder
	Serving  State = "serving"
	Draining State = "draining"
	Drained  State = "drained"
	Stopped  State = "stopped"
)

var states = [...]State{member.Joining: Joining, member.Checking: Checking, member.Serving: Serving, member.Draining: Draining, member.Drained: Drained}

// Stats describes a member, for metrics and health checks. Its counts start at 0 at each Open.
type Stats struct {
	State State
	// Counters is how many counters it stores, and Awake how many have lately been in use.
	Counters, Awake int
	// MaxCounters is the limit on Counters, and OverLimit counts the deposits that were refused for it.
	MaxCounters int
	OverLimit   uint64
	// Holds counts those that are open.
	Holds int
	// StrandedUnits is the sum of [Stranded.Held], over StrandedCounters counters.
	StrandedUnits    float64
	StrandedCounters int
	// Writing is how long the write that is under way has taken, or 0. Nothing is answered while one hangs.
	Writing time.Duration
	// Waiting is how many spends and deposits wait for an answer.
	Waiting int

	// Spends and Deposits count those that took effect, and the next two their amounts.
	Spends, Deposits           uint64
	UnitsSpent, UnitsDeposited uint64
	// SoldOut counts the refusals with ErrSoldOut, and Unavailable those for budget that was out of reach, or for a drain.
	SoldOut, Unavailable uint64
	// Repeats counts the requests that were answered from a stored key.
	Repeats uint64

	Traffic
	// Peers lists the other members in order of slot, without those that were removed.
	Peers []Peer
}

// Traffic counts what a member has asked of its disk and its transport.
type Traffic struct {
	// Syncs counts the writes, each of which is synced, and SyncTime is their sum.
	Syncs    uint64
	SyncTime time.Duration

	PacketsSent, PacketsReceived uint64
	BytesSent, BytesReceived     uint64
	// PacketsDropped were received when too many waited. PacketsRejected were of another cluster or
	// release, or for another slot: if that count grows, check the configs.
	PacketsDropped, PacketsRejected uint64
}

// Peer is what a member knows of another.
type Peer struct {
	Name string
	Slot int
	// Draining says that it has begun a drain, and Drained that this has ended, so that it can be removed.
	Draining, Drained bool
	// Silent says that it has not answered for some seconds: it is down, or cut off from this member.
	Silent bool
	// Awaited says that this member needs its answer to join, to have its folder checked, or to end its drain.
	Awaited bool
	// Backlog is how many counters have overdue news for it, after an outage or a change of members.
	Backlog int
	// LastHeard is the zero time if it has not spoken since Open. An idle member speaks every second.
	LastHeard time.Time
}

// Stats returns at once, even if the disk is stuck. It may lag a call that has just returned.
func (m *Member) Stats() Stats {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := &m.report
	s := Stats{
		State: states[r.Phase], Counters: r.Counters, Awake: r.Awake, Waiting: int(m.waiting.Load()),
		Spends: r.Spends, Deposits: r.Deposits, UnitsSpent: r.UnitsSpent, UnitsDeposited: r.UnitsDeposited,
		SoldOut: r.SoldOut, Unavailable: r.Unavailable, Repeats: r.Repeats, Traffic: m.traffic,
		MaxCounters: m.maxCounters, OverLimit: r.OverLimit, Holds: r.Holds, StrandedUnits: r.Stranded.Units, StrandedCounters: r.Stranded.Counters,
	}
	s.PacketsRejected = r.Rejected
	if !m.writingSince.IsZero() {
		s.Writing = time.Since(m.writingSince)
	}
	if m.err != nil {
		s.State = Stopped
		s.Waiting = 0
	}
	for _, p := range r.Peers {
		peer := Peer{Name: p.Name, Slot: p.Slot, Draining: p.Draining, Drained: p.Drained, Silent: p.Silent, Awaited: p.Awaited, Backlog: p.Backlog}
		if p.HeardAt != 0 {
			peer.LastHeard = time.Unix(0, int64(p.HeardAt))
		}
		s.Peers = append(s.Peers, peer)
	}
	return s
}
