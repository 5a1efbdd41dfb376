package compare

import (
	"cmp"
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
	// Unstruck is the sweep's, which JSON has here even if it is empty.
	Unstruck []string `json:"unstruck"`
	Bytes    int64    `json:"bytes"`
	// Label is the name with the place of its leader, and About says in a line what the row is.
	Label string `json:"label"`
	About string `json:"about"`
	// Replicas is in the scenario's order.
	Replicas []ReplicaShare `json:"replicas"`
	// Losses has the counters of a catalogue that lost most over all seeds.
	Losses []Loss `json:"losses,omitempty"`
	// WorstPeriods has the periods that did. It is nil if the scenario has none.
	WorstPeriods []Loss `json:"worst_periods,omitzero"`
	// Misses describes the scenario's limits that it is beyond, whether or not it is Checked.
	Misses []string `json:"misses"`
	// WhatIf is nil unless the row is safe, and has met those outages.
	WhatIf *WhatIf `json:"what_if"`

	candidate Candidate
	sums      *sums
	bySeed    []seedFigures
	hasLuck   bool
	excess    float64 // how far it is beyond the limits
}

// ReplicaShare is how many units were ordered at a replica, and the share of them that was served: 1 if none were.
type ReplicaShare struct {
	Name        string  `json:"name"`
	Ordered     int64   `json:"ordered_units"`
	ShareServed float64 `json:"share_served"`
	// Budget is its first, in this row.
	Budget int64 `json:"budget"`
}

type seedFigures struct {
	lost, ideal int64 // units
	wait        sim.Latency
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
	// Lost is the share of what the ideal counter sold that the row did not, by units, and LostOrders by count.
	// Each may be below zero.
	Lost       Share `json:"lost"`
	LostOrders Share `json:"lost_orders"`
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
	{"failed", func(s *Shares) *Share { return &s.Failed }, func(s *sim.Spends) int64 { return s.Failed().Units }},
}

// sums takes in a row's seeds one by one.
type sums struct {
	sweep                               sim.SweepResult
	ratios                              [len(Outcomes)]ratio
	latencies                           sim.LatencyPool
	lost, lostOrders                    ratio
	bySeed                              []seedFigures
	messages, bytes, stranded, cutShort int64
	replicas                            []replicaSums
	byPart                              partLosses
	// firstUnmet is what the first seed that missed an expectation of the script missed.
	firstUnmet []string
}

type replicaSums struct{ failed, served, requested float64 }

func (s *sums) add(r *sim.Result) {
	for i, outcome := range Outcomes {
		s.ratios[i].add(outcome.units(&r.Spends), r.Spends.Requested.Units)
	}
	s.lost.add(r.Lost.Units, r.Ideal.Units)
	s.lostOrders.add(r.Lost.Count, r.Ideal.Count)
	s.bySeed = append(s.bySeed, seedFigures{r.Lost.Units, r.Ideal.Units, r.Answer})
	s.latencies.Add(r)
	if r.Limit != "" {
		s.cutShort++
	}
	s.messages += r.Messages
	s.bytes += r.Bytes
	s.stranded += min(r.Stranded, math.MaxInt64-s.stranded)
	if s.replicas == nil {
		s.replicas = make([]replicaSums, len(r.Replicas))
		s.byPart = partLosses{}
	}
	for i := range r.Replicas {
		s.replicas[i].failed += float64(r.Replicas[i].Spends.Failed().Units)
		s.replicas[i].served += float64(r.Replicas[i].Spends.Served.Units)
		s.replicas[i].requested += float64(r.Replicas[i].Spends.Requested.Units)
	}
	s.byPart.add(r)
	if s.firstUnmet == nil {
		for _, unmet := range r.Unmet {
			s.firstUnmet = append(s.firstUnmet, fmt.Sprintf("seed %d: %s", r.Seed, unmet))
		}
	}
}

