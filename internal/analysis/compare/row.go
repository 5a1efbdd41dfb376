package compare

import (
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Row is one design or policy over all the seeds. Its counts are sums, and its
// verdict is that of a sweep: it does not bear on the report's.
type Row struct {
	Name string `json:"name"`
	sim.SweepResult
	Latency  sim.Latency `json:"latency_ms"`
	Messages int64       `json:"messages"`
	Stranded int64       `json:"stranded"`
	Shares   Shares      `json:"shares"`
	// Worst is nil if no replica failed a spend.
	Worst *Worst `json:"worst_replica"`
	// Checked says that the scenario's expectations apply to this row, and Unmet
	// describes those that it did not meet.
	Checked bool     `json:"checked"`
	Unmet   []string `json:"unmet"`
	// CutShort counts the seeds that reached a limit, whether or not they had failed by then.
	CutShort int64 `json:"-"`

	contender contender
}

// Shares says how the units requested ended. Avoidable is the sum of Partition,
// Late and Down, and Failed adds Unanswered to that.
type Shares struct {
	Served     Share `json:"served"`
	SoldOut    Share `json:"sold_out"`
	Avoidable  Share `json:"avoidable"`
	Partition  Share `json:"partition"`
	Late       Share `json:"late"`
	Down       Share `json:"down"`
	Unanswered Share `json:"unanswered"`
	Failed     Share `json:"failed"`
}

// Worst is the replica at which the highest share of the units requested failed.
type Worst struct {
	Name   string  `json:"name"`
	Failed float64 `json:"failed"`
}

// Outcomes lists the shares, by their names in JSON and CSV.
var Outcomes = [...]struct {
	Name  string
	Share func(*Shares) *Share
	units func(*sim.Spends) int64
}{
	{"served", func(s *Shares) *Share { return &s.Served }, func(s *sim.Spends) int64 { return s.Served.Units }},
	{"sold_out", func(s *Shares) *Share { return &s.SoldOut }, func(s *sim.Spends) int64 { return s.Refused.SoldOut.Units }},
	{"avoidable", func(s *Shares) *Share { return &s.Avoidable }, func(s *sim.Spends) int64 { return s.Refused.Avoidable().Units }},
	{"partition", func(s *Shares) *Share { return &s.Partition }, func(s *sim.Spends) int64 { return s.Refused.Partition.Units }},
	{"late", func(s *Shares) *Share { return &s.Late }, func(s *sim.Spends) int64 { return s.Refused.Late.Units }},
	{"down", func(s *Shares) *Share { return &s.Down }, func(s *sim.Spends) int64 { return s.Refused.Down.Units }},
	{"unanswered", func(s *Shares) *Share { return &s.Unanswered }, func(s *sim.Spends) int64 { return s.Unanswered.Units }},
	{"failed", func(s *Shares) *Share { return &s.Failed }, failedUnits},
}

// failedUnits counts what went unanswered with the avoidable refusals, or a design
// would look better for leaving its clients in doubt.
func failedUnits(s *sim.Spends) int64 { return s.Refused.Avoidable().Units + s.Unanswered.Units }

// sums takes in a row's seeds one by one.
type sums struct {
	ratios                       [len(Outcomes)]ratio
	latencies                    sim.LatencyPool
	messages, stranded, cutShort int64
	replicas                     []struct{ failed, requested float64 }
	// firstUnmet is what the first seed that missed an expectation of the script missed.
	firstUnmet []string
}

func (s *sums) add(r *sim.Result) {
	for i, outcome := range Outcomes {
		s.ratios[i].add(outcome.units(&r.Spends), r.Spends.Requested.Units)
	}
	s.latencies.Add(r)
	if r.Limit != "" {
		s.cutShort++
	}
	s.messages += r.Messages
	s.stranded += min(r.Stranded, math.MaxInt64-s.stranded)
	if s.replicas == nil {
		s.replicas = make([]struct{ failed, requested float64 }, len(r.Replicas))
	}
	for i := range r.Replicas {
		s.replicas[i].failed += float64(failedUnits(&r.Replicas[i].Spends))
		s.replicas[i].requested += float64(r.Replicas[i].Spends.Requested.Units)
	}
	if s.firstUnmet == nil {
		for _, unmet := range r.Unmet {
			s.firstUnmet = append(s.firstUnmet, fmt.Sprintf("seed %d: %s", r.Seed, unmet))
		}
	}
}

func (s *sums) row(c contender, sweep *sim.SweepResult, sc *scenario.Scenario) Row {
	row := Row{
		Name: c.name, SweepResult: *sweep, Latency: s.latencies.Latency(), Messages: s.messages, Stranded: s.stranded,
		Unmet: []string{}, contender: c, CutShort: s.cutShort,
	}
	for i, outcome := range Outcomes {
		*outcome.Share(&row.Shares) = s.ratios[i].share()
	}
	for i, replica := range s.replicas {
		if share := replica.failed / replica.requested; replica.failed > 0 && (row.Worst == nil || share > row.Worst.Failed) {
			row.Worst = &Worst{sc.Replicas[i].Name, share}
		}
	}
	return row
}

// check holds the row to the scenario's expectations: the limits over all seeds
// together, and the others in each seed. Partial figures cannot miss a limit.
func (row *Row) check(expect scenario.Expect, unmetInASeed []string) {
	row.Checked, row.Unmet = true, append(row.Unmet, unmetInASeed...)
	if row.CutShort > 0 {
		return
	}
	if limit, requested := expect.MaxAvoidable, row.Spends.Requested.Units; limit != nil && requested > 0 {
		avoidable := row.Spends.Refused.Avoidable().Units
		if big.NewRat(avoidable, requested).Cmp(big.NewRat(int64(*limit), int64(scenario.Certain))) > 0 {
			row.Unmet = append(row.Unmet, fmt.Sprintf("avoidable refusals were %d of %d units (%.4g%%), above max_avoidable of %.4g%%",
				avoidable, requested, 100*row.Shares.Avoidable.Share, 100*float64(*limit)/float64(scenario.Certain)))
		}
	}
	if limit := expect.MaxP99; limit != nil && row.Latency.P99 > float64(*limit)/float64(time.Millisecond) {
		p99 := time.Duration(math.Round(row.Latency.P99 * float64(time.Millisecond)))
		row.Unmet = append(row.Unmet, fmt.Sprintf("p99 latency was %s, above max_p99 of %s", p99, *limit))
	}
}
