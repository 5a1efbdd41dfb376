package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/histogram"
	"github.com/escrowsim/escrowsim/sim/internal/situation"
)

// Failures of a sweep's seed that are not of an invariant.
const (
	// Expectation stands for an expectation of the scenario that was not met.
	Expectation Invariant = "expect"
	// Determinism stands for a seed that gave two digests in two runs.
	Determinism Invariant = "determinism"
)

// maxListedFailures is how many seeds a sweep lists for each invariant.
const maxListedFailures = 100

// SweepResult is the sum of the results of many seeds. A sum of units
// stops at the largest int64.
type SweepResult struct {
	// Version is [ResultVersion].
	Version int `json:"version"`
	// Verdict is Fail if any seed failed, and Pass only if all that were wanted passed.
	Verdict Verdict `json:"verdict"`
	// First is the first seed, and Seeds counts those that ran.
	First uint64 `json:"first_seed"`
	Seeds int64  `json:"seeds"`
	// Covered holds the seeds that ran. It has one range, unless parts that ended early were appended.
	Covered []SeedRange `json:"covered"`
	// Failed counts the seeds that had any failure.
	Failed int64 `json:"failed"`
	// Inconclusive counts the seeds that reached a limit before any failure.
	Inconclusive int64 `json:"inconclusive"`
	// InconclusiveSeeds holds the first 100 of them.
	InconclusiveSeeds []uint64 `json:"inconclusive_seeds"`
	// Failures holds the first 100 seeds for each invariant, in order of seed.
	Failures []Failure `json:"failures"`
	// FailedBy counts all the failed seeds for each invariant.
	FailedBy map[Invariant]int64 `json:"failed_by"`
	// Spends, Oversold and Events are the sums of those in each [Result].
	Spends   Spends `json:"spends"`
	Oversold int64  `json:"oversold"`
	Events   int64  `json:"events"`
	// Situations counts the seeds that reached each named situation, and
	// Unreached names those that none did.
	Situations map[string]int64 `json:"situations"`
	Unreached  []string         `json:"unreached"`
	// Rechecked counts the seeds that were run twice, to compare their digests.
	Rechecked int64 `json:"rechecked"`
	// Skipped names the checks that the design gives too little to make.
	Skipped []string `json:"skipped"`
	// Unclaimed names the [node.Claims] that the design made in no seed, and that so went untested.
	Unclaimed []string `json:"unclaimed,omitzero"`
	// Sales is the sum of those in each [Result], with the waits of all seeds pooled. It is
	// nil if no seed ran, or if the result was read from a release that did not count them.
	*Sales
	// AnswerPool holds those waits, so that [SweepResult.Append] can pool them further. Its form is private.
	AnswerPool []byte `json:"answer_pool,omitempty"`
	// Unstruck names the faults that struck in no seed, as in a [Result].
	Unstruck []string `json:"unstruck,omitempty"`
	// These repeat First and InconclusiveSeeds. JSON has them as strings, which no reader rounds.
	FirstText             uint64   `json:"first_seed_text,string"`
	InconclusiveSeedsText []string `json:"inconclusive_seeds_text,omitempty"`

	claims  node.Claims
	answers *histogram.Histogram // until the sweep is finished
}

// SeedRange is the seeds from First to Last, both included.
type SeedRange struct {
	First uint64 `json:"first"`
	Last  uint64 `json:"last"`
}

// MarshalJSON adds both ends as strings, which no reader rounds.
func (r SeedRange) MarshalJSON() ([]byte, error) {
	return fmt.Appendf(nil, `{"first":%d,"last":%d,"first_text":"%[1]d","last_text":"%[2]d"}`, r.First, r.Last), nil
}

// Failure is a seed that failed, and how. Step and Detail are as in a [Violation].
type Failure struct {
	Seed      uint64    `json:"seed"`
	Invariant Invariant `json:"invariant"`
	Step      int64     `json:"step"`
	Detail    string    `json:"detail"`
	// SeedText is as in a [Result].
	SeedText uint64 `json:"seed_text,string"`
}

