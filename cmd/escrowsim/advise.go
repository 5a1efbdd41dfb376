package main

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/analysis/advise"
	"github.com/escrowsim/escrowsim/internal/output/terminal"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
)

type adviser struct {
	batch
	isolate         []string
	at, worstOutage string
	cutLinks        int
	effort          effort
}

func adviseCommand() *cobra.Command {
	var a adviser
	cmd := &cobra.Command{
		Use:   "advise SCENARIO",
		Short: "Say what each replica can spend under a partition, and for how long",
		Long: `Advise says what a partition leaves to each replica: what it is guaranteed, which
is its own balance, and its ceiling, the most that it could spend if its whole
group helped. Without --isolate, the partition is the script's at that time.

With --cut-links it tries every set of that many links, and ranks those that
disconnect the network by the demand that they strand.

Of many counters, these are about --counter, or the one with the most spends.

With --worst-outage it adds one outage of that length to the scenario: a crash,
a partition or a cut link, at many places and times. It ranks them by the sales
lost, over all counters, and prints the script of the worst.`,
		Example: `  escrowsim advise scenario.yaml --isolate us
  escrowsim advise scenario.yaml --isolate us,eu --at 20s --policy diffuse
  escrowsim advise scenario.yaml --cut-links 2
  escrowsim advise scenario.yaml --worst-outage 30s`,
		Args: scenarioArgs(true),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := a.run(cmd, args)
			if errors.Is(err, advise.ErrCutShort) {
				cmd.PrintErrln(err)
				return exitCode(exitInconclusive)
			}
			return a.locate(err)
		},
	}
	a.subject.addFlags(cmd, "the seed of the run")
	a.addCounterFlag(cmd)
	cmd.Flags().StringArrayVar(&a.isolate, "isolate", nil, "cut these `replicas` off together; repeat it for more groups")
	cmd.Flags().StringVar(&a.at, "at", "0s", "the `time` in the run at which the partition begins")
	cmd.Flags().IntVar(&a.cutLinks, "cut-links", 0, "try every set of `N` links")
	cmd.Flags().StringVar(&a.worstOutage, "worst-outage", "", "find where and when an outage of this `length` loses most")
	a.effort.addFlag(cmd, "about how many `events` to simulate for --worst-outage")
	return cmd
}

func (a *adviser) run(cmd *cobra.Command, args []string) error {
	if cmd.Flags().Changed("worst-outage") {
		return a.printOutages(cmd, args)
	}
	if cmd.Flags().Changed("effort") {
		return usageError(cmd, errors.New("--effort is for --worst-outage; leave it out"))
	}
	at, err := quantity.ParseDuration(a.at)
	if err != nil {
		return usageError(cmd, fmt.Errorf("--at: %w", err))
	}
	cutsLinks := cmd.Flags().Changed("cut-links")
	if cutsLinks && len(a.isolate) > 0 {
		return usageError(cmd, errors.New("--cut-links tries partitions of its own; leave out --isolate"))
	}
	if err := a.load(cmd, args); err != nil {
		return err
	}
	if !a.entry.Safe {
		return fmt.Errorf("design %s is not known to keep to its budgets, so it has no ceiling; use --design escrow", a.file.Design.Name)
	}
	if a.entry.Pooled {
		return fmt.Errorf("design %s keeps the counter in a pool, so budgets give it no ceiling; use --design escrow", a.file.Design.Name)
	}
	moment := advise.Subject{Scenario: a.file, Design: a.design, Options: a.options(), At: at}
	if cutsLinks {
		return a.printCuts(cmd, moment)
	}
	return a.printAdvice(cmd, moment)
}

func (a *adviser) printAdvice(cmd *cobra.Command, moment advise.Subject) error {
	sides, err := advise.ParseSides(a.file, a.isolate)
	if err != nil {
		return fmt.Errorf("--isolate: %w", err)
	}
	if len(sides) == 0 {
		sides = advise.ScriptedSides(a.file, moment.At)
	}
	advice, err := advise.Partition(cmd.Context(), moment, sides)
	if err != nil {
		return err
	}
	return printResult(cmd, a.json, advice, (*terminal.Text).Advice)
}

func (a *adviser) printCuts(cmd *cobra.Command, moment advise.Subject) error {
	cuts, err := advise.CutLinks(cmd.Context(), moment, a.cutLinks)
	if err != nil {
		return err
	}
	return printResult(cmd, a.json, cuts, (*terminal.Text).Cuts)
}

func (a *adviser) printOutages(cmd *cobra.Command, args []string) error {
	for _, flag := range []string{"isolate", "at", "cut-links"} {
		if cmd.Flags().Changed(flag) {
			return usageError(cmd, fmt.Errorf("--worst-outage chooses places and times itself; leave out --%s", flag))
		}
	}
	lasts, err := quantity.ParseDuration(a.worstOutage)
	if err != nil {
		return usageError(cmd, fmt.Errorf("--worst-outage: %w", err))
	}
	if err := a.effort.check(); err != nil {
		return usageError(cmd, err)
	}
	if err := a.load(cmd, args); err != nil {
		return err
	}
	defer runtime.KeepAlive(a.ballast())
	progress, done := a.effort.watch()
	outages, err := advise.WorstOutage(cmd.Context(), advise.Subject{Scenario: a.file, Design: a.design, Options: a.options()},
		advise.OutageOptions{Lasts: lasts, Effort: int64(a.effort), Progress: progress})
	done()
	if err != nil {
		return err
	}
	outages.Command = a.command("run", a.seed)
	return printResult(cmd, a.json, outages, (*terminal.Text).Outages)
}
