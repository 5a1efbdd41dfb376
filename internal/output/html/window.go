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
)

// Window is the part of a run to show in detail. It is a flag's value.
type Window struct {
	From, To time.Duration // both included
	text     string
	// In place of times, it may name the op of a refused spend, or an invariant that broke.
	refusal   node.Op
	violation sim.Invariant
}

const forever = time.Duration(1<<63 - 1)

// IsSet reports whether the window was chosen.
func (w *Window) IsSet() bool { return w.text != "" }

func (w *Window) hasTimes() bool { return w.IsSet() && w.refusal == 0 && w.violation == "" }

func (w *Window) String() string { return w.text }

// Type names the value in a command's help.
func (w *Window) Type() string { return "from..to" }

// Set reads FROM..TO, either of which may be left out. FROM alone has no end.
// It also reads refusal:OP and violation:INVARIANT.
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
	case "violation":
		if !slices.Contains(sim.Invariants(), sim.Invariant(name)) {
			return fmt.Errorf("after violation: give one of %s", wording.Join(sim.Invariants(), ", "))
		}
		*w = Window{text: text, violation: sim.Invariant(name)}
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

// IntoPeriod makes the times count from the start of the period in which they begin, and
// returns its number. It returns 0 for a window with no times.
func (w *Window) IntoPeriod(length time.Duration) (number int64) {
	if !w.hasTimes() {
		return 0
	}
	start := w.From / length * length
	w.From -= start
	if w.To != forever {
		w.To -= start
	}
	return int64(start/length) + 1
}