func newSweepResult(first uint64) *SweepResult {
	return &SweepResult{
		Version: ResultVersion, First: first, FirstText: first, Covered: []SeedRange{}, Failures: []Failure{}, FailedBy: map[Invariant]int64{},
		InconclusiveSeeds: []uint64{}, Situations: map[string]int64{}, Unreached: []string{}, Skipped: []string{},
	}
}

// seedResult is what a sweep keeps of a run. It does not grow with the scenario.
type seedResult struct {
	spends                  Spends
	sales                   Sales
	answers                 histogram.Histogram
	oversold, events        int64
	situations              situation.Set
	claims                  node.Claims
	skipped, unstruck       []string
	failures                []Failure
	inconclusive, rechecked bool
	whole                   *Result // for SweepOptions.Each
}

func newSeedResult(r *Result) *seedResult {
	kept := &seedResult{
		spends: r.Spends, oversold: r.Oversold, events: r.Events, situations: r.situations, claims: r.claims,
		sales: r.Sales, answers: r.answers, skipped: r.Skipped, unstruck: r.Unstruck, inconclusive: r.Verdict == Inconclusive,
	}
	if r.Verdict == Fail {
		for _, v := range r.Violations {
			kept.failures = append(kept.failures, Failure{r.Seed, v.Invariant, v.Step, v.Detail, r.Seed})
		}
		if len(r.Unmet) > 0 {
			kept.failures = append(kept.failures, Failure{r.Seed, Expectation, r.Events, r.Unmet[0], r.Seed})
		}
	}
	return kept
}

// noteRecheck takes whether a second run, of the seed or of some of its counters, differed from the first.
func (r *seedResult) noteRecheck(first *Result, differed bool) {
	r.rechecked = true
	if differed {
		r.failures = append(r.failures, Failure{first.Seed, Determinism, first.Events, "two runs of this seed gave different digests", first.Seed})
	}
}

func (s *SweepResult) add(r *seedResult) {
	s.keepUnstruck(r.unstruck)
	s.Seeds++
	s.claims |= r.claims
	s.addTotals(r.spends, r.oversold, r.events, r.skipped)
	if s.Sales == nil {
		s.Sales = &Sales{}
		s.answers = &histogram.Histogram{}
	}
	s.Sales.add(&r.sales)
	s.answers.Pour(&r.answers)
	for one := range situation.Count {
		if r.situations.Has(one) {
			s.Situations[one.String()]++
		}
	}
	if r.rechecked {
		s.Rechecked++
	}
	for _, failure := range r.failures {
		s.FailedBy[failure.Invariant]++
		if s.FailedBy[failure.Invariant] <= maxListedFailures {
			s.Failures = append(s.Failures, failure)
		}
	}
	if len(r.failures) > 0 {
		s.Failed++
	} else if r.inconclusive {
		s.Inconclusive++
		s.listInconclusive(s.First + uint64(s.Seeds-1))
	}
}

// keepUnstruck leaves a sweep with the faults that struck in none of some further seeds either.
func (s *SweepResult) keepUnstruck(later []string) {
	if s.Seeds == 0 {
		s.Unstruck = slices.Clone(later)
	} else if !slices.Equal(s.Unstruck, later) {
		sorted := slices.Sorted(slices.Values(later))
		s.Unstruck = slices.DeleteFunc(s.Unstruck, func(name string) bool {
			_, found := slices.BinarySearch(sorted, name)
			return !found
		})
	}
	if len(s.Unstruck) == 0 {
		s.Unstruck = nil
	}
}

func (s *SweepResult) listInconclusive(seeds ...uint64) {
	for _, seed := range seeds {
		if len(s.InconclusiveSeeds) < maxListedFailures {
			s.InconclusiveSeeds = append(s.InconclusiveSeeds, seed)
			s.InconclusiveSeedsText = append(s.InconclusiveSeedsText, fmt.Sprint(seed))
		}
	}
}

func (s *SweepResult) addTotals(spends Spends, oversold, events int64, skipped []string) {
	s.Spends = s.Spends.plus(spends)
	s.Oversold = saturatingSum(s.Oversold, oversold)
	s.Events += events
	for _, check := range skipped {
		if !slices.Contains(s.Skipped, check) {
			s.Skipped = append(s.Skipped, check)
		}
	}
}

