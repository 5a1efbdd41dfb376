package exhaust

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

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
}

// family is what came of the placements that add one fault to the same parent.
type family struct {
	runs     int64
	children []placement // if they are to be extended
	// The last run, if it failed or reached a limit.
	ended  *sim.Result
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
			if runs += f.runs; f.ended != nil {
				s.end(faults, runs, f.ended, f.script)
				return nil
			}
			for i := range f.children {
				parents = append(parents, &f.children[i])
			}
		}
		if s.count(faults, runs); err != nil {
			return err
		}
		if s.result.Finished = faults; faults < s.Faults && int64(len(parents)) < runs {
			s.result.Limit = fmt.Sprintf("there are more than %d placements of %d faults, too many to add another to", maxKept, faults)
			return nil
		}
	}
	s.result.Verdict = sim.Pass
	return nil
}

func (s *searcher) runFaultless(ctx context.Context) error {
	sites := newSurvey(s.world)
	first, err := s.run(ctx, s.world.Script, sites.observe)
	if err != nil {
		return err
	}
	switch again, err := s.run(ctx, s.world.Script, nil); {
	case err != nil:
		return err
	case again.Digest != first.Digest:
		return ErrUnrepeatable
	}
	if slices.Contains(first.Skipped, string(s.Invariant)) {
		return fmt.Errorf("the design does not report enough to check %s", s.Invariant)
	}
	if s.result.Skipped = first.Skipped; first.Verdict != sim.Pass {
		s.end(0, 1, first, s.world.Script)
		return nil
	}
	for _, f := range sites.after(nil) {
		s.result.Places.add(f.step.Action)
	}
	s.count(0, 1)
	s.result.Finished = 0
	return nil
}

func (s *searcher) count(faults int, runs int64) {
	r := s.result
	r.Faults, r.Runs, r.RunsByFaults = faults, r.Runs+runs, append(r.RunsByFaults, runs)
}

// end takes the run that ends the search.
func (s *searcher) end(faults int, runs int64, last *sim.Result, script []scenario.Step) {
	s.count(faults, runs)
	if s.result.Limit = last.Limit; last.Verdict != sim.Fail {
		return
	}
	sc := *s.world
	sc.Name, sc.Script = fmt.Sprintf("%s-%s", sc.Design.Name, last.Violations[0].Invariant), slices.Clone(script)
	s.result.Verdict, s.result.Violations, s.result.Limit = sim.Fail, last.Violations, ""
	s.result.Failure = &shrink.Failure{Scenario: &sc, Violation: last.Violations[0]}
}

// extendAll hands the parents out in order, so all before the first that ends the search are done.
func (s *searcher) extendAll(ctx context.Context, parents []*placement, faults int) ([]family, error) {
	families := make([]family, len(parents))
	var mutex sync.Mutex
	var next, done, kept int
	var ended bool
	// claim takes the last family of a goroutine, and gives it another parent.
	claim := func(last *family) (index int, more bool) {
		mutex.Lock()
		defer mutex.Unlock()
		if last != nil {
			if done, kept, ended = done+1, kept+len(last.children), ended || last.ended != nil; kept > maxKept {
				last.children = nil
			}
			if s.Progress != nil {
				s.Progress(faults, int64(done), int64(len(parents)))
			}
		}
		next++
		return next - 1, !ended && next <= len(parents)
	}
	group, ctx := errgroup.WithContext(ctx)
	for range s.Jobs {
		group.Go(func() error {
			for i, more := claim(nil); more; i, more = claim(&families[i]) {
				if err := s.extend(ctx, parents[i], &families[i], faults < s.Faults); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return families, group.Wait()
}

// extend runs a placement again to see where one more fault could follow, and then each of those.
func (s *searcher) extend(ctx context.Context, parent *placement, f *family, keep bool) error {
	sites, script := newSurvey(s.world), parent.script(nil, s.world)
	switch again, err := s.run(ctx, script, sites.observe); {
	case err != nil:
		return err
	case parent != nil && again.Digest != parent.digest:
		return ErrUnrepeatable
	}
	for _, next := range sites.after(parent) {
		child := placement{fault: next, before: parent}
		script = child.script(script[:0], s.world)
		result, err := s.run(ctx, script, nil)
		if err != nil {
			return err
		}
		if f.runs++; result.Verdict != sim.Pass {
			f.ended, f.script = result, script
			return nil
		}
		if child.digest = result.Digest; keep {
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
	if r.Violations = slices.DeleteFunc(r.Violations, func(v sim.Violation) bool { return v.Invariant != s.Invariant }); len(r.Violations) == 0 {
		if r.Verdict = sim.Pass; r.Limit != "" {
			r.Verdict = sim.Inconclusive
		}
	}
	return r, nil
}
