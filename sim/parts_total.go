package sim

import (
	"cmp"
	"maps"
	"slices"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/sim/internal/parts"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// total sums the results of a scenario's parts.
type total struct {
	sc        *scenario.Scenario
	maxEvents int64
	sum       *Result
	ended     bool // by a limit or a breach of the contract

	losses losses
	worst  Loss // that of sum.Worst
	// For each step of the script, the parts that had it and those in which it found nothing to apply to.
	had, idle []int
	reasons   map[int]string // why it did not, in the last of those
}

func newTotal(sc *scenario.Scenario, options Options) *total {
	t := &total{
		sc: sc, maxEvents: options.MaxEvents, sum: newResult(sc, options.Seed), losses: losses{sc: sc, counters: make([]lossSum, len(sc.Counters))},
		had: make([]int, len(sc.Script)), idle: make([]int, len(sc.Script)), reasons: map[int]string{},
	}
	t.sum.Value.Lowest = scenario.MaxTotal
	return t
}

func (t *total) add(p *parts.Part, r *Result) {
	t.addCounts(r, p.Last)
	t.addLoss(p, r)
	t.addFindings(p, r)
	t.addSteps(p, r)
	t.sum.Limit = r.Limit
	if t.sum.Events > t.maxEvents {
		t.sum.Limit = eventLimit(t.maxEvents)
	}
	t.ended = endsRun(t.sum)
}

func (t *total) addCounts(r *Result, last bool) {
	s := t.sum
	s.Events += r.Events
	s.Messages += r.Messages
	s.Bytes += r.Bytes
	s.digest = random.Mix(s.digest) ^ r.digest
	s.Spends = s.Spends.plus(r.Spends)
	s.Value.Lowest = min(s.Value.Lowest, r.Value.Lowest)
	s.Deposited = saturatingSum(s.Deposited, r.Deposited)
	s.Oversold = saturatingSum(s.Oversold, r.Oversold)
	for i := range r.Replicas {
		s.Replicas[i].Spends = s.Replicas[i].Spends.plus(r.Replicas[i].Spends)
		if last {
			s.Replicas[i].Avail += r.Replicas[i].Avail
		}
	}
	if last {
		s.Value.Final += r.Value.Final
		s.Stranded += r.Stranded
	}
	for _, reason := range slices.Sorted(maps.Keys(r.Reasons)) {
		kept := reason
		if _, known := s.Reasons[reason]; !known && len(s.Reasons) >= maxReasons {
			kept = otherReason
		}
		s.Reasons[kept] = s.Reasons[kept].plus(r.Reasons[reason])
	}
	s.add(&r.Sales)
	s.latencies.Merge(&r.latencies)
	s.answers.Merge(&r.answers)
	s.lines.add(r.lines)
	s.struck.Add(&r.struck)
	s.situations |= r.situations
	s.claims |= r.claims
}

func (t *total) addLoss(p *parts.Part, r *Result) {
	loss := Loss{Ordered: r.Ordered.Units, Lost: r.Lost.Units}
	if len(t.sum.Unmet) == 0 && (len(r.Unmet) > 0 || t.sum.Worst == (scenario.Part{}) || mostLostFirst(loss, t.worst) < 0) {
		t.sum.Worst = t.which(p)
		t.worst = loss
	}
	t.losses.add(p, r)
}

// which returns what [PartOf] needs to find a part in the scenario, which may itself be one.
func (t *total) which(p *parts.Part) scenario.Part {
	which := p.Scenario.Part
	if t.sc.Part.Counter != "" {
		which.Counter = ""
	}
	if t.sc.Part.Period > 0 {
		which.Period = 0
	}
	return which
}

func (t *total) addFindings(p *parts.Part, r *Result) {
	s := t.sum
	for _, v := range r.Violations {
		v.Part = t.which(p)
		v.Time += p.Start
		v.Detail = "in " + p.Scenario.Part.String() + ", " + v.Detail
		if i := slices.IndexFunc(s.Violations, func(old Violation) bool { return old.Invariant == v.Invariant }); i < 0 {
			s.Violations = append(s.Violations, v)
		} else if v.Time < s.Violations[i].Time {
			s.Violations[i] = v
		}
	}
	for _, unmet := range r.Unmet {
		s.Unmet = append(s.Unmet, "in "+p.Scenario.Part.String()+", "+unmet)
	}
	for _, check := range r.Skipped {
		if !slices.Contains(s.Skipped, check) {
			s.Skipped = append(s.Skipped, check)
		}
	}
}

func (t *total) addSteps(p *parts.Part, r *Result) {
	for step := range p.Scenario.Script {
		if origin := p.Origin(step); origin != parts.NoOrigin {
			t.had[origin]++
		}
	}
	for _, step := range r.Unapplied {
		if origin := p.Origin(step.Index); origin != parts.NoOrigin {
			t.idle[origin]++
			t.reasons[origin] = step.Reason
		}
	}
}

// addOutages takes the run that played the outages of all periods.
func (t *total) addOutages(r *run) {
	t.sum.struck.Add(&r.struck)
	t.sum.Limit = cmp.Or(t.sum.Limit, r.limit)
}

// result ends the sum.
func (t *total) result() *Result {
	s := t.sum
	for step, had := range t.had {
		if had > 0 && t.idle[step] == had {
			s.Unapplied = append(s.Unapplied, UnappliedStep{Index: step, Line: t.sc.Script[step].Source.Line, Reason: t.reasons[step]})
		}
	}
	slices.SortStableFunc(s.Violations, func(a, b Violation) int { return cmp.Compare(a.Time, b.Time) })
	t.losses.report(s)
	s.Counters = max(len(t.sc.Counters), 1)
	s.finish(t.sc)
	if t.ended { // most baskets have lines that never ran
		s.Baskets = Baskets{}
	}
	s.lines = lines{} // which grow with the run
	return s
}
