package sim

import (
	"cmp"
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/fault"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func (f *faults) scheduleScript() {
	if script := f.run.sc.Script; f.nextStep < len(script) {
		*f.run.queue.AddFirst(script[f.nextStep].At) = task{kind: stepDue}
	}
}

func (f *faults) followScript() {
	step := &f.run.sc.Script[f.nextStep]
	f.nextStep++
	f.scheduleScript()
	applied := f.apply(step, fault.ByScript)
	if !applied {
		f.noteIdle(step)
	}
}

func (f *faults) applyRequest(h *host, step *scenario.Step) (applied bool) {
	amount := step.Amount
	if amount == scenario.All {
		amount = min(h.balance(), scenario.MaxTotal)
		if amount <= 0 {
			return false
		}
	}
	r := f.clients.newRequest(h, requestType(step.Action == scenario.Deposit), amount)
	r.step = step
	if step.Action == scenario.Grant {
		r.Type = node.Grant
		r.To = step.To
	}
	f.cluster.submit(h, r)
	return true
}

// idleStep is a step that found nothing to apply to.
type idleStep struct {
	*scenario.Step
	reason string
}

// noteIdle says why by what the step needs.
func (f *faults) noteIdle(step *scenario.Step) {
	var reason string
	switch action := step.Action; {
	case action == scenario.Drop || action == scenario.Duplicate || action == scenario.Delay:
		reason = "no such message was sent on that link afterwards"
	case f.fleet.hosts[step.Replica].page.Lost():
		reason = "the replica was lost for good"
	case action == scenario.Spend:
		reason = "the replica held nothing"
	case action == scenario.Retry:
		reason = "the replica was down, or no crash had left a request unanswered"
	case action == scenario.Crash && step.When != scenario.Now:
		reason = "the replica never came to that moment"
	case action == scenario.Crash || action == scenario.Pause:
		reason = "the replica was down"
	case action == scenario.Resume:
		reason = "the replica was not paused"
	case action == scenario.Corrupt:
		reason = "there was no file on the disk yet"
	default:
		reason = "no neighbour knew of a change since the backup"
	}
	f.idle = append(f.idle, idleStep{step, reason})
}

// unapplied returns the idle steps, in the order of the script.
func (f *faults) unapplied() []UnappliedStep {
	steps := []UnappliedStep{}
	if len(f.idle) == 0 {
		return steps
	}
	script := f.run.sc.Script
	indexes := make(map[*scenario.Step]int, len(script))
	for i := range script {
		indexes[&script[i]] = i
	}
	for _, step := range f.idle {
		steps = append(steps, UnappliedStep{Index: indexes[step.Step], Line: step.Source.Line, Reason: step.reason})
	}
	slices.SortFunc(steps, func(a, b UnappliedStep) int { return cmp.Compare(a.Index, b.Index) })
	return steps
}