func (s *sums) row(c Candidate, sc *scenario.Scenario) Row {
	row := Row{
		Name: c.name, SweepResult: s.sweep, Latency: s.latencies.Latency(), Messages: s.messages, Stranded: s.stranded,
		Unmet: []string{}, candidate: c, CutShort: s.cutShort,
		Unstruck: append([]string{}, s.sweep.Unstruck...), Bytes: s.bytes,
		Label: c.label(sc), About: c.about(sc), bySeed: s.bySeed, Losses: s.byPart.greatest(false),
		Misses: []string{}, sums: s, hasLuck: hasLuck(sc),
	}
	if sc.Periods() > 0 {
		row.WorstPeriods = s.byPart.greatest(true)
	}
	row.Sales = cmp.Or(row.Sales, &sim.Sales{})
	row.AnswerPool, row.Unclaimed = nil, nil // a report is not merged, and tests no claim
	row.Shares.Lost, row.Shares.LostOrders = s.lost.signedShare(), s.lostOrders.signedShare()
	for i, outcome := range Outcomes {
		*outcome.Share(&row.Shares) = s.ratios[i].share()
	}
	budgets := c.Enter(sc).Replicas
	for i, replica := range s.replicas {
		served := ReplicaShare{sc.Replicas[i].Name, int64(min(replica.requested, math.MaxInt64/2)), 1, budgets[i].Budget}
		if replica.requested > 0 {
			served.ShareServed = replica.served / replica.requested
		}
		row.Replicas = append(row.Replicas, served)
		if share := replica.failed / replica.requested; replica.failed > 0 && (row.Worst == nil || share > row.Worst.Failed) {
			row.Worst = &Worst{sc.Replicas[i].Name, share}
		}
	}
	return row
}

// LostBeyond returns how much more a row lost than another under the seeds that they share. It compares
// them seed by seed, which cancels the luck that they share.
func (row *Row) LostBeyond(other *Row) Share {
	var gap ratio
	for i, seed := range other.bySeed[:min(len(row.bySeed), len(other.bySeed))] {
		gap.add(row.bySeed[i].lost-seed.lost, seed.ideal)
	}
	return gap.signedShare()
}

// IsOwn reports that the row is the scenario's own choice.
func (row *Row) IsOwn() bool { return row.candidate.own }

// Candidate returns what the row ran.
func (row *Row) Candidate() Candidate { return row.candidate }

// holdTo checks the limits over all seeds together. Partial figures cannot miss one.
func (row *Row) holdTo(limits scenario.Expect) {
	if row.CutShort > 0 {
		return
	}
	row.checkShare("lost sales", row.Lost.Units, row.Ideal.Units, "max_lost", limits.MaxLost)
	row.checkShare("avoidable refusals", row.Spends.Refused.Avoidable().Units, row.Spends.Requested.Units, "max_avoidable", limits.MaxAvoidable)
	row.checkWait("the p99 wait for an answer", row.Answer.P99, "max_answer_p99", limits.MaxAnswerP99)
	row.checkWait("p99 latency", row.Latency.P99, "max_p99", limits.MaxP99)
}

func (row *Row) checkShare(what string, part, whole int64, key string, limit *scenario.Chance) {
	if limit != nil && whole > 0 && big.NewRat(part, whole).Cmp(big.NewRat(int64(*limit), int64(scenario.Certain))) > 0 {
		share, most := float64(part)/float64(whole), float64(*limit)/float64(scenario.Certain)
		row.miss(share/max(most, slightLoss), "%s were %d of %d units (%.4g%%), above %s of %.4g%%", what, part, whole, 100*share, key, 100*most)
	}
}

func (row *Row) checkWait(what string, ms float64, key string, limit *time.Duration) {
	if wait := time.Duration(math.Round(ms * float64(time.Millisecond))); limit != nil && wait > *limit {
		shown := wait
		if rounded := wait.Round(time.Millisecond / 10); rounded > *limit {
			shown = rounded
		}
		row.miss(float64(wait)/float64(max(*limit, time.Millisecond)), "%s was %s, above %s of %s", what, shown, key, *limit)
	}
}

// miss notes a figure that is so many times its limit.
func (row *Row) miss(times float64, format string, args ...any) {
	row.excess += times
	row.Misses = append(row.Misses, fmt.Sprintf(format, args...))
}