func (s *SweepResult) finish(interrupted bool) {
	if s.Seeds > 0 {
		s.cover(SeedRange{s.First, s.First + uint64(s.Seeds-1)})
		s.Unclaimed = (node.AllClaims &^ s.claims).Names()
		s.claims = 0
		s.Answer = latencyOf(s.answers)
		s.AnswerPool = s.answers.Encode()
		s.answers = nil
	}
	for one := range situation.Count {
		if name := one.String(); s.Situations[name] == 0 {
			s.Situations[name] = 0 // so that it is listed
			s.Unreached = append(s.Unreached, name)
		}
	}
	s.judge(interrupted)
}

func (s *SweepResult) cover(seeds SeedRange) {
	if n := len(s.Covered); n > 0 && s.Covered[n-1].Last+1 == seeds.First {
		s.Covered[n-1].Last = seeds.Last
	} else {
		s.Covered = append(s.Covered, seeds)
	}
}

func (s *SweepResult) judge(interrupted bool) {
	switch {
	case s.Failed > 0:
		s.Verdict = Fail
	case s.Inconclusive > 0 || s.Seeds == 0 || interrupted:
		s.Verdict = Inconclusive
	default:
		s.Verdict = Pass
	}
}

// Append adds the result of a sweep of later seeds. Either may have been read from JSON.
// The parts of a sweep, run with [SweepOptions.Offset] and appended in order, equal the whole.
// The zero SweepResult is ready for the first part.
func (s *SweepResult) Append(later *SweepResult) {
	if s.FailedBy == nil {
		*s = *newSweepResult(later.First)
		s.finish(false)
	}
	unfinished := s.Seeds > 0 && s.Verdict == Inconclusive || later.Seeds > 0 && later.Verdict == Inconclusive
	if s.Seeds == 0 {
		s.Unclaimed = slices.Clone(later.Unclaimed)
	} else if later.Seeds > 0 {
		s.Unclaimed = slices.DeleteFunc(s.Unclaimed, func(claim string) bool { return !slices.Contains(later.Unclaimed, claim) })
	}
	if later.Seeds > 0 {
		s.appendSales(later)
		s.keepUnstruck(later.Unstruck)
	}
	s.Seeds += later.Seeds
	s.Failed += later.Failed
	s.Inconclusive += later.Inconclusive
	s.listInconclusive(later.InconclusiveSeeds...)
	s.Rechecked += later.Rechecked
	s.addTotals(later.Spends, later.Oversold, later.Events, later.Skipped)
	for _, seeds := range later.Covered {
		s.cover(seeds)
	}
	rank := maps.Clone(s.FailedBy)
	for _, failure := range later.Failures {
		rank[failure.Invariant]++
		if rank[failure.Invariant] <= maxListedFailures {
			s.Failures = append(s.Failures, failure)
		}
	}
	for invariant, seeds := range later.FailedBy {
		s.FailedBy[invariant] += seeds
	}
	for name, seeds := range later.Situations {
		s.Situations[name] += seeds
	}
	s.Unreached = slices.DeleteFunc(s.Unreached, func(name string) bool { return s.Situations[name] > 0 })
	s.judge(unfinished)
}

func (s *SweepResult) appendSales(later *SweepResult) {
	if later.Sales == nil || s.Sales == nil && s.Seeds > 0 { // a sum of some seeds would pass for that of all
		s.Sales, s.AnswerPool = nil, nil
		return
	}
	sum := *cmp.Or(s.Sales, &Sales{})
	sum.add(later.Sales)
	var answers histogram.Histogram
	answers.Decode(s.AnswerPool)
	answers.Decode(later.AnswerPool)
	sum.Answer = latencyOf(&answers)
	s.Sales = &sum
	s.AnswerPool = answers.Encode()
}

// FirstFailures returns the first failure of each invariant, in order of seed.
func (s *SweepResult) FirstFailures() []Failure {
	var first []Failure
	for _, failure := range s.Failures {
		if !slices.ContainsFunc(first, func(f Failure) bool { return f.Invariant == failure.Invariant }) {
			first = append(first, failure)
		}
	}
	return first
}
