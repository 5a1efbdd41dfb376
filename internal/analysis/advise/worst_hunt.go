package advise

import (
	"cmp"
	"context"
	"maps"
	"math/bits"
	"slices"
	"sync"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/base/muldiv"
	"github.com/escrowsim/escrowsim/internal/base/parallel"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/sim"
)

// hunt is a search for the worst outage. It tries every place at a few times, and then
// ever fewer places at ever more. It goes by counts of events, so it is the same on every machine.
type hunt struct {
	Subject
	OutageOptions
	clues  *clues
	places []*place
	// cost is the events of a mean run so far.
	cost, spent            int64
	runs, cutShort, failed int
	notes                  []string
}

func (h *hunt) note(format string, args ...any) {
	h.notes = append(h.notes, figures.Grouped.Sprintf(format, args...))
}

func (h *hunt) run(ctx context.Context) error {
	const (
		rounds, fewestPlaces = 6, 3
		fewestTimes          = 2  // for a place in the first round
		mostTimes            = 64 // for a place in any
	)
	h.places = listPlaces(h.Scenario, h.clues.stakes)
	if len(h.Scenario.Replicas) > mostForAllSides {
		h.note("Of more than %d replicas, not every group is tried: only each of the busiest with its nearest.", mostForAllSides)
	}
	field := h.places
	for round := range int64(rounds) {
		runs := (h.Effort - h.spent) / h.cost
		if round == 0 {
			runs = max(runs/2, fewestTimes)
			field = field[:min(int64(len(field)), runs/fewestTimes)]
		} else {
			runs = (runs + rounds - round - 1) / (rounds - round)
			field = worstFirst(h.places)
			field = field[:min(len(field), max(len(field)>>(round+1), fewestPlaces), int(max(min(runs, 1<<30), 0)))]
		}
		var batch []attempt
		for _, p := range field {
			for _, at := range h.nextTimes(p, field, int(min(runs/int64(len(field)), mostTimes))) {
				batch = append(batch, attempt{place: p, at: at})
			}
		}
		// Runs may cost more than was planned, so the effort is looked at in between.
		for some := range slices.Chunk(batch, max(len(batch)/4, 64)) {
			if h.spent >= h.Effort && h.runs > 0 {
				return nil
			}
			if err := h.try(ctx, some); err != nil {
				return err
			}
		}
	}
	return nil
}

// nextTimes gives a place new times: near its worst so far, those that are worst for its rivals, its hints, and ones spread evenly.
func (h *hunt) nextTimes(p *place, rivals []*place, count int) (times []time.Duration) {
	if p.asked == nil {
		p.asked = map[time.Duration]bool{}
		p.hints = h.clues.hints(p.replicas)
	}
	last := h.Scenario.Duration - h.Lasts
	add := func(at time.Duration) {
		at = max(at, 0).Truncate(h.clues.grain())
		if !p.asked[min(at, last)] {
			p.asked[min(at, last)] = true
			times = append(times, min(at, last))
		}
	}
	if len(p.trials) > 0 {
		for _, rival := range rivals[:min(len(rivals), count/4)] {
			add(rival.trials[0].at)
		}
		for _, at := range p.nearWorst() {
			if len(times) < (2*count+2)/3 {
				add(at)
			}
		}
	}
	for forHints := count - (count-len(times))/3; len(times) < forHints && len(p.hints) > 0; p.hints = p.hints[1:] {
		add(p.hints[0])
	}
	// Counting with the bits reversed gives a half, then the quarters, then the eighths.
	for range 4 * count {
		if len(times) < count {
			p.spread++
			add(muldiv.Floor(last, time.Duration(bits.Reverse32(uint32(p.spread))), 1<<32))
		}
	}
	return times
}

// nearWorst returns the times halfway from each trial to the nearest on each side, the worst trial first.
func (p *place) nearWorst() (times []time.Duration) {
	tried := slices.Sorted(maps.Keys(p.asked))
	for _, t := range p.trials {
		i, _ := slices.BinarySearch(tried, t.at)
		times = append(times, (tried[max(i-1, 0)]+t.at)/2, (tried[min(i+1, len(tried)-1)]+t.at)/2)
	}
	return times
}

type attempt struct {
	place         *place
	at            time.Duration
	lost          int64
	whole, failed bool
}

func (h *hunt) try(ctx context.Context, batch []attempt) error {
	var mutex sync.Mutex
	err := parallel.Each(ctx, len(batch), 0, func(ctx context.Context, _, i int) error {
		a := &batch[i]
		sc := *h.Scenario
		sc.Script = slices.Concat(sc.Script, a.place.steps(h.Scenario, a.at, h.Lasts))
		slices.SortStableFunc(sc.Script, byTime)
		r, err := sim.Run(ctx, &sc, h.Design, h.Options)
		if err != nil {
			return err
		}
		a.lost = r.Lost.Units
		a.whole = r.Limit == ""
		a.failed = len(r.Violations) > 0
		mutex.Lock()
		defer mutex.Unlock()
		h.spent += compare.Cost(&sc, r.Design, r.Events)
		if h.Progress != nil {
			h.Progress(h.spent)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, a := range batch {
		h.runs++
		if a.failed {
			h.failed++
		}
		if !a.whole {
			h.cutShort++
			continue
		}
		place, _ := slices.BinarySearchFunc(a.place.trials, a.lost-1, func(t trial, lost int64) int { return cmp.Compare(lost, t.lost) })
		a.place.trials = slices.Insert(a.place.trials, place, trial{a.at, a.lost})
	}
	h.cost = h.spent / int64(h.runs+1)
	return nil
}

// worstFirst leaves out the places with no trial.
func worstFirst(places []*place) []*place {
	places = slices.DeleteFunc(slices.Clone(places), func(p *place) bool { return len(p.trials) == 0 })
	slices.SortStableFunc(places, func(a, b *place) int { return cmp.Compare(b.trials[0].lost, a.trials[0].lost) })
	return places
}
