package member

import (
	"errors"
	"time"
)

// Phase is how far a member has come.
type Phase uint8

// The phases, in order. Package mesh says what each means.
const (
	Joining Phase = iota
	Checking
	Serving
	Draining
	Drained
)

// Totals count what one run has done.
type Totals struct {
	Spends, Deposits, SoldOut, Unavailable, Repeats uint64
	UnitsSpent, UnitsDeposited                      uint64
	Rejected                                        uint64 // packets
}

func (t *Totals) count(r *Request, err error) {
	switch {
	case err == nil && r.Kind == Spend:
		t.Spends, t.UnitsSpent = t.Spends+1, t.UnitsSpent+uint64(r.Amount)
	case err == nil:
		t.Deposits, t.UnitsDeposited = t.Deposits+1, t.UnitsDeposited+uint64(r.Amount)
	case errors.Is(err, ErrSoldOut):
		t.SoldOut++
	case errors.Is(err, ErrUnavailable):
		t.Unavailable++
	}
}

// Report is the state of a member after a Commit.
type Report struct {
	Phase           Phase
	Counters, Awake int
	Stuck           error // why its drain cannot end
	Totals
	Peers   []PeerReport
	Removed []string // names, which only grow in number
}

// PeerReport is what a member knows of another.
type PeerReport struct {
	Name              string
	Slot              int
	Draining, Awaited bool
	Backlog           int
	HeardAt           time.Duration // by the wall clock, or 0
}

// Report fills in r, and reuses its memory.
func (m *Member) Report(r *Report) {
	*r = Report{Phase: m.phase(), Counters: len(m.stocked), Awake: m.awake.Len(), Stuck: m.stuck(), Totals: m.totals, Peers: r.Peers[:0]}
	r.Removed = m.cluster.removed
	awaited := m.awaited()
	for slot := range m.others().all {
		p := &m.peers[slot]
		r.Peers = append(r.Peers, PeerReport{m.nameOf(slot), slot, m.cluster.leaving.has(slot), awaited.has(slot), p.backlog.Len(), p.heardAt})
	}
}

func (m *Member) phase() Phase {
	switch {
	case !m.ready && m.isNew:
		return Joining
	case !m.ready:
		return Checking
	case m.drained:
		return Drained
	case m.draining():
		return Draining
	}
	return Serving
}
