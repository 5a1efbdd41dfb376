package inventory

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Hold is one kind that some demand has.
type Hold struct {
	Shortest time.Duration `json:"min_lasts_ns"`
	Longest  time.Duration `json:"max_lasts_ns"`
	// These are shares, from 0 to 1: of the holds, and of each that is not released.
	Released  float64 `json:"released"`
	LeastKept float64 `json:"min_kept"`
	MostKept  float64 `json:"max_kept"`
}

func (h Hold) String() string {
	holds := "holds that last " + quantity.FormatDurations(h.Shortest, h.Longest)
	released := "of " + holds + ", " + figures.Percent(h.Released) + " are released"
	kept := figures.Percent(h.LeastKept)
	if h.MostKept > h.LeastKept {
		kept += " to " + figures.Percent(h.MostKept)
	}
	switch {
	case h.LeastKept == 1:
		return released
	case h.Released == 0:
		return holds + " keep " + kept + " of their units"
	}
	return released + ", and the others keep " + kept + " of their units"
}

func share(c scenario.Chance) float64 { return float64(c) / float64(scenario.Certain) }

func holdsOf(sc *scenario.Scenario) (holds []Hold) {
	add := func(hold *scenario.Hold) {
		next := Hold{hold.Lasts.Min, hold.Lasts.Max, share(hold.Released), share(hold.Kept().Min), share(hold.Kept().Max)}
		if !slices.Contains(holds, next) {
			holds = append(holds, next)
		}
	}
	for i := range sc.Holds {
		add(&sc.Holds[i])
	}
	for _, stream := range sc.Streams {
		if stream.Hold != nil {
			add(stream.Hold)
		}
	}
	return holds
}
