package html

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/escrowsim/escrowsim/internal/output/story"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Timeline is a run to draw.
type Timeline struct {
	Scenario *scenario.Scenario
	Design   node.Design
	Run      sim.Options
	Result   *sim.Result
	// Violation is the one to open on and explain, if any.
	Violation *sim.Violation
	// Window, if it is not set, is all that fits: around the violation, or from the start.
	Window Window
	// Command repeats the run.
	Command string
}

// heading is all that the page knows but the moments. web/data.js has the same fields.
type heading struct {
	Command    string          `json:"command"`
	Names      []string        `json:"names"`
	Budgets    []amount        `json:"budgets"`
	Floor      amount          `json:"floor"`
	Events     int64           `json:"events"`
	Spends     sim.Spends      `json:"spends"`
	Violations []sim.Violation `json:"violations"`
	Explained  sim.Invariant   `json:"explained"`
	Sentences  []string        `json:"sentences,omitempty"`
	Overview   *survey         `json:"overview"`
	Detail     extent          `json:"detail"`
}

// Write runs the seed again, a few times, and writes its page. Memory does not
// grow with the run. The note says what the detail leaves out, if anything.
func (t *Timeline) Write(ctx context.Context, to io.Writer) (note string, err error) {
	return t.write(ctx, to, pageCapacity)
}

func (t *Timeline) write(ctx context.Context, to io.Writer, c capacity) (note string, err error) {
	h := t.heading()
	if h.Overview, err = t.surveyRun(ctx); err != nil {
		return "", err
	}
	if end := h.Overview.End; t.Window.From > end {
		return "", fmt.Errorf("--window %s begins after the run, which ends at %s; choose an earlier time", &t.Window, end)
	}
	var explanation *story.Explanation
	if t.Violation != nil {
		if explanation, err = story.Explain(ctx, t.Scenario, t.Design, t.Run, t.Violation); err != nil {
			return "", err
		}
		h.Explained, h.Sentences = t.Violation.Invariant, explanation.Sentences
	}
	r, err := t.chooseDetail(ctx, explanation, c)
	if err != nil {
		return "", err
	}
	h.Detail = r.extent
	if r.FirstStep > 0 || r.ended {
		note = fmt.Sprintf("the page has an overview of all %s, and detail from %s to %s; --window chooses another part",
			h.Overview.End.Round(time.Millisecond), r.From.Round(time.Microsecond), r.To.Round(time.Microsecond))
	}
	head := newPack(c)
	head.add(h)
	return note, render(to, "timeline", map[string]any{
		"Result": t.Result, "Seed": strconv.FormatUint(t.Result.Seed, 10), "Expected": t.Scenario.Expect.Violation, "Violation": t.Violation,
		"Heading": head.finish(), "Moments": r.moments.finish(),
	})
}

func (t *Timeline) heading() *heading {
	h := &heading{Command: t.Command, Floor: amount(t.Scenario.Floor), Events: t.Result.Events, Spends: t.Result.Spends, Violations: t.Result.Violations}
	for _, replica := range t.Scenario.Replicas {
		h.Names, h.Budgets = append(h.Names, replica.Name), append(h.Budgets, amount(replica.Budget))
	}
	return h
}

func (t *Timeline) surveyRun(ctx context.Context) (*survey, error) {
	whole, run := newSurvey(newTruth(t.Scenario)), t.Run
	run.Observe = whole.observe
	again, err := sim.Run(ctx, t.Scenario, t.Design, run)
	if err == nil && again.Digest != t.Result.Digest {
		err = errors.New("the seed gave another run the second time, so it cannot be drawn; the design must depend on nothing but its inputs")
	}
	return whole, err
}

// chooseDetail records the window. How many steps fit shows only by trying, so to
// take the violation in, each try starts nearer to it than the last one reached.
func (t *Timeline) chooseDetail(ctx context.Context, explanation *story.Explanation, c capacity) (*recorder, error) {
	for firstStep := int64(0); ; {
		r, err := t.record(ctx, explanation, c, firstStep)
		if err != nil || t.Window.IsSet() || t.Violation == nil || !r.Full || r.LastStep > t.Violation.Step || firstStep >= t.Violation.Step {
			return r, err
		}
		firstStep = max(t.Violation.Step-(r.LastStep-r.FirstStep)*3/4, firstStep+1)
	}
}

func (t *Timeline) record(ctx context.Context, explanation *story.Explanation, c capacity, firstStep int64) (*recorder, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r := &recorder{
		extent: extent{FirstStep: firstStep}, sc: t.Scenario, window: t.Window, stop: stop,
		truth: newTruth(t.Scenario), views: newViews(t.Scenario), moments: newPack(c),
		follow: func(*sim.Event) (led, concurrent bool) { return false, false },
	}
	if !t.Window.IsSet() {
		r.window.To = forever
	}
	if explanation != nil && t.Window.From <= t.Violation.Time && t.Violation.Time <= r.window.To {
		r.follow = explanation.Follow()
	}
	run := t.Run
	run.Observe = r.observe
	if _, err := sim.Run(ctx, t.Scenario, r.views.watch(t.Design), run); err != nil && !r.ended {
		return nil, err
	}
	clear(r.views.viewers) // the nodes ended with the run
	r.close()
	return r, nil
}
