package sim

import (
	"cmp"
	"slices"

	"github.com/escrowsim/escrowsim/sim/internal/parts"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Loss is one counter's part of [Sales], in units.
type Loss struct {
	Counter string `json:"counter"`
	Ordered int64  `json:"ordered"`
	Ideal   int64  `json:"ideal"`
	Lost    int64  `json:"lost"`
	// Replica is where most of its units were refused while enough existed, or went unanswered. It is empty if none did.
	Replica string `json:"replica"`
}

// PeriodLoss is one period's part of [Sales], as [Loss] is one counter's. Periods count from 1.
type PeriodLoss struct {
	Period  int64  `json:"period"`
	Ordered int64  `json:"ordered"`
	Ideal   int64  `json:"ideal"`
	Lost    int64  `json:"lost"`
	Replica string `json:"replica"`
}

// losses sums what a scenario's parts lost, by counter and by period. Parts come in order of period.
type losses struct {
	sc       *scenario.Scenario
	counters []lossSum
	periods  []PeriodLoss // those that have ended, and lost something
	period   int64
	inPeriod lossSum
}

type lossSum struct {
	ordered, ideal, lost int64
	failed               []int64 // by replica; nil until a unit has
}

func (s *lossSum) add(r *Result) {
	s.ordered += r.Ordered.Units
	s.ideal += r.Ideal.Units
	s.lost += r.Lost.Units
	if r.Spends.Failed().Units == 0 {
		return
	}
	if s.failed == nil {
		s.failed = make([]int64, len(r.Replicas))
	}
	for i := range r.Replicas {
		s.failed[i] += r.Replicas[i].Spends.Failed().Units
	}
}

func (s *lossSum) replica(sc *scenario.Scenario) string {
	if s.failed == nil {
		return ""
	}
	return sc.Replicas[slices.Index(s.failed, slices.Max(s.failed))].Name
}

func (l *losses) add(p *parts.Part, r *Result) {
	if len(l.counters) > 0 {
		l.counters[p.Counter].add(r)
	}
	if period := p.Scenario.Part.Period; period != l.period {
		l.endPeriod()
		l.period = period
	}
	l.inPeriod.add(r)
}

func (l *losses) endPeriod() {
	if s := &l.inPeriod; s.lost > 0 {
		l.periods = append(l.periods, PeriodLoss{l.period, s.ordered, s.ideal, s.lost, s.replica(l.sc)})
	}
	l.inPeriod = lossSum{}
}

// report puts the sums in a result, the worst first.
func (l *losses) report(r *Result) {
	for i := range l.counters {
		if s := &l.counters[i]; s.lost != 0 {
			r.Losses = append(r.Losses, Loss{l.sc.Counters[i].Name, s.ordered, s.ideal, s.lost, s.replica(l.sc)})
		}
	}
	slices.SortStableFunc(r.Losses, mostLostFirst)
	if l.sc.Periods() > 0 {
		l.endPeriod()
		r.WorstPeriods = append([]PeriodLoss{}, l.periods...)
		slices.SortStableFunc(r.WorstPeriods, func(a, b PeriodLoss) int {
			return cmp.Or(cmp.Compare(b.Lost, a.Lost), cmp.Compare(b.Ordered, a.Ordered))
		})
	}
}

func mostLostFirst(a, b Loss) int {
	return cmp.Or(cmp.Compare(b.Lost, a.Lost), cmp.Compare(b.Ordered, a.Ordered))
}
