package compare

import (
	"cmp"
	"slices"

	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Loss is the units that one counter or one period lost, over the seeds in which it differed
// from the ideal counter; a period's only over those in which it sold less.
type Loss struct {
	scenario.Part
	Lost int64 `json:"lost"`
	// Seed is the one in which it lost most, and Replica where most of its units failed then.
	Replica  string `json:"replica"`
	Seed     uint64 `json:"seed"`
	SeedText uint64 `json:"seed_text,string"`

	inSeed int64
}

// partLosses sums the losses of a row's parts.
type partLosses map[scenario.Part]*Loss

func (l partLosses) add(r *sim.Result) {
	note := func(part scenario.Part, lost int64, replica string) {
		if l[part] == nil {
			l[part] = &Loss{Part: part}
		}
		sum := l[part]
		sum.Lost += lost
		if lost > sum.inSeed {
			*sum = Loss{part, sum.Lost, replica, r.Seed, r.Seed, lost}
		}
	}
	for _, loss := range r.Losses {
		note(scenario.Part{Counter: loss.Counter}, loss.Lost, loss.Replica)
	}
	for _, loss := range r.WorstPeriods {
		note(scenario.Part{Period: loss.Period}, loss.Lost, loss.Replica)
	}
}

// greatest returns the periods that lost most, or else the counters.
func (l partLosses) greatest(periods bool) []Loss {
	const mostKept = 10
	losses := []Loss{}
	for part, loss := range l {
		if loss.Lost > 0 && part.Period > 0 == periods {
			losses = append(losses, *loss)
		}
	}
	slices.SortFunc(losses, func(a, b Loss) int {
		return cmp.Or(cmp.Compare(b.Lost, a.Lost), cmp.Compare(a.Counter, b.Counter), cmp.Compare(a.Period, b.Period))
	})
	return slices.Clone(losses[:min(len(losses), mostKept)])
}
