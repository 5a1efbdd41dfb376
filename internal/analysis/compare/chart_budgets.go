package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/output/chart"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
)

// maxStrips keeps a large cluster's chart on one screen.
const maxStrips = 8

// BudgetChart draws what each replica of a row held during the first seed.
func (r *Report) BudgetChart(ctx context.Context, row int) (Chart, error) {
	c := r.Rows[row].contender
	history := newHistory(len(r.world.Replicas), r.world.Duration)
	result, err := sim.Run(ctx, c.enter(r.world), c.run,
		sim.Options{Seed: r.FirstSeed, MaxEvents: r.options.Sweep.MaxEvents, Observe: history.observe})
	if err != nil {
		return Chart{}, err
	}
	history.advance(chart.Slots)

	timeline := chart.Timeline{Title: "Budget per replica: " + c.name, Note: fmt.Sprintf("%s, seed %d", r.Scenario, r.FirstSeed), End: history.end}
	shown := busiestFirst(result)
	if len(shown) > maxStrips {
		timeline.Note += fmt.Sprintf("; the %d of %d replicas with the most demand", maxStrips, len(shown))
		shown = shown[:maxStrips]
	}
	slices.Sort(shown)
	for _, replica := range shown {
		timeline.Strips = append(timeline.Strips, chart.Strip{Name: r.world.Replicas[replica].Name, Slots: history.replicas[replica].slots})
	}
	return Chart{r.fileName(row), timeline.Title, timeline.SVG()}, nil
}

func busiestFirst(result *sim.Result) []int {
	order := make([]int, len(result.Replicas))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(result.Replicas[b].Spends.Requested.Units, result.Replicas[a].Spends.Requested.Units)
	})
	return order
}

// history sorts the events of a run into a chart's slots, so that its memory does
// not grow with the run. An outage marks every slot that it touches.
type history struct {
	end      time.Duration
	slot     int
	replicas []replicaHistory
}

type replicaHistory struct {
	slots               []chart.Slot
	balance             int64
	apart, down, paused bool
	cuts                int
}

func newHistory(replicas int, duration time.Duration) *history {
	// The margin shows what came of the last requests.
	h := &history{end: max(duration+duration/50, time.Second), replicas: make([]replicaHistory, replicas)}
	for i := range h.replicas {
		h.replicas[i].slots = make([]chart.Slot, chart.Slots)
	}
	return h
}

func (h *history) advance(slot int) {
	for ; h.slot < slot; h.slot++ {
		for i := range h.replicas {
			r := &h.replicas[i]
			if r.slots[h.slot].Value = r.balance; h.slot+1 < chart.Slots {
				r.markOutages(h.slot + 1)
			}
		}
	}
}

func (r *replicaHistory) markOutages(slot int) {
	s := &r.slots[slot]
	s.CutOff, s.Down = s.CutOff || r.apart || r.cuts > 0, s.Down || r.down || r.paused
}

func (h *history) observe(e *sim.Event) {
	h.advance(int(min(e.Time/(h.end/chart.Slots), chart.Slots-1)))
	r := &h.replicas[max(e.Replica, 0)]
	switch e.Kind {
	case sim.EventBalance:
		r.balance = e.Amount
	case sim.EventAnswer:
		if e.Request.Type == node.Spend && e.Outcome != node.Served && e.Cause != sim.SoldOut {
			r.slots[h.slot].Failed = true
		}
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
				h.replicas[member].apart = 2*len(group) <= len(h.replicas)
				h.replicas[member].markOutages(h.slot)
			}
		}
	}
	r.markOutages(h.slot)
}
