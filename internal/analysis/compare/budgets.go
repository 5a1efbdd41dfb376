package compare

import (
	"context"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/inventory"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Slots is how many equal parts a [History] cuts its time into.
const Slots = 290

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
		b.Busiest = append(b.Busiest, History{r.World().Replicas[replica].Name, recorded.replicas[replica].slots[:ran]})
	}
	return b, nil
}

// recorder sorts the events of a run into slots, so that its memory does
// not grow with the run. An outage marks every slot that it touches.
type recorder struct {
	end, period time.Duration
	periods     int64
	slot        int
	replicas    []replicaRecord
}

type replicaRecord struct {
	slots               []Slot
	balance             int64
	apart, down, paused bool
	cuts                int
}

func newRecorder(sc *scenario.Scenario) *recorder {
	// The margin shows what came of the last requests.
	rec := &recorder{end: max(sc.Duration+sc.Duration/50, time.Second), period: sc.Period, periods: sc.Periods(), replicas: make([]replicaRecord, len(sc.Replicas))}
	for i := range rec.replicas {
		rec.replicas[i].slots = make([]Slot, Slots)
	}
	return rec
}

func (rec *recorder) advance(slot int) {
	for ; rec.slot < slot; rec.slot++ {
		for i := range rec.replicas {
			r := &rec.replicas[i]
			r.slots[rec.slot].Value = r.balance
			if rec.slot+1 < Slots {
				r.markOutages(rec.slot + 1)
			}
		}
	}
}

func (r *replicaRecord) markOutages(slot int) {
	s := &r.slots[slot]
	s.CutOff, s.Down = s.CutOff || r.apart || r.cuts > 0, s.Down || r.down || r.paused
}

func (rec *recorder) observe(e *sim.Event) {
	if number := e.Part.Period; number > 0 && number < rec.periods && e.Time >= rec.period*time.Duration(number) {
		return // the next period has taken over
	}
	rec.advance(int(min(e.Time/(rec.end/Slots), Slots-1)))
	r := &rec.replicas[max(e.Replica, 0)]
	switch e.Kind {
	case sim.EventStart:
		*r = replicaRecord{slots: r.slots}
	case sim.EventBalance:
		r.balance = e.Amount
	case sim.EventAnswer:
		if e.Request.Type == node.Spend && e.Outcome != node.Served && e.Cause != sim.SoldOut {
			r.slots[rec.slot].Failed = true
		}
	case sim.EventHalt:
		r.down = true
	case sim.EventCrash, sim.EventRestart:
		r.down, r.paused = e.Kind == sim.EventCrash, false
	case sim.EventPause, sim.EventResume:
		r.paused = e.Kind == sim.EventPause
	case sim.EventCut:
		r.cuts++
	case sim.EventMend:
		r.cuts--
	case sim.EventPartition, sim.EventHeal:
		for _, group := range e.Groups {
			for _, member := range group {
				rec.replicas[member].apart = 2*len(group) <= len(rec.replicas)
				rec.replicas[member].markOutages(rec.slot)
			}
		}
	}
	r.markOutages(rec.slot)
}
