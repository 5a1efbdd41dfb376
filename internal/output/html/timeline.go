package html

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/escrowsim/escrowsim/internal/output/story"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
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
	// Violation is the one to open on, if any.
	Violation *sim.Violation
	// Window, if it is not set, is all that fits: around the violation, or from the start.
	Window Window
	// Command repeats the run.
	Command string
	// Whole is nil unless the run is one counter or period of several.
	Whole *Whole
}

// heading is all that the page knows but the moments. web/data.js has the same fields.
type heading struct {
	Command    string          `json:"command"`
	Names      []string        `json:"names"`
	Budgets    []amount        `json:"budgets"`
	Initial    amount          `json:"initial"`
	Floor      amount          `json:"floor"`
	Events     int64           `json:"events"`
	Spends     sim.Spends      `json:"spends"`
	Violations []sim.Violation `json:"violations"`
	// Ordered counts the spends that clients made. Lost and ChargedTwice are in units, as in [sim.Sales].
	ChargedTwice amount `json:"chargedTwice"`
	Ordered      int64  `json:"ordered"`
	Lost         int64  `json:"lost"`
	// These are set for one part of a scenario.
	Counter string `json:"counter"`
	Period  *span  `json:"period"`
	Ways    []way  `json:"ways"`
	// The page opens on the refusal of the request Refusal, on the request Order, or else on the violation of Foremost.
	Refusal  node.Op       `json:"refusal"`
	Order    node.Op       `json:"order"`
	Foremost sim.Invariant `json:"foremost"`
	// Explanations covers the violations within the detail.
	Explanations []explanation `json:"explanations"`
	Overview     *survey       `json:"overview"`
	Detail       extent        `json:"detail"`
}

type explanation struct {
	Invariant sim.Invariant `json:"invariant"`
	Sentences []string      `json:"sentences"`
}

// Write runs the seed again, a few times, and writes its page. Memory does not
// grow with the run. The note says what the detail leaves out, if anything.
func (t *Timeline) Write(ctx context.Context, to io.Writer) (note string, err error) {
	return t.write(ctx, to, pageCapacity)
}

func (t *Timeline) write(ctx context.Context, to io.Writer, c capacity) (note string, err error) {
	if err := t.followWindow(); err != nil {
		return "", err
	}
	h := t.heading()
	var refusal *wait
	h.Overview, refusal, err = t.surveyRun(ctx)
	if err != nil {
		return "", err
	}
	r, err := t.chooseDetail(ctx, c, refusal)
	if err == nil {
		r, h.Explanations, err = t.explain(ctx, c, r)
	}
	if err != nil {
		return "", err
	}
	h.Detail = r.extent
	if r.FirstStep > 0 || r.ended {
		within := ""
		if h.Period != nil {
			within = fmt.Sprintf(" of period %d (%s)", t.Scenario.Part.Period, placePeriod(t.Scenario, t.Scenario.Part.Period))
		}
		note = fmt.Sprintf("the page has an overview of all %s, and detail from %s to %s%s; --window chooses another part",
			h.Overview.End.Round(time.Millisecond), r.From.Round(time.Microsecond), r.To.Round(time.Microsecond), within)
	}
	head := newPack(c)
	head.add(h)
	page := t.banner()
	page.Heading = head.finish()
	page.Moments = r.moments.finish()
	return note, render(to, "timeline", page)
}

func (t *Timeline) heading() *heading {
	sc, r := t.Scenario, t.Result
	h := &heading{
		Command: t.Command, Initial: amount(sc.Initial), Floor: amount(sc.Floor), Events: r.Events, Spends: r.Spends, Violations: r.Violations,
		Ordered: r.Ordered.Count, Lost: r.Lost.Units, ChargedTwice: amount(r.ChargedTwice),
		Counter: sc.Part.Counter, Period: t.period(), Refusal: t.Window.refusal, Order: t.Window.order,
	}
	if t.Whole != nil {
		h.Ways = t.Whole.ways(sc.Part)
	}
	if t.Violation != nil {
		h.Foremost = t.Violation.Invariant
	}
	for _, replica := range t.Scenario.Replicas {
		h.Names = append(h.Names, replica.Name)
		h.Budgets = append(h.Budgets, amount(replica.Budget))
	}
	return h
}

// surveyRun also finds the refusal that the window names, if it names one.
func (t *Timeline) surveyRun(ctx context.Context) (whole *survey, refusal *wait, err error) {
	whole = newSurvey(newTruth(t.Scenario))
	run := t.Run
	run.Observe = func(e *sim.Event) {
		if e.Cause != "" && e.Request.Op == t.Window.refusal {
			refusal = &wait{whole.truth.waiting[e.Request.Op], *e}
		}
		whole.observe(e)
	}
	switch again, err := sim.Run(ctx, t.Scenario, t.Design, run); {
	case err != nil:
		return nil, nil, err
	case again.Digest != t.Result.Digest:
		return nil, nil, errors.New("the seed gave another run the second time, so it cannot be drawn; the design must depend on nothing but its inputs")
	case t.Window.From > whole.End && t.period() != nil:
		period := t.period()
		return nil, nil, fmt.Errorf("--window %s does not begin in period %d, which lasts from %s to %s of the run; give times within that, or counted from its start",
			&t.Window, t.Scenario.Part.Period, quantity.FormatDuration(period.Start), quantity.FormatDuration(period.Start+min(period.Length, whole.End.Round(time.Millisecond))))
	case t.Window.From > whole.End:
		return nil, nil, fmt.Errorf("--window %s begins after the run, which ends at %s; choose an earlier time", &t.Window, whole.End)
	case t.Window.refusal != 0 && refusal == nil:
		return nil, nil, fmt.Errorf("--window %s names no spend that this run refused; take the op from a page or a trace of the same run", &t.Window)
	}
	return whole, refusal, nil
}

// followWindow makes the violation that the window names the one to open on.
func (t *Timeline) followWindow() error {
	if t.Window.Violation == "" {
		return nil
	}
	t.Violation = story.Choose(t.Result, t.Window.Violation)
	if t.Violation == nil {
		return fmt.Errorf("--window %s names no invariant that this run broke; leave it out", &t.Window)
	}
	return nil
}
