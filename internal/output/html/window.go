package html

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
)

// Window is the part of a run to show in detail. It is a flag's value.
type Window struct {
	From, To time.Duration // both included
	text     string
}

const forever = time.Duration(1<<63 - 1)

// IsSet reports whether the window was chosen.
func (w *Window) IsSet() bool { return w.text != "" }

func (w *Window) String() string { return w.text }

// Type names the value in a command's help.
func (w *Window) Type() string { return "from..to" }

// Set reads FROM..TO, either of which may be left out. FROM alone has no end.
func (w *Window) Set(text string) error {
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
	if text = strings.TrimSpace(text); text != "" {
		*into, err = quantity.ParseDuration(text)
	}
	return err
}
