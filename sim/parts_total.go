package sim

import (
	"cmp"
	"maps"
	"slices"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// total sums the results of a scenario's parts.
type total struct {
	sc        *scenario.Scenario
	maxEvents int64
	sum       Result
	ended     bool // by a limit or a breach of the contract

	losses []Loss // by counter
	worst  Loss   // that of sum.Worst
	// For each step of the script, the parts that had it and those in which it found nothing to apply to.
	had, idle []int
	reasons   map[int]string // why it did not, in the last of those
}

func newTotal(sc *scenario.Scenario, options Options) *total {
	t := &total{
		sc: sc, maxEvents: options.MaxEvents, losses: make([]Loss, len(sc.Counters)), had: make([]int, len(sc.Script)), idle: make([]int, len(sc.Script)), reasons: map[int]string{},
		sum: Result{
			Version: ResultVersion, Scenario: sc.Name, Part: sc.Part, Seed: options.Seed, SeedText: options.Seed, Design: sc.Design.Name, Policy: sc.Policy.Name,
			Violations: []Violation{}, Unmet: []string{}, Skipped: []string{}, Unapplied: []UnappliedStep{}, Reasons: map[string]Tally{},
			Value: Value{Lowest: scenario.MaxTotal},
		},
	}
	for _, replica := range sc.Replicas {
		t.sum.Replicas = append(t.sum.Replicas, ReplicaResult{Name: replica.Name})
	}
	return t
}

func (t *total) add(p part, r *Result) {
	t.addCounts(r, p.last)
	t.addLoss(p, r)
	t.addFindings(p, r)
	t.addSteps(p, r)
	if t.sum.Limit = r.Limit; t.sum.Events > t.maxEvents {
		t.sum.Limit = eventLimit(t.maxEvents)
	}
	t.ended = endsRun(&t.sum)
}

func (t *total) addCounts(r *Result, last bool) {
	s := &t.sum
	s.Events, s.Messages, s.Bytes, s.digest = s.Events+r.Events, s.Messages+r.Messages, s.Bytes+r.Bytes, random.Mix(s.digest)^r.digest
	s.Spends, s.Value.Lowest = s.Spends.plus(r.Spends), min(s.Value.Lowest, r.Value.Lowest)
	s.Deposited, s.Oversold = saturatingSum(s.Deposited, r.Deposited), saturatingSum(s.Oversold, r.Oversold)
	for i := range r.Replicas {
		if s.Replicas[i].Spends = s.Replicas[i].Spends.plus(r.Replicas[i].Spends); last {
			s.Replicas[i].Avail += r.Replicas[i].Avail
		}
	}
	if last {
		s.Value.Final, s.Stranded = s.Value.Final+r.Value.Final, s.Stranded+r.Stranded
	}
	for _, reason := range slices.Sorted(maps.Keys(r.Reasons)) {
		kept := reason
		if _, known := s.Reasons[reason]; !known && len(s.Reasons) >= maxReasons {
			kept = otherReason
		}
		s.Reasons[kept] = s.Reasons[kept].plus(r.Reasons[reason])
	}
	s.add(&r.Sales)
	s.latencies.merge(&r.latencies)
	s.answers.merge(&r.answers)
	s.lines.add(r.lines)
	s.struck.add(&r.struck)
	s.situations, s.claims = s.situations|r.situations, s.claims|r.claims
}

func (t *total) addLoss(p part, r *Result) {
	loss := Loss{p.sc.Part.Counter, r.Ordered.Units, r.Ideal.Units, r.Lost.Units}
	if len(t.sum.Unmet) == 0 && (len(r.Unmet) > 0 || t.sum.Worst == (scenario.Part{}) || mostLostFirst(loss, t.worst) < 0) {
		t.sum.Worst, t.worst = t.which(p), loss
	}
	if len(t.losses) > 0 {
		sum := &t.losses[p.counter]
		*sum = Loss{loss.Counter, sum.Ordered + loss.Ordered, sum.Ideal + loss.Ideal, sum.Lost + loss.Lost}
	}
}

func mostLostFirst(a, b Loss) int {
	return cmp.Or(cmp.Compare(b.Lost, a.Lost), cmp.Compare(b.Ordered, a.Ordered))
}

// which returns what [PartOf] needs to find a part in the scenario, which may itself be one.
func (t *total) which(p part) scenario.Part {
	which := p.sc.Part
	if t.sc.Part.Counter != "" {
		which.Counter = ""
	}
	if t.sc.Part.Period > 0 {
		which.Period = 0
	}
	return which
}

func (t *total) addFindings(p part, r *Result) {
	s := &t.sum
	for _, v := range r.Violations {
		v.Part, v.Time, v.Detail = t.which(p), v.Time+p.start, "in "+p.sc.Part.String()+", "+v.Detail
		if i := slices.IndexFunc(s.Violations, func(old Violation) bool { return old.Invariant == v.Invariant }); i < 0 {
			s.Violations = append(s.Violations, v)
		} else if v.Time < s.Violations[i].Time {
			s.Violations[i] = v
		}
	}
	for _, unmet := range r.Unmet {
		s.Unmet = append(s.Unmet, "in "+p.sc.Part.String()+", "+unmet)
	}
	for _, check := range r.Skipped {
		if !slices.Contains(s.Skipped, check) {
			s.Skipped = append(s.Skipped, check)
		}
	}
}

func (t *total) addSteps(p part, r *Result) {
	count := func(parts []int, step int) (origin int) {
		if p.origins != nil {
			step = p.origins[step]
		}
		if step != noOrigin {
			parts[step]++
		}
		return step
	}
	for step := range p.sc.Script {
		count(t.had, step)
	}
	for _, step := range r.Unapplied {
		t.reasons[count(t.idle, step.Index)] = step.Reason
	}
}

// result ends the sum. h is the history of the periods, or nil.
func (t *total) result(h *history) *Result {
	s := &t.sum
	if h != nil {
		s.struck.add(&h.faults.struck)
		s.Limit = cmp.Or(s.Limit, h.limit)
	}
	for step, parts := range t.had {
		if parts > 0 && t.idle[step] == parts {
			s.Unapplied = append(s.Unapplied, UnappliedStep{Index: step, Line: t.sc.Script[step].Source.Line, Reason: t.reasons[step]})
		}
	}
	slices.SortStableFunc(s.Violations, func(a, b Violation) int { return cmp.Compare(a.Time, b.Time) })
	s.Losses = slices.Clone(slices.DeleteFunc(t.losses, func(loss Loss) bool { return loss.Lost == 0 }))
	slices.SortStableFunc(s.Losses, mostLostFirst)
	s.Counters = max(len(t.sc.Counters), 1)
	s.finish(t.sc)
	if t.ended { // most baskets have lines that never ran
		s.Baskets = Baskets{}
	}
	result := *s // without the rest of t
	result.lines = lines{}
	return &result
}
