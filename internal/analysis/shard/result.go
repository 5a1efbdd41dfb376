package shard

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/escrowsim/escrowsim/sim"
)

// Result is the stored result of a shard: that of a sweep, with one more key.
// Its format has the sweep's version.
type Result struct {
	sim.SweepResult
	Shard Label `json:"shard"`
}

// Label is what it takes to check a shard against the others, and to print the
// merged result where the scenario is not at hand.
type Label struct {
	Shard
	Interrupted bool   `json:"interrupted"`
	Plan        Plan   `json:"of"`
	Title       string `json:"title"`
	// Command runs the whole sweep. Like Advice, it is only ever printed.
	Command string `json:"command"`
	Advice  Advice `json:"advice"`
}

// Advice holds the lines that say what to do about the first failure of each invariant.
type Advice map[sim.Invariant][]string

// For returns the lines for the first failure of an invariant.
func (a Advice) For(first sim.Failure) []string { return a[first.Invariant] }

var errEdited = errors.New("its figures do not agree, so it was changed after it was written")

// check refuses a result that no sweep that ran to its end would have stored.
func (r *Result) check() error {
	label := &r.Shard
	if label.Plan.Seeds <= 0 {
		return errEdited
	}
	before, own := label.Share(label.Plan.Seeds)
	if label.Interrupted || r.Seeds < own && label.Plan.For == 0 && !r.failedFast() {
		return fmt.Errorf("cut short: shard %s ended after %d seeds", label.Shard, r.Seeds)
	}
	if r.First != label.Plan.First+uint64(before) || r.Seeds > own || !r.coversItsSeeds() || !r.failuresAgree() {
		return errEdited
	}
	return nil
}

// failedFast reports whether a failure ended the sweep, so that no later seed counts.
func (r *Result) failedFast() bool { return r.Shard.Plan.FailFast && r.Failed > 0 }

func (r *Result) coversItsSeeds() bool {
	if r.Seeds <= 0 {
		return r.Seeds == 0 && len(r.Covered) == 0
	}
	return len(r.Covered) == 1 && r.Covered[0] == sim.SeedRange{First: r.First, Last: r.First + uint64(r.Seeds-1)}
}

func (r *Result) failuresAgree() bool {
	listed := map[sim.Invariant]int64{}
	for _, failure := range r.Failures {
		listed[failure.Invariant]++
	}
	return maps.EqualFunc(listed, r.FailedBy, func(listed, counted int64) bool { return listed <= counted && counted <= r.Failed }) &&
		(r.Failed > 0) == (len(listed) > 0) && (r.Failed > 0) == (r.Verdict == sim.Fail) &&
		min(r.Failed, r.Inconclusive) >= 0 && r.Failed <= r.Seeds-r.Inconclusive
}

// spellSeeds gives each seed its text, and reports whether one already had another.
func (r *Result) spellSeeds() (differed bool) {
	spell := func(seed uint64, text *uint64) {
		differed = differed || *text != 0 && *text != seed
		*text = seed
	}
	spell(r.First, &r.FirstText)
	for i := range r.Failures {
		spell(r.Failures[i].Seed, &r.Failures[i].SeedText)
	}
	stored := r.InconclusiveSeedsText
	r.InconclusiveSeedsText = nil
	for _, seed := range r.InconclusiveSeeds {
		r.InconclusiveSeedsText = append(r.InconclusiveSeedsText, fmt.Sprint(seed))
	}
	return differed || stored != nil && !slices.Equal(stored, r.InconclusiveSeedsText)
}
