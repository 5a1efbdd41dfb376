package sim

import (
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/fault"
	"github.com/escrowsim/escrowsim/sim/internal/histogram"
	"github.com/escrowsim/escrowsim/sim/internal/situation"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// ResultVersion is the version of the JSON form of a [Result] and of a [SweepResult].
const ResultVersion = 1

// Verdict is the outcome of a run or a sweep.
type Verdict string

// The verdicts. A failure counts even if a limit was reached after it.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// Result is what one run showed.
type Result struct {
	// Version is [ResultVersion].
	Version int `json:"version"`
	// These say what ran.
	Scenario string `json:"scenario"`
	Seed     uint64 `json:"seed"`
	Design   string `json:"design"`
	Policy   string `json:"policy"`
	// Events counts the steps of the scheduler, and Messages those that nodes sent.
	Events   int64 `json:"events"`
	Messages int64 `json:"messages"`
	// Verdict is Fail if an expectation was not met, or an invariant broke and the scenario did not expect that.
	Verdict Verdict `json:"verdict"`
	// Digest is a hash of the whole run. It is stable within one build.
	Digest string `json:"digest"`
	// Violations holds the first of each invariant, in order of time.
	Violations []Violation `json:"violations"`
	// Unmet describes each expectation of the scenario that was not met.
	Unmet []string `json:"unmet"`
	// Skipped names the checks that the design gives too little to make.
	Skipped []string `json:"skipped"`
	// Unapplied holds the script's steps that found nothing to apply to.
	Unapplied []UnappliedStep `json:"unapplied"`
	// Limit says which limit ended the run early, if one did.
	Limit string `json:"limit,omitempty"`

	// Value and Spends are what clients asked and were told.
	Value  Value  `json:"value"`
	Spends Spends `json:"spends"`
	// Reasons holds the refusals by the replica's own word for them.
	Reasons map[string]Tally `json:"reasons"`
	// Deposited is the units of the deposits that were not refused, releases among them.
	Deposited int64 `json:"deposited"`
	// Oversold is how far the value fell below the floor.
	Oversold int64 `json:"oversold"`
	// Stranded is the budget that dead identities took with them; of periods, in the last.
	Stranded int64 `json:"stranded"`
	// Latency is that of the spends that were served.
	Latency  Latency         `json:"latency_ms"`
	Replicas []ReplicaResult `json:"replicas"`
	Sales
	// Bytes is the size of all messages, if [Options] asked for it and the design has an encoding.
	Bytes int64 `json:"bytes"`
	// Unstruck names the scenario's faults that never struck: kinds of random fault, logs
	// with no incident in the run, and steps that found nothing to apply to.
	Unstruck []string `json:"unstruck"`
	// SeedText is Seed again. JSON has it as a string, which no reader rounds.
	SeedText uint64 `json:"seed_text,string"`
	// Part is set if the run was of one part of a larger scenario.
	Part scenario.Part `json:"part,omitzero"`
	// Losses has the counters of a catalogue that sold other than the ideal counter, the one that lost most first.
	Losses []Loss `json:"losses,omitempty"`
	// WorstPeriods has the periods that lost something, the worst first. It is nil if the scenario has none.
	WorstPeriods []PeriodLoss `json:"worst_periods,omitzero"`
	// Worst is the first part in which a step's expect was not met, or else the one that lost most, or was asked for most.
	// It is zero in a run of one part.
	Worst scenario.Part `json:"-"`

	digest             uint64
	differed           bool // a counter that ran twice
	struck             fault.Struck
	lines              lines
	situations         situation.Set
	claims             node.Claims
	latencies, answers histogram.Histogram
}

// Value is the counter as orders left it: initial + deposits − served spends − what was charged
// twice. An order that stayed unanswered may have taken more. Of several parts,
// Final is the sum of the counters in the last period, and Lowest the least of any.
type Value struct {
	Final  int64 `json:"final"`
	Lowest int64 `json:"lowest"`
}

// ReplicaResult is one replica's part of a [Result].
type ReplicaResult struct {
	Name string `json:"name"`
	// Avail is its balance at the end, or 0 if it is lost.
	Avail int64 `json:"avail"`
	// Spends holds the orders that arose at it, wherever they ended.
	Spends Spends `json:"spends"`
	// ShareServed is the share of their units that was served, from 0 to 1. It is 1 if there were none.
	ShareServed float64 `json:"share_served"`
}

// UnappliedStep points to a step of the script.
type UnappliedStep struct {
	// Index is its place in the script, from 0. Line is its line in the file, or 0.
	Index int `json:"index"`
	Line  int `json:"line"`
	// Reason says what was missing.
	Reason string `json:"reason"`
}

// Title returns the name of the scenario, with the part of it that ran, if it was only one.
func (r *Result) Title() string {
	if part := r.Part.String(); part != "" {
		return r.Scenario + ", " + part
	}
	return r.Scenario
}

// Broke reports whether an invariant failed in the run.
func (r *Result) Broke(invariant Invariant) bool { return broke(r.Violations, invariant) }

// Skips reports that the design gives too little to check any part of an invariant.
func (r *Result) Skips(invariant Invariant) bool {
	if invariant == Converged {
		return slices.Contains(r.Skipped, convergedInTransit) && slices.Contains(r.Skipped, convergedViews)
	}
	return slices.Contains(r.Skipped, string(invariant))
}

// newResult returns that of a run in which nothing has happened. No list is nil, so JSON has no null.
func newResult(sc *scenario.Scenario, seed uint64) *Result {
	r := &Result{
		Version: ResultVersion, Scenario: sc.Name, Part: sc.Part, Seed: seed, SeedText: seed, Design: sc.Design.Name, Policy: sc.Policy.Name,
		Violations: []Violation{}, Unmet: []string{}, Skipped: []string{}, Unapplied: []UnappliedStep{}, Reasons: map[string]Tally{},
		Replicas: make([]ReplicaResult, len(sc.Replicas)),
	}
	for i := range r.Replicas {
		r.Replicas[i].Name = sc.Replicas[i].Name
	}
	return r
}

// finish works out what follows from the counts. Unmet has those of the script by then.
func (r *Result) finish(sc *scenario.Scenario) {
	r.Digest = fmt.Sprintf("%016x", random.Mix(r.digest))
	r.Unstruck = r.unstruck(sc)
	r.Latency = latencyOf(&r.latencies)
	r.Answer = latencyOf(&r.answers)
	r.Baskets = r.lines.baskets(sc)
	for i := range r.Replicas {
		replica := &r.Replicas[i]
		replica.ShareServed = 1
		if replica.Spends.Requested.Units > 0 {
			replica.ShareServed = float64(replica.Spends.Served.Units) / float64(replica.Spends.Requested.Units)
		}
	}
	if r.Limit == "" && !r.Broke(Contract) {
		r.Unmet = append(r.Unmet, r.unmet(&sc.Expect)...)
	} else {
		r.Unmet = []string{}
	}
	expected := r.Broke(Invariant(sc.Expect.Violation)) && !r.Broke(Contract)
	switch {
	case len(r.Unmet) > 0 || len(r.Violations) > 0 && !expected:
		r.Verdict = Fail
	case r.Limit != "":
		r.Verdict = Inconclusive
	default:
		r.Verdict = Pass
	}
}

// unstruck names the scenario's faults that never struck. No name depends on how its file
// is laid out, so that those of shards can be compared.
func (r *Result) unstruck(sc *scenario.Scenario) []string {
	names := r.struck.Missing(&sc.Faults)
	for _, idle := range r.Unapplied {
		if step := &sc.Script[idle.Index]; step.Action != scenario.Spend {
			names = append(names, fmt.Sprintf("step %d (%s %s at %s)", idle.Index+1, step.Action, sc.Replicas[step.Replica].Name, quantity.FormatDuration(step.At)))
		}
	}
	return names
}
