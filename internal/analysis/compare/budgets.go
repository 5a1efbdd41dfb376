package compare

import (
	"context"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/inventory"
	"github.com/escrowsim/escrowsim/internal/mirror"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Slots is how many equal parts a [History] cuts its time into.
const Slots = 335

// Budgets is what replicas held from time 0 to End.
type Budgets struct {
	End time.Duration
	// CutShort says that a limit ended the run. Each History then stops where it did.
	CutShort bool
	// Counter is the one with the most spends, if there are several.
	Counter string
	// Replicas counts them all. Busiest has the leader, if any, and those with the most demand, in the scenario's order.
	Replicas int
	Busiest  []History
}

// History is one replica's part of [Budgets].
type History struct {
	Name  string
	Slots []Slot
}

// Slot is the balance at the end of a stretch of time, and what happened in it.
type Slot struct {
	Value                int64
	CutOff, Down, Failed bool
}

// Budgets runs a row's first seed again, and keeps at most so many replicas.
func (r *Report) Budgets(ctx context.Context, row, most int) (*Budgets, error) {
	c := r.Rows[row].candidate
	sc, err := sim.PartOf(ctx, c.Enter(r.World()), r.FirstSeed, scenario.Part{Counter: inventory.Busiest(r.World())})
	if err != nil {
		return nil, err
	}
	recorded := newRecorder(sc)
	result, err := sim.Run(ctx, sc, c.run,
		sim.Options{Seed: r.FirstSeed, MaxEvents: r.options.Sweep.MaxEvents, Observe: recorded.observe})
	if err != nil {
		return nil, err
	}
	b := &Budgets{End: recorded.end, CutShort: result.Limit != "", Counter: sc.Part.Counter, Replicas: len(r.World().Replicas)}
	ran := Slots
	if b.CutShort {
		ran = recorded.slot + 1
	}
	recorded.advance(ran)
	shown := r.bench.busiestFirst()
	if len(c.keepers) > 0 {
		shown = slices.Insert(slices.DeleteFunc(shown, func(replica int) bool { return replica == c.keepers[0] }), 0, c.keepers[0])
	}
	for _, replica := range slices.Sorted(slices.Values(shown[:min(b.Replicas, most)])) {
		b.Busiest = append(b.Busiest, History{r.World().Replicas[replica].Name, recorded.slots[replica][:ran]})
	}
	return b, nil
}

// recorder sorts the events of a run into slots, so that its memory does
// not grow with the run. An outage marks every slot that it touches.
type recorder struct {
	sc      *scenario.Scenario
	end     time.Duration
	periods int64
	slot    int
	slots   [][]Slot // by replica

	// These are of the current period.
	period    int64
	periodEnd time.Duration
	mirror    *mirror.Mirror
	apart     []bool // by replica: its group is no majority
}

func newRecorder(sc *scenario.Scenario) *recorder {
	// The margin shows what came of the last requests.
	rec := &recorder{sc: sc, end: max(sc.Duration+sc.Duration/50, time.Second), periods: sc.Periods()}
	for range sc.Replicas {
		rec.slots = append(rec.slots, make([]Slot, Slots))
	}
	rec.beginPeriod()
	return rec
}

func (rec *recorder) beginPeriod() {
	rec.mirror = mirror.New(rec.sc)
	rec.apart = make([]bool, len(rec.slots))
}

func (rec *recorder) advance(slot int) {
	for ; rec.slot < slot; rec.slot++ {
		for replica, slots := range rec.slots {
			slots[rec.slot].Value = rec.mirror.Replicas[replica].Balance
			if rec.slot+1 < Slots {
				rec.markOutages(replica, rec.slot+1)
			}
		}
	}
}

func (rec *recorder) markOutages(replica, slot int) {
	s, r := &rec.slots[replica][slot], &rec.mirror.Replicas[replica]
	isCut := slices.ContainsFunc(rec.mirror.Cuts, func(cut [2]int) bool { return cut[0] == replica })
	s.CutOff = s.CutOff || rec.apart[replica] || isCut
	s.Down = s.Down || r.Down() || r.Paused
}

func (rec *recorder) observe(e *sim.Event) {
	if e.Part.Period != rec.period {
		rec.period = e.Part.Period
		_, rec.periodEnd = rec.sc.PeriodSpan(rec.period)
	}
	if number := e.Part.Period; number > 0 && number < rec.periods && e.Time >= rec.periodEnd {
		return // the next period has taken over
	}
	rec.advance(int(min(e.Time/(rec.end/Slots), Slots-1)))
	if e.Kind == sim.EventStart && e.Replica == 0 {
		rec.beginPeriod()
	}
	rec.mirror.Observe(e)
	switch e.Kind {
	case sim.EventAnswer:
		if e.Request.Type == node.Spend && e.Outcome != node.Served && e.Cause != sim.SoldOut {
			rec.slots[e.Replica][rec.slot].Failed = true
		}
	case sim.EventPartition, sim.EventHeal:
		for _, group := range e.Groups {
			for _, member := range group {
				rec.apart[member] = 2*len(group) <= len(rec.slots)
				rec.markOutages(member, rec.slot)
			}
		}
	}
	rec.markOutages(e.Replica, rec.slot)
}
