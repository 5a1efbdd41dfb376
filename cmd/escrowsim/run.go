package main

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/output/atomicfile"
	"github.com/escrowsim/escrowsim/internal/output/story"
	"github.com/escrowsim/escrowsim/internal/output/trace"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// oneRun is what the commands that run a single seed share.
type oneRun struct {
	subject
	tracePath string
	timeline  timelineFlags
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
			outcome := cmp.Or(r.draw(cmd, sc, result, story.Choose(result, "")), exitFor(result.Verdict))
			advice := ""
			if result.Verdict == sim.Fail || len(result.Violations) > 0 {
				advice = "To see it step by step:\n  " + r.command("replay", r.seed)
			}
			if r.json {
				if advice != "" {
					cmd.PrintErrln(advice)
				}
				return cmp.Or(printJSON(cmd, result), outcome)
			}
			text := newText()
			if text.Run(sc, result); advice != "" {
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
	cmd.Flags().StringVar(&r.tracePath, "trace", "", "write every event to this `file`, as JSON lines")
	r.timeline.add(cmd)
}

func (r *oneRun) run(cmd *cobra.Command, args []string) (*scenario.Scenario, *sim.Result, error) {
	if err := r.timeline.check(cmd); err != nil {
		return nil, nil, err
	}
	if err := r.load(cmd, args); err != nil {
		return nil, nil, err
	}
	if err := checkOutputs(r.inputs(), r.tracePath, r.timeline.path); err != nil {
		return nil, nil, err
	}
	sc := r.world(r.seed)
	result, err := r.simulate(cmd.Context(), sc)
	if err != nil {
		return nil, nil, r.locate(err)
	}
	for _, unapplied := range result.Unapplied {
		if step := sc.Script[unapplied.Index]; step.Source.Line > 0 {
			cmd.PrintErrf("note: %s: this step never applied\n", step.Source)
		}
	}
	return sc, result, nil
}

func (r *oneRun) simulate(ctx context.Context, sc *scenario.Scenario) (result *sim.Result, err error) {
	options := r.options()
	if r.tracePath == "" {
		return sim.Run(ctx, sc, r.design, options)
	}
	err = atomicfile.Write(r.tracePath, func(file io.Writer) error {
		lines := trace.NewWriter(file, sc)
		options.Observe = lines.Observe
		result, err = sim.Run(ctx, sc, r.design, options)
		return cmp.Or(err, lines.Flush())
	})
	return result, err
}
