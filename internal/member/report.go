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
	OverLimit                                       uint64 // deposits in a counter too many
	Rejected                                        uint64 // packets
}

func (t *Totals) count(r *Request) {
	switch {
	case r.Kind == Settle:
	case r.Err == nil && r.Kind == Deposit:
		t.Deposits++
		t.UnitsDeposited += uint64(r.Amount)
	case r.Err == nil:
		for line := range r.lines {
			t.Spends++
			t.UnitsSpent += uint64(line.Taken)
		}
	case errors.Is(r.Err, ErrSoldOut):
		t.SoldOut++
	case errors.Is(r.Err, ErrUnavailable):
		t.Unavailable++
	}
}

// Report is the state of a member after a Commit.
type Report struct {
	Phase           Phase
	Counters, Awake int
	Holds           int
	Stranded        Stranded
	Stuck           error // why its drain cannot end
	// Emptied says that its drain has ended, although some peer may not have stored that yet.
	Emptied bool
	Totals
	Peers   []PeerReport
	Removed []string // names, which only grow in number
}

// PeerReport is what a member knows of another.
type PeerReport struct {
	Name                               string
	Slot                               int
	Draining, Drained, Awaited, Silent bool
	Backlog                            int
	HeardAt                            time.Duration // by the wall clock, or 0
}

// Report fills in r, and reuses its memory.
func (m *Member) Report(r *Report) {
	*r = Report{
		Phase: m.phase(), Counters: len(m.counters.stocked), Awake: m.counters.awake.Len(), Stuck: m.stuck(), Emptied: m.folder.Drained.has(m.Slot),
		Holds: len(m.holds.byKey), Stranded: m.counters.stranded, Totals: m.totals, Peers: r.Peers[:0], Removed: m.cluster.removed,
	}
	p := &m.peers
	awaited := m.awaited()
	for slot := range p.others().all {
		r.Peers = append(r.Peers, PeerReport{
			Name: p.nameOf(slot), Slot: slot, Draining: m.cluster.leaving.has(slot), Drained: m.folder.Drained.has(slot),
			Awaited: awaited.has(slot), Silent: p.silent.has(slot), Backlog: m.counters.debts[slot].overdue, HeardAt: p.each[slot].heardAtWall,
		})
	}
}

func (m *Member) phase() Phase {
	switch {
	case !m.admission.serves && m.admission.isNew:
		return Joining
	case !m.admission.serves:
		return Checking
	case m.hasDrained:
		return Drained
	case m.folder.draining():
		return Draining
	}
	return Serving
}
