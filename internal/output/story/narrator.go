package story

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// narrator gathers the events of each step, and passes on those worth telling.
type narrator struct {
	sc     *scenario.Scenario
	all    bool
	page   *page
	audit  *audit
	found  *findings // nil if there is no violation
	clocks *clocks
	// tellsDisk says by replica whether its writes and syncs matter, as they do only to a crash.
	tellsDisk []bool

	lines   []line
	step    int64
	started int  // replicas
	changed bool // a balance changed in this step
	marked  bool // that change is a concurrent write
	booting bool
	ending  bool // the violation happened in this step
}

type weight uint8

const (
	noise   weight = iota // told only on request
	heading               // told if its step has more to tell
	news
	verdict // told last in its step
)

func (n *narrator) observe(e *sim.Event) {
	if e.Step != n.step {
		if n.ending {
			return
		}
		n.endStep()
		n.step = e.Step
	}
	var at stamp
	inPast, concurrent := true, false
	if n.found != nil {
		at = n.clocks.observe(e)
		inPast = n.ending || n.found.ledTo(e, at)
		concurrent = n.found.isConcurrent(at)
		n.ending = n.ending || !n.all && n.found.isTarget(e)
	}
	if e.Kind == sim.EventBalance && inPast && e.Amount != n.audit.current[e.Replica].Balance {
		n.changed = true
	}
	n.audit.observe(e, at)
	if e.Kind == sim.EventStart {
		n.started++
	}
	n.booting = n.booting || e.Kind == sim.EventStart || e.Kind == sim.EventRestart
	w := weigh(e, !n.booting && n.tellsDisk[e.Replica])
	if n.found != nil && n.found.isCarrier(e) {
		w = news
	}
	if n.all || inPast && (w != noise || concurrent) {
		text := Phrase(n.sc, e)
		if e.Kind == sim.EventAccounts {
			text = movesPhrase(n.sc, e, n.audit.moved, n.booting)
		}
		if text == "" {
			n.marked = n.marked || concurrent
			return
		}
		n.lines = append(n.lines, line{step: e.Step, time: e.Time, replica: Actor(e), text: text, weight: w, concurrent: concurrent, request: e.Request.Op})
	}
}

// IsNews reports whether an event is worth telling for its own sake. The disk's never are.
func IsNews(e *sim.Event) bool { return weigh(e, false) >= news }

func weigh(e *sim.Event, tellsDisk bool) weight {
	switch e.Kind {
	case sim.EventSend, sim.EventDuplicate, sim.EventDrop:
		if e.Class == node.Gossip {
			return noise
		}
	case sim.EventDeliver:
		if e.Class == node.Gossip {
			return heading
		}
	case sim.EventStore, sim.EventSync:
		if !tellsDisk {
			return noise
		}
		return heading
	case sim.EventTimer:
		return heading
	case sim.EventStart, sim.EventSettle:
		return noise
	case sim.EventLead:
		if e.Step == 0 { // the first leader is no change
			return noise
		}
	case sim.EventViolation:
		return verdict
	}
	return news
}

func (n *narrator) endStep() {
	if n.started == len(n.sc.Replicas) {
		n.page.begin()
	}
	if len(n.lines) > 0 && (n.all || n.changed || slices.ContainsFunc(n.lines, func(l line) bool { return l.weight >= news })) {
		slices.SortStableFunc(n.lines, func(a, b line) int { return cmp.Compare(a.weight/verdict, b.weight/verdict) })
		n.lines[0].concurrent = n.lines[0].concurrent || n.marked
		n.page.write(withoutRepeats(n.lines), n.found != nil && slices.Contains(n.found.steps, n.step))
	}
	if n.found != nil && n.step == n.found.origin {
		n.page.flush(maxSequelLines)
	}
	n.lines = n.lines[:0]
	n.changed = false
	n.marked = false
	n.booting = false
}

// withoutRepeats counts equal lines in a row, such as the answers to a queue of spends.
func withoutRepeats(lines []line) (kept []line) {
	for len(lines) > 0 {
		l, count := lines[0], 1
		for count < len(lines) && lines[count].text == l.text && lines[count].concurrent == l.concurrent {
			count++
		}
		if count > 1 && lines[1].request != l.request {
			l.text += fmt.Sprintf(" (%d separate requests)", count)
		} else if count > 1 {
			l.text += fmt.Sprintf(" (%d times)", count)
		}
		kept = append(kept, l)
		lines = lines[count:]
	}
	return kept
}

// Actor returns the replica at which an event happened, or -1.
func Actor(e *sim.Event) int {
	switch e.Kind {
	case sim.EventDeliver:
		return e.Peer
	case sim.EventPartition, sim.EventHeal, sim.EventCut, sim.EventMend, sim.EventSettle, sim.EventDrop, sim.EventViolation:
		return -1
	}
	return e.Replica
}
