package quantity

import "github.com/escrowsim/escrowsim/internal/text/wording"

// Error is what the parsers return for text that they cannot read.
type Error struct{ Cause, Remedy string }

func (e *Error) Error() string { return e.Cause + "; " + e.Remedy }

func refuse(text, fault, remedy string) error {
	return &Error{wording.Quote(text) + " " + fault, remedy}
}
