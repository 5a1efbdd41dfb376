package scenario

import (
	"fmt"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// Error is one mistake in a scenario or in a file that it names. [Load], [Parse]
// and [Scenario.Validate] return an error that wraps one for each mistake, so
// that errors.As finds the first.
type Error struct {
	Position      Position
	Cause, Remedy string
	// sourceLine is the line of the scenario file at Position.
	sourceLine string
}

// Error returns "file:line:column: cause; remedy", less what is not known.
func (e *Error) Error() string {
	text := e.Cause
	if e.Remedy != "" {
		text += "; " + e.Remedy
	}
	if place := e.Position.String(); place != "" {
		text = place + ": " + text
	}
	return wording.Printable(text)
}

// String returns "file:line:column", less what is not known.
func (p Position) String() string {
	text := p.File
	if p.Line > 0 {
		text += fmt.Sprintf(":%d", p.Line)
		if p.Column > 0 {
			text += fmt.Sprintf(":%d", p.Column)
		}
	}
	return strings.TrimPrefix(text, ":")
}

// errorList is the first maxErrors mistakes, and a count of all.
type errorList struct {
	first []*Error
	count int
}

func (l *errorList) add(e *Error) {
	l.count++
	if len(l.first) < maxErrors {
		l.first = append(l.first, e)
	}
}

// overflowed reports that a further mistake would not change the message.
func (l *errorList) overflowed() bool { return l.count > maxErrors }

// Error gives each mistake a line, followed by the line of the scenario at fault.
func (l *errorList) Error() string {
	var lines []string
	for _, e := range l.first {
		lines = append(lines, e.Error())
		if e.sourceLine != "" {
			lines = append(lines, fmt.Sprintf("%5d | %s", e.Position.Line, e.sourceLine))
		}
	}
	if l.overflowed() {
		lines = append(lines, fmt.Sprintf("more mistakes follow these %d", len(l.first)))
	}
	return strings.Join(lines, "\n")
}

func (l *errorList) Unwrap() []error {
	all := make([]error, len(l.first))
	for i, e := range l.first {
		all[i] = e
	}
	return all
}
