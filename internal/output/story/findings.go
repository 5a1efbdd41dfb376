package story

import (
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/model/causal"
	"github.com/escrowsim/escrowsim/sim"
)

// findings is what must be known about a violation before its story can be told.
type findings struct {
	violation *sim.Violation
	// origin is the step at which faults were found. For the floor, that is when
	// the budget was fabricated, which may be long before it was spent.
	origin int64
	faults []fault
	// fromStart says that they were there before any request or message.
	fromStart bool
	sum       string
	causes    []cause
	// messages are told even if they are gossip, and steps however long the story is.
	messages map[int64]bool
	steps    []int64
	// past covers the violating event and all writes of the replicas whose books
	// are wrong. The invariants are sums over processes that need not have heard
	// of each other, so the past of the event alone would miss half of a race.
	past       causal.VectorClock
	concurrent []moment
	// By replica: whether it has an event in the past, and whether it ever crashes.
	involved, crashes []bool
}

func (f *findings) named() []fault { return f.faults[:min(len(f.faults), maxFaults)] }

// explanation puts the violation into plain words.
func (f *findings) explanation() []string {
	sentences := []string{f.sum}
	if f.sum == "" || f.origin < 0 {
		sentences[0] = fmt.Sprintf("%s broke: %s.", f.violation.Invariant, f.violation.Detail)
	}
	for _, c := range f.causes {
		if c.sentence != "" && !slices.Contains(sentences, c.sentence) {
			sentences = append(sentences, c.sentence)
		}
	}
	if len(f.faults) > 0 && f.origin != f.violation.Step {
		sentences = append(sentences, fmt.Sprintf("The first excess arose at step %d:", f.origin))
	}
	if len(f.faults) > maxFaults {
		sentences = append(sentences, fmt.Sprintf("%d entries are wrong, among them:", len(f.faults)))
	}
	for _, fault := range f.named() {
		sentences = append(sentences, fault.sentence)
	}
	return sentences
}

func (f *findings) isConcurrent(at stamp) bool { return slices.Contains(f.concurrent, at.moment) }

// isCarrier reports an event of a message that moved budget, or told of what a crash then lost.
func (f *findings) isCarrier(e *sim.Event) bool {
	return (e.Kind == sim.EventSend || e.Kind == sim.EventDuplicate || e.Kind == sim.EventDeliver) && f.messages[e.Msg]
}

func (f *findings) isTarget(e *sim.Event) bool {
	return e.Kind == sim.EventViolation && e.Violation.Invariant == f.violation.Invariant
}

// ledTo reports whether an event belongs to the violation's story.
func (f *findings) ledTo(e *sim.Event, at stamp) bool {
	switch e.Kind {
	case sim.EventCrash, sim.EventBackup, sim.EventDamage:
		return f.involved[e.Replica] // nothing learns of these, but they decide what a restart knows
	case sim.EventCut, sim.EventMend:
		return f.involved[e.Replica] && f.involved[e.Peer]
	}
	return at.process == "" || at.count <= f.past.Get(at.process)
}
