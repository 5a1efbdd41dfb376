package html

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Window is the part of a run to show in detail. It is a flag's value.
type Window struct {
	From, To time.Duration // both included
	text     string
	// In place of times, it may name an invariant that broke, the op of a refused spend, or that of any request in an order.
	Violation      sim.Invariant
	refusal, order node.Op
}

const forever = time.Duration(1<<63 - 1)

// IsSet reports whether the window was chosen.
func (w *Window) IsSet() bool { return w.text != "" }

func (w *Window) hasTimes() bool {
	return w.IsSet() && w.refusal == 0 && w.order == 0 && w.Violation == ""
}

func (w *Window) String() string { return w.text }

// Type names the value in a command's help.
func (w *Window) Type() string { return "from..to" }

// Set reads FROM..TO, either of which may be left out. FROM alone has no end.
// It also reads refusal:OP, order:OP and violation:INVARIANT.
func (w *Window) Set(text string) error {
	kind, name, _ := strings.Cut(strings.ToLower(text), ":")
	name = strings.TrimSpace(name)
	switch strings.TrimSpace(kind) {
	case "refusal":
		op, err := strconv.ParseInt(name, 10, 64)
		if err != nil || op <= 0 {
			return errors.New("give the op of a refused spend, from a page or a trace, as in refusal:120")
		}
		*w = Window{text: text, refusal: node.Op(op)}
		return nil
	case "order":
		op, err := strconv.ParseInt(name, 10, 64)
		if err != nil || op <= 0 {
			return errors.New("give the op of a request, from a page or a trace, as in order:120")
		}
		*w = Window{text: text, order: node.Op(op)}
		return nil
	case "violation":
		if !slices.Contains(sim.Invariants(), sim.Invariant(name)) {
			return fmt.Errorf("after violation: give one of %s", wording.Join(sim.Invariants(), ", "))
		}
		*w = Window{text: text, Violation: sim.Invariant(name)}
		return nil
	}
	from, to, _ := strings.Cut(text, "..")
	parsed := Window{To: forever, text: text}
	switch err := cmp.Or(parseTime(from, &parsed.From), parseTime(to, &parsed.To)); {
	case err != nil:
		return err
	case strings.TrimSpace(from+to) == "" || parsed.From < 0:
		return errors.New("give times from the start of the run, as in 12s..14.5s, or 90s.. for all that fits from then on")
	case parsed.To < parsed.From:
		return errors.New("the window ends before it begins; give the earlier time first")
	}
	*w = parsed
	return nil
}

// parseTime leaves into as it is if text is blank.
func parseTime(text string, into *time.Duration) (err error) {
	text = strings.TrimSpace(text)
	if text != "" {
		*into, err = quantity.ParseDuration(text)
	}
	return err
}

// IntoPeriod makes the times count from the start of a period. In a scenario with all its periods
// they are the run's, and it returns the number of the period in which they begin. Otherwise it returns 0.
//
// In a scenario that is one period, times that would lie within it count from its start already.
// Later ones are the run's, unless they would then come before it. web/links.js has the same rule.
func (w *Window) IntoPeriod(sc *scenario.Scenario) (number int64) {
	switch {
	case !w.hasTimes():
	case sc.Periods() > 0:
		number = min(sc.PeriodAt(w.From), sc.Periods())
		start, _ := sc.PeriodSpan(number)
		w.moveBack(start)
	case sc.Part.Period > 0:
		start, end := sc.PeriodSpan(sc.Part.Period)
		if w.From >= max(start, end-start) {
			w.moveBack(start)
		}
	}
	return number
}

func (w *Window) moveBack(by time.Duration) {
	w.From -= by
	if w.To != forever {
		w.To -= by
	}
}
