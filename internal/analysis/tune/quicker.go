package tune

import (
	"fmt"
	"math"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
)

// limitFor is a limit on the p99 wait, in milliseconds, that leaves a row room for luck.
func limitFor(row *compare.Row) float64 { return max(math.Ceil(1.5*row.Answer.P99), 1) }

// runnerUp returns the best of the pick's quick rivals, or nil. Their rows are of different
// heats, so it is only a nominee for the check.
func (s *search) runnerUp() *candidate {
	field := without(s.tried, func(c *candidate) bool { return c.row == nil || !c.row.IsQuickRival(s.pick.row) })
	if len(field) == 0 {
		return nil
	}
	quickest := least(field, func(c *candidate) float64 { return compare.Wait(c.row.Answer) })
	return least(without(field, func(c *candidate) bool { return quickest.row.IsQuickRival(c.row) }), lost)
}

// Tradeoff says in words what Quicker offers, or nothing if there is none.
func (r *Result) Tradeoff() string {
	if r.Quicker == nil {
		return ""
	}
	return fmt.Sprintf("If the wait matters more: %s lost %s with a p99 of %s ms, and the pick %s with %s ms. --max-p99 %s picks among those that are as quick.",
		r.Quicker.Label, lostBy(r.Quicker), figures.Brief(r.Quicker.Answer.P99), lostBy(&r.Best), figures.Brief(r.Best.Answer.P99),
		quantity.FormatDuration(time.Duration(limitFor(r.Quicker))*time.Millisecond))
}
