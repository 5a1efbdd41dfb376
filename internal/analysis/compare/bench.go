package compare

import (
	"cmp"
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/escrowsim/escrowsim/internal/analysis/inventory"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Bench gives the rows of a report to a search, which chooses them as it goes.
type Bench struct {
	// World is the scenario that all rows meet, and LeftOut says what it lacks of the original.
	World   *scenario.Scenario
	LeftOut []string
	// Demand is the units that each replica is asked for in a mean run.
	Demand []int64

	own    contender
	report Report
}

// NewBench takes what [Run] does.
func NewBench(sc *scenario.Scenario, own node.Design) *Bench {
	b := &Bench{own: ownContender(sc, own)}
	b.World, b.LeftOut = level(sc)
	for _, units := range inventory.Of(b.World).Units {
		b.Demand = append(b.Demand, units.Requested)
	}
	b.report = Report{world: b.World, demand: b.Demand}
	return b
}

// Heat is some entrants under the same seeds.
type Heat struct {
	Entrants []Entrant
	// World is the bench's, or another with the same replicas and links.
	World *scenario.Scenario
	// Sweep gives the seeds and the limits. Each is called after every run, in no fixed order.
	Sweep sim.SweepOptions
	// Expect, if set, has the rows checked against it and against the script.
	Expect *scenario.Expect
}

// Run returns a row for each entrant. It keeps all jobs busy, even if each has only one seed.
func (h Heat) Run(ctx context.Context) ([]Row, error) {
	if h.Expect == nil {
		h.World = withoutExpectations(h.World)
	}
	lanes := make([]lane, len(h.Entrants))
	jobs, runs := int64(cmp.Or(h.Sweep.Jobs, runtime.GOMAXPROCS(0))), int64(len(lanes))*h.Sweep.Seeds
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(int(jobs))
	var mutex sync.Mutex
	for i, e := range h.Entrants {
		l, world := &lanes[i], e.Enter(h.World)
		l.sums.byCounter, l.early = map[string]int64{}, map[int64]lap{}
		for index := range h.Sweep.Seeds {
			group.Go(func() (err error) {
				var done lap
				// The offset spares the second run with which a sweep checks its first seed.
				done.sweep, err = sim.Sweep(running, sim.Always(world), e.c.run, sim.SweepOptions{
					First: h.Sweep.First + uint64(index), Seeds: 1, Offset: 1, Jobs: int((jobs + runs - 1) / runs),
					MaxEvents: h.Sweep.MaxEvents, CountBytes: h.Sweep.CountBytes, Each: func(r *sim.Result) { done.result = r },
				})
				if err != nil {
					return e.c.rejected(h.World, err)
				}
				mutex.Lock()
				defer mutex.Unlock()
				if l.add(index, done); h.Sweep.Each != nil {
					h.Sweep.Each(done.result)
				}
				return nil
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	rows := make([]Row, len(lanes))
	for i, e := range h.Entrants {
		if rows[i] = lanes[i].sums.row(e.c, &lanes[i].sweep, h.World); h.Expect != nil {
			rows[i].check(*h.Expect, lanes[i].sums.firstUnmet)
		}
	}
	return rows, nil
}

// lane sums one entrant's runs in order of seed.
type lane struct {
	sums  sums
	sweep sim.SweepResult
	early map[int64]lap // done, but waiting for an earlier seed
}

type lap struct {
	sweep  *sim.SweepResult
	result *sim.Result
}

func (l *lane) add(index int64, done lap) {
	l.early[index] = done
	for next, found := l.early[l.sweep.Seeds]; found; next, found = l.early[l.sweep.Seeds] {
		delete(l.early, l.sweep.Seeds)
		l.sums.add(next.result)
		l.sweep.Append(next.sweep)
	}
}

// LostBeyond returns how much more a row lost than another under the same seeds. It compares
// them seed by seed, which cancels the luck that they share.
func (row *Row) LostBeyond(other *Row) Share {
	var gap ratio
	for i, seed := range other.bySeed {
		gap.add(row.bySeed[i].lost-seed.lost, seed.ordered)
	}
	return gap.signedShare()
}
