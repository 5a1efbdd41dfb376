package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/output/story"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim"
)

func replayCommand() *cobra.Command {
	var (
		r         oneRun
		invariant invariantFlag
		all       bool
	)
	cmd := &cobra.Command{
		Use:   "replay [SCENARIO] --seed N",
		Short: "Tell a run step by step, and explain what went wrong",
		Long: `Replay tells a run step by step, with each replica's balance. Of a failed run it
tells only what led to the violation. Without a scenario, the seed draws one.

A seed gives the same run only within one build. To keep a failure, shrink it.`,
		Example: `  escrowsim init concurrent-borrow-naive -o race.yaml
  escrowsim replay race.yaml
  escrowsim replay race.yaml --invariant rights --html race.html
  escrowsim replay --design add-deltas --seed 7   # or a seed that sweep lists`,
		Args: scenarioArgs(false),
		RunE: func(cmd *cobra.Command, args []string) error {
			sc, result, err := r.run(cmd, args)
			if err != nil {
				return err
			}
			violation := story.Choose(result, sim.Invariant(invariant))
			if violation == nil && invariant != "" {
				cmd.PrintErrf("note: %s holds in this run\n", invariant)
				violation = story.Choose(result, "")
			}
			one, outcome := r.focus(cmd, story.Subject{Scenario: sc, Result: result, Violation: violation})
			if one.Result == nil {
				return outcome
			}
			outcome = cmp.Or(outcome, exitFor(result.Verdict))
			if r.json {
				return cmp.Or(printJSON(cmd, compare.WithShares(result)), outcome)
			}
			text := newText()
			text.Verdict(sc, result)
			text.Linef("")
			if err := printText(cmd, text); err != nil {
				return err
			}
			err = story.Tell(cmd.Context(), cmd.OutOrStdout(), one.Scenario, r.design, r.options(), story.Options{Violation: one.Violation, All: all})
			return cmp.Or(err, outcome)
		},
	}
	r.addFlags(cmd)
	cmd.Flags().Var(&invariant, "invariant", "the broken invariant to explain (default: the first)")
	cmd.Flags().BoolVar(&all, "all", false, "tell every event of the run, gossip included")
	return cmd
}

// invariantFlag accepts the name of an invariant.
type invariantFlag string

func (f *invariantFlag) String() string { return string(*f) }
func (f *invariantFlag) Type() string   { return "name" }

func (f *invariantFlag) Set(name string) error {
	*f = invariantFlag(strings.ToLower(name))
	if !slices.Contains(sim.Invariants(), sim.Invariant(*f)) {
		return fmt.Errorf("use one of %s", wording.Join(sim.Invariants(), ", "))
	}
	return nil
}
