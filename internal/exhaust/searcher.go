package exhaust

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/escrowsim/escrowsim/internal/base/parallel"
	"github.com/escrowsim/escrowsim/internal/external/guest"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
	"github.com/escrowsim/escrowsim/sim/shrink"
)

// maxKept bounds the placements that wait for one more fault. Each takes some 200 bytes, and leads to hundreds of runs.
const maxKept = 5_000_000

type searcher struct {
	Options
	world  *scenario.Scenario
	design node.Design
	result *Result
	// faultless is the digest of the run with no fault.
	faultless string
}

// family is the placements that add one fault to the same parent, or one of several shares of those, and what came of them.
type family struct {
	parent        *placement
	share, shares int

	runs     int64
	children []placement // if they are to be extended
	// The last run, if it failed, reached a limit or had an error.
	ended  *sim.Result
	err    error
	script []scenario.Step
}

func (s *searcher) search(ctx context.Context) error {
	if err := s.runFaultless(ctx); err != nil || s.result.Finished < 0 {
		return err
	}
	parents := []*placement{nil}
	for faults := 1; faults <= s.Faults; faults++ {
		families, err := s.extendAll(ctx, parents, faults)
		parents = nil
		var runs int64
		for _, f := range families {
			runs += f.runs
			if f.ended != nil {
				s.end(faults, runs, f.ended, f.script)
				return nil
			}
			if errors.As(f.err, new(guest.Fatal)) {
				return s.endFatally(faults, runs+1, f.err, f.script)
			}
			for i := range f.children {
				parents = append(parents, &f.children[i])
			}
		}
		if runs == 0 && err == nil { // no place is left for another fault
			s.result.Finished = s.Faults
			break
		}
		s.count(faults, runs)
		if err != nil {
			return err
		}
		s.result.Finished = faults
		if faults < s.Faults && int64(len(parents)) < runs {
			s.result.Limit = fmt.Sprintf("there are more than %d placements of %d faults, too many to add another to", maxKept, faults)
			return nil
		}
	}
	s.result.Verdict = sim.Pass
	return nil
}

func (s *searcher) runFaultless(ctx context.Context) error {
	var sites []fault
	first, err := s.run(ctx, s.world.Script, nil)
	if err == nil {
		s.faultless = first.Digest
		sites, err = s.survey(ctx, nil)
	}
	if errors.As(err, new(guest.Fatal)) {
		return s.endFatally(0, 1, err, s.world.Script)
	} else if err != nil {
		return err
	}
	if first.Skips(s.Invariant) {
		return fmt.Errorf("the design does not report enough to check %s", s.Invariant)
	}
	s.result.Skipped = first.Skipped
	if first.Verdict != sim.Pass {
		s.end(0, 1, first, s.world.Script)
		return nil
	}
	for _, f := range sites {
		s.result.Places.add(f.step.Action)
	}
	s.count(0, 1)
	s.result.Finished = 0
	return nil
}

func (s *searcher) count(faults int, runs int64) {
	r := s.result
	r.Faults = faults
	r.Runs += runs
	r.RunsByFaults = append(r.RunsByFaults, runs)
}

// end takes the run that ends the search.
func (s *searcher) end(faults int, runs int64, last *sim.Result, script []scenario.Step) {
	s.count(faults, runs)
	s.result.Limit = last.Limit
	if last.Verdict != sim.Fail {
		return
	}
	s.result.Violations, s.result.Limit = last.Violations, ""
	s.fail(script, last.Violations[0])
}

// endFatally takes the run that ended the design's program, and so has no result.
func (s *searcher) endFatally(faults int, runs int64, err error, script []scenario.Step) error {
	s.count(faults, runs)
	s.result.Limit = "the design's program had to be ended in a run with " + figures.Count(int64(faults), "fault")
	s.fail(script, sim.Violation{Invariant: sim.Contract, Detail: err.Error()})
	return err
}

func (s *searcher) fail(script []scenario.Step, violation sim.Violation) {
	sc := *s.world
	sc.Name = fmt.Sprintf("%s-%s", sc.Design.Name, violation.Invariant)
	sc.Script = slices.Clone(script)
	s.result.Verdict = sim.Fail
	s.result.Failure = &shrink.Failure{Scenario: &sc, Violation: violation}
}

// extendAll hands the families out in order, so all before the first that ends the search are done.
// A few parents are cut into shares, so that every job has work.
func (s *searcher) extendAll(ctx context.Context, parents []*placement, faults int) ([]family, error) {
	const sharesOfAJob = 16
	shares := max(sharesOfAJob*s.Jobs/len(parents), 1)
	families := make([]family, len(parents)*shares)
	for i := range families {
		families[i] = family{parent: parents[i/shares], share: i % shares, shares: shares}
	}
	var mutex sync.Mutex
	var done, kept int
	err := parallel.Each(ctx, len(families), s.Jobs, func(ctx context.Context, _, i int) error {
		f := &families[i]
		f.err = s.extend(ctx, f, faults < s.Faults)
		if f.err != nil {
			return f.err
		}
		mutex.Lock()
		defer mutex.Unlock()
		done++
		kept += len(f.children)
		if kept > maxKept {
			f.children = nil
		}
		if s.Progress != nil {
			s.Progress(faults, int64(done), int64(len(families)))
		}
		if f.ended != nil {
			return parallel.ErrEnough
		}
		return nil
	})
	return families, err
}

// survey runs a placement again, and returns the faults that could follow its last.
func (s *searcher) survey(ctx context.Context, p *placement) ([]fault, error) {
	sites, digest := newSurvey(s.world), s.faultless
	if p != nil {
		digest = p.digest
	}
	switch again, err := s.run(ctx, p.script(nil, s.world), sites.observe); {
	case err != nil:
		return nil, err
	case again.Digest != digest:
		return nil, ErrUnrepeatable
	}
	return sites.after(p), nil
}

// extend runs the placements of a family, up to the first that ends the search.
func (s *searcher) extend(ctx context.Context, f *family, keep bool) error {
	sites, err := s.survey(ctx, f.parent)
	if err != nil {
		f.script = f.parent.script(nil, s.world)
		return err
	}
	var script []scenario.Step
	for _, next := range sites[len(sites)*f.share/f.shares : len(sites)*(f.share+1)/f.shares] {
		child := placement{fault: next, before: f.parent}
		script = child.script(script[:0], s.world)
		result, err := s.run(ctx, script, nil)
		if err != nil {
			f.script = script
			return err
		}
		f.runs++
		if result.Verdict != sim.Pass {
			f.ended, f.script = result, script
			return nil
		}
		child.digest = result.Digest
		if keep {
			f.children = append(f.children, child)
		}
	}
	return nil
}

func (s *searcher) run(ctx context.Context, script []scenario.Step, observe func(*sim.Event)) (*sim.Result, error) {
	sc := *s.world
	sc.Script = script
	r, err := sim.Run(ctx, &sc, s.design, sim.Options{Seed: 1, MaxEvents: s.MaxEvents, Observe: observe})
	if err != nil || s.Invariant == "" || r.Broke(sim.Contract) { // which ends a run, and so hides the others
		return r, err
	}
	r.Violations = slices.DeleteFunc(r.Violations, func(v sim.Violation) bool { return v.Invariant != s.Invariant })
	if len(r.Violations) == 0 {
		r.Verdict = sim.Pass
		if r.Limit != "" {
			r.Verdict = sim.Inconclusive
		}
	}
	return r, nil
}
