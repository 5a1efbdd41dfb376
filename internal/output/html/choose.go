package html

import (
	"context"
	"time"

	"github.com/escrowsim/escrowsim/internal/output/story"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
)

// plan says what to record.
type plan struct {
	from, to time.Duration
	// firstStep is 0 if from alone says where to begin. So is lastStep if the page's capacity says where to end.
	firstStep, lastStep int64
	// only is the one replica to follow, or -1.
	only int
	// ops, if it is set, has the only requests to follow.
	ops map[node.Op]bool
}

// around plans for the time between two others, and a little before and after.
func around(from, to time.Duration) plan {
	margin := max((to-from)/8, 250*time.Millisecond)
	return plan{from: max(from-margin, 0), to: to + margin, only: -1}
}

// wait is a refused spend, from its request to its answer.
type wait struct {
	arrival
	refused sim.Event
}

// chooseDetail records the part of the run that the window asks for. refusal is nil unless it names one.
func (t *Timeline) chooseDetail(ctx context.Context, c capacity, refusal *wait) (*recorder, error) {
	switch {
	case refusal != nil:
		return t.recordWait(ctx, c, refusal)
	case t.Window.order != 0:
		return t.recordCourse(ctx, c, t.Window.order)
	case t.Window.hasTimes():
		return t.record(ctx, c, plan{from: t.Window.From, to: t.Window.To, only: -1}, nil)
	case t.Violation != nil:
		return t.recordUpTo(ctx, c, plan{to: forever, only: -1}, t.Violation.Step)
	}
	return t.record(ctx, c, plan{to: forever, only: -1}, nil)
}

// recordWait takes in a little before and after the wait if that fits, and otherwise follows its replica alone.
func (t *Timeline) recordWait(ctx context.Context, c capacity, w *wait) (*recorder, error) {
	p := around(w.time, w.refused.Time)
	if r, err := t.record(ctx, c, p, nil); err != nil || r.takesIn(w.refused.Step) {
		return r, err
	}
	p.firstStep, p.only = w.step, w.refused.Replica
	return t.recordUpTo(ctx, c, p, w.refused.Step)
}

// recordUpTo begins as early as it can and still take in a step. How many steps fit shows
// only by trying, so each try starts nearer to it than the last one reached.
func (t *Timeline) recordUpTo(ctx context.Context, c capacity, p plan, step int64) (*recorder, error) {
	for {
		r, err := t.record(ctx, c, p, nil)
		if err != nil || r.takesIn(step) || p.firstStep >= step {
			return r, err
		}
		p.firstStep = max(step-(r.LastStep-r.FirstStep)*3/4, p.firstStep+1)
	}
}

func (r *recorder) takesIn(step int64) bool { return !r.Full || r.LastStep > step }

// explain finds the causes of the violations within a detail, and records it again with each event's part in them.
func (t *Timeline) explain(ctx context.Context, c capacity, r *recorder) (*recorder, []explanation, error) {
	var within []*sim.Violation
	for i, v := range t.Result.Violations {
		if r.FirstStep <= v.Step && v.Step <= r.LastStep {
			within = append(within, &t.Result.Violations[i])
		}
	}
	explanations := []explanation{}
	if len(within) == 0 {
		return r, explanations, nil
	}
	found, err := story.Explain(ctx, t.Scenario, t.Design, t.Run, within...)
	if err != nil {
		return nil, nil, err
	}
	for i, sentences := range found.Sentences {
		explanations = append(explanations, explanation{within[i].Invariant, sentences})
	}
	// The marks add a few bytes to each moment, and must not push the last ones off the page.
	c.packed += c.packed / 8
	c.plain += c.plain / 8
	p := r.plan
	p.lastStep = r.LastStep
	r, err = t.record(ctx, c, p, found.Follow())
	return r, explanations, err
}

// record runs the seed until the detail ends. follow may be nil.
func (t *Timeline) record(ctx context.Context, c capacity, p plan, follow func(*sim.Event) story.Role) (*recorder, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r := &recorder{plan: p, sc: t.Scenario, stop: stop, truth: newTruth(t.Scenario), views: newViews(t.Scenario), moments: newPack(c), follow: follow}
	run := t.Run
	run.Observe = r.observe
	if _, err := sim.Run(ctx, t.Scenario, r.views.watch(t.Design), run); err != nil && !r.ended {
		return nil, err
	}
	clear(r.views.viewers) // the nodes ended with the run
	r.close()
	return r, nil
}
