package causal

import "strconv"

// Causality is how one clock stands to another.
type Causality int

// The results of [VectorClock.Compare], said of its receiver.
const (
	Equal      Causality = iota // Both have seen the same events.
	Before                      // The other has seen all that it has, and more.
	After                       // It has seen all that the other has, and more.
	Concurrent                  // Each has seen something that the other has not.
)

// String returns the name of the constant in lower case.
func (c Causality) String() string {
	if Equal <= c && c <= Concurrent {
		return [...]string{"equal", "before", "after", "concurrent"}[c]
	}
	return "Causality(" + strconv.Itoa(int(c)) + ")"
}
