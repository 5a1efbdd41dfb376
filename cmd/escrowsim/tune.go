package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/analysis/tune"
	"github.com/escrowsim/escrowsim/internal/output/atomicfile"
	"github.com/escrowsim/escrowsim/internal/output/terminal"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/sim"
)

// effort is how many events a search may simulate.
type effort int64

func (e *effort) addFlag(cmd *cobra.Command, usage string) {
	cmd.Flags().Int64Var((*int64)(e), "effort", 60_000_000, usage)
}

func (e effort) check() error {
	const least, most = 100_000, 1_000_000_000_000
	if e < least || e > most {
		return errors.New("--effort counts events; give from 1e5 to 1e12")
	}
	return nil
}

// watch shows how much of the effort is spent, until done is called.
func (e effort) watch() (progress func(events int64), done func()) {
	tell, done := showProgress()
	return func(events int64) { tell(events, int64(e)) }, done
}

type tuner struct {
	batch
	effort      effort
	compare     []string
	maxP99, out string
}

func tuneCommand() *cobra.Command {
	var t tuner
	cmd := &cobra.Command{
		Use:   "tune SCENARIO",
		Short: "Find the design, policy and settings that lose the fewest sales",
		Long: `Tune searches the safe designs, their policies and settings, the first budgets and
the place of a leader for the least lost sales, within the scenario's limits. It
ranks as report does, checks its pick against the scenario's own choice under
seeds that it did not search, and gives the same answer each time.

It exits 1 if the pick does not meet the limits.`,
		Example: `  escrowsim tune scenario.yaml
  escrowsim tune scenario.yaml --max-p99 200ms -o tuned.yaml
  escrowsim tune scenario.yaml --compare escrow/diffuse,lease:leader=eu`,
		Args: scenarioArgs(true),
		RunE: t.run,
	}
	t.addFlags(cmd, 20, "how many seeds to check the pick under; if not given, a long run has fewer")
	flags := cmd.Flags()
	flags.StringSliceVar(&t.compare, "compare", nil, "search only these `rows`, each DESIGN[/POLICY][:SETTING=VALUE]; a setting that is given stays")
	flags.StringVar(&t.maxP99, "max-p99", "", "the longest `wait` for an answer, at p99 (default: the scenario's expect.max_answer_p99)")
	flags.StringVarP(&t.out, "out", "o", "", "write the scenario that it advises to this `file`")
	t.effort.addFlag(cmd, "about how many `events` to simulate")
	return cmd
}

func (t *tuner) readFlags(cmd *cobra.Command) (tune.Options, error) {
	const mostSeeds = 1_000_000
	options := tune.Options{Compare: t.compare, Effort: int64(t.effort), FitSeeds: !cmd.Flags().Changed("seeds")}
	if cmd.Flags().Changed("max-p99") {
		limit, err := quantity.ParseDuration(t.maxP99)
		if err != nil {
			return options, fmt.Errorf("--max-p99: %w", err)
		}
		options.MaxP99 = &limit
	}
	switch {
	case options.MaxP99 != nil && *options.MaxP99 < 0:
		return options, errors.New("--max-p99 must not be below zero")
	case cmd.Flags().Changed("compare") && len(t.compare) == 0:
		return options, errors.New("--compare names no row")
	case cmd.Flags().Changed("out") && t.out == "":
		return options, errors.New("-o names no file")
	case t.seeds > mostSeeds:
		return options, fmt.Errorf("--seeds must be at most %d", mostSeeds)
	}
	return options, cmp.Or(t.effort.check(), t.checkFlags(cmd))
}

func (t *tuner) run(cmd *cobra.Command, args []string) error {
	options, err := t.readFlags(cmd)
	if err != nil {
		return usageError(cmd, err)
	}
	if err := t.load(cmd, args); err != nil {
		return err
	}
	if err := checkOutputs(t.inputs(), t.out); err != nil {
		return err
	}
	var draft *tune.Draft
	if t.out != "" {
		if draft, err = tune.NewDraft(t.path, t.out); err != nil {
			return err
		}
	}
	result, err := t.search(cmd, options)
	if none, is := errors.AsType[*tune.NoPickError](err); is {
		cmd.PrintErrln(err)
		return exitFor(none.Verdict)
	}
	if err != nil {
		return err
	}
	if t.out == "" {
		result.Server.Lead(result.ChangesTo(t.written()), serveCommand(t.path))
	} else {
		result.Server.Lead([]compare.Change{}, serveCommand(t.out))
	}
	if t.json {
		for _, sentence := range slices.Concat([]string{result.Why, result.Tradeoff()}, result.Warnings, result.Assumptions) {
			if sentence != "" {
				cmd.PrintErrln("note:", sentence)
			}
		}
	}
	// The result is printed even if the file cannot be written, since it took long to get.
	return cmp.Or(errors.Join(printResult(cmd, t.json, result, (*terminal.Text).Tuning), t.write(cmd, draft, result)), exitFor(result.Verdict))
}

func (t *tuner) search(cmd *cobra.Command, options tune.Options) (*tune.Result, error) {
	defer runtime.KeepAlive(t.ballast())
	progress, done := t.effort.watch()
	defer done()
	options.File = t.path
	options.Progress = progress
	options.Sweep = sim.SweepOptions{First: t.seed, Seeds: t.seeds, Jobs: t.jobs, MaxEvents: t.maxEvents}
	return tune.Run(cmd.Context(), t.file, t.design, options)
}

func (t *tuner) write(cmd *cobra.Command, draft *tune.Draft, result *tune.Result) error {
	if draft == nil {
		return nil
	}
	switch result.Verdict {
	case sim.Fail:
		cmd.PrintErrf("%s is not written, since the pick failed.\n", t.out)
		return nil
	case sim.Inconclusive:
		cmd.PrintErrf("%s is not written, since the check was cut short.\n", t.out)
		return nil
	}
	text, err := draft.Adopt(result)
	if err != nil {
		return err
	}
	written := shrunkFile{Path: t.out}
	if written.Backup, err = atomicfile.WriteWithBackup(t.out, text); err != nil {
		return err
	}
	written.noteBackup(cmd)
	isPick := result.Outcome == tune.Better
	what := "the scenario's own choice"
	if isPick {
		what = "the pick"
	}
	words := []string{"report", asArgument(t.out), "--seed", fmt.Sprint(t.seed), "--seeds", fmt.Sprint(result.Best.Seeds)}
	if !isPick || !slices.ContainsFunc(result.Changes, func(c compare.Change) bool { return c.Key == "design" }) {
		words = append(words, t.exec.words()...)
	}
	cmd.PrintErrf("\nWrote %s, with %s. To see it beside its rivals:\n  %s\n", t.out, what, commandLine(words...))
	return nil
}
