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
	// Released is a share, from 0 to 1.
	Released float64 `json:"released"`
}

func (h Hold) String() string {
	return "of holds that last " + quantity.FormatDurations(h.Shortest, h.Longest) + ", " + figures.Percent(h.Released) + " are released"
}

func holdsOf(sc *scenario.Scenario) (holds []Hold) {
	add := func(hold *scenario.Hold) {
		if next := (Hold{hold.Lasts.Min, hold.Lasts.Max, float64(hold.Released) / float64(scenario.Certain)}); !slices.Contains(holds, next) {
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
