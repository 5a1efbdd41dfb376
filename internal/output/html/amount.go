package html

import (
	"strconv"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// amount is a number of units. In JSON it is a string if a double would round it,
// as it may when a design fabricates budget.
type amount int64

func (a amount) MarshalJSON() ([]byte, error) {
	digits := strconv.FormatInt(int64(a), 10)
	if a > scenario.MaxTotal || a < -scenario.MaxTotal {
		digits = `"` + digits + `"`
	}
	return []byte(digits), nil
}
