package main

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/output/atomicfile"
	"github.com/escrowsim/escrowsim/internal/output/html"
	"github.com/escrowsim/escrowsim/internal/output/story"
	"github.com/escrowsim/escrowsim/internal/output/terminal"
	"github.com/escrowsim/escrowsim/internal/output/trace"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// oneRun is what the commands that run a single seed share.
type oneRun struct {
	subject
	tracePath, htmlPath string
	window              html.Window
}

func runCommand() *cobra.Command {
	var r oneRun
	cmd := &cobra.Command{
		Use:   "run SCENARIO",
		Short: "Run a scenario once, and sum up what clients saw",
		Example: `  escrowsim init
  escrowsim run scenario.yaml
  escrowsim run scenario.yaml --policy static --seed 7
  escrowsim run scenario.yaml --json --trace run.jsonl
  escrowsim run scenario.yaml --html run.html --window 20s..25s`,
		Args: scenarioArgs(true),
		RunE: func(cmd *cobra.Command, args []string) error {
			sc, result, err := r.run(cmd, args)
			if err != nil {
				return err
			}
			// The result is printed even if its page cannot be written.
			var outcome error
			if r.htmlPath != "" {
				_, outcome = r.focus(cmd, story.Subject{Scenario: sc, Result: result, Violation: story.Choose(result, "")})
			}
			outcome = cmp.Or(outcome, exitFor(result.Verdict))
			advice := ""
			if result.Verdict == sim.Fail || len(result.Violations) > 0 {
				advice = "To see it step by step:\n  " + r.command("replay", r.seed)
			}
			if r.json {
				if advice != "" {
					cmd.PrintErrln(advice)
				}
				return cmp.Or(printJSON(cmd, compare.WithShares(result)), outcome)
			}
			text := newText()
			text.Run(sc, result)
			text.Losses(sc, result, func(part scenario.Part) string {
				return r.commandFor("run")(scenario.Part{Counter: cmp.Or(part.Counter, r.part.Counter), Period: cmp.Or(part.Period, r.part.Period)})
			})
			if advice != "" {
				text.Linef("\n%s", advice)
			}
			return cmp.Or(printText(cmd, text), outcome)
		},
	}
	r.addFlags(cmd)
	return cmd
}

func (r *oneRun) addFlags(cmd *cobra.Command) {
	r.subject.addFlags(cmd, "the seed of all that is random")
	r.addPartFlags(cmd)
	cmd.Flags().StringVar(&r.row, "row", "", "run this `row` just as report does, such as raft or escrow/diffuse:split=demand")
	cmd.Flags().StringVar(&r.tracePath, "trace", "", "write every event to this `file`, as JSON lines")
	cmd.Flags().StringVar(&r.htmlPath, "html", "", "draw the run as a timeline in this `file`, a page that works offline")
	cmd.Flags().Var(&r.window, "window", "the times that --html shows in detail, as in 12s..14s; or refusal:OP, order:OP or violation:INVARIANT (default: all that fits, around the violation or from the start)")
}

func (r *oneRun) run(cmd *cobra.Command, args []string) (*scenario.Scenario, *sim.Result, error) {
	if r.window.IsSet() && r.htmlPath == "" {
		return nil, nil, usageError(cmd, errors.New("--window chooses part of a timeline, so it needs --html FILE"))
	}
	if err := r.load(cmd, args); err != nil {
		return nil, nil, err
	}
	if err := checkOutputs(r.inputs(), r.tracePath, r.htmlPath); err != nil {
		return nil, nil, err
	}
	sc := r.world(r.seed)
	result, err := r.simulate(cmd, sc)
	if err != nil {
		return nil, nil, r.locate(err)
	}
	for _, note := range terminal.Unapplied(sc, result) {
		cmd.PrintErrln("note:", note)
	}
	return sc, result, nil
}

func (r *oneRun) simulate(cmd *cobra.Command, sc *scenario.Scenario) (*sim.Result, error) {
	options := r.options()
	progress, erase := showProgress()
	defer erase()
	options.CountBytes = true
	options.Progress = progress
	if r.tracePath != "" && len(sc.Counters) == 0 {
		return r.trace(cmd.Context(), sc, options)
	}
	result, err := sim.Run(cmd.Context(), sc, r.design, options)
	if err != nil || r.tracePath == "" {
		return result, err
	}
	chosen := scenario.Part{Counter: story.Subject{Scenario: sc, Result: result, Violation: story.Choose(result, "")}.Focus().Counter}
	erase()
	cmd.PrintErrf("note: the trace is of %s; --counter picks another\n", chosen)
	if sc, err = sim.PartOf(cmd.Context(), sc, r.seed, chosen); err == nil {
		_, err = r.trace(cmd.Context(), sc, options)
	}
	return result, err
}

func (r *oneRun) trace(ctx context.Context, sc *scenario.Scenario, options sim.Options) (result *sim.Result, err error) {
	err = atomicfile.Write(r.tracePath, func(file io.Writer) error {
		lines := trace.NewWriter(file, sc)
		options.Observe = lines.Observe
		result, err = sim.Run(ctx, sc, r.design, options)
		return cmp.Or(err, lines.Flush())
	})
	return result, err
}
