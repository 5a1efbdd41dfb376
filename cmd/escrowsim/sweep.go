package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/analysis/shard"
	"github.com/escrowsim/escrowsim/internal/output/terminal"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/sim"
)

type sweep struct {
	batch
	files                      sweepFiles
	outDir, shardFlag, forFlag string
	failFast                   bool

	shard            shard.Shard
	sharded, endless bool // endless: only the time budget ends it
	budget           time.Duration
}

func sweepCommand() *cobra.Command {
	var s sweep
	cmd := &cobra.Command{
		Use:   "sweep [SCENARIO]",
		Short: "Run many seeds on all cores, and list those that fail",
		Long: `Sweep runs consecutive seeds. Without a scenario, each seed draws a world of its
own: size, links, budgets, demand, and which faults there are at all.

The result does not depend on --jobs. With --for, the sweep ends when the time is
up, or after --seeds if that is given too, and passes if all that it covered passed.
Ctrl-C prints what has finished, and the command that goes on from there.
With --fail-fast, the lowest seed that fails is the last; a shard ends at its own.

With --shard, it runs one share of the seeds, and merge joins the shares' JSON.
In a Slurm job array, --shard auto numbers the tasks from 0, and --shard auto/N
takes the task's own number for I.`,
		Example: `  escrowsim sweep --seeds 100000
  escrowsim sweep --for 10m
  escrowsim sweep scenario.yaml --seeds 200 --junit report.xml
  escrowsim sweep --design send-before-sync --out failures
  escrowsim sweep --seeds 1000000 --shard 0/4 -o shard-0.json`,
		Args: scenarioArgs(false),
		RunE: s.run,
	}
	s.addFlags(cmd, 1000, "how many seeds to run, in all shards together")
	s.files.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&s.forFlag, "for", "", "run until this `time` is up, such as 90s, 10m or 2d")
	flags.StringVar(&s.shardFlag, "shard", "", "run share `I/N` of the seeds, with I from 0; or auto, under Slurm")
	flags.StringVar(&s.outDir, "out", "", "shrink the first failure of each invariant into this `folder`")
	flags.BoolVar(&s.failFast, "fail-fast", false, "end at the first seed that fails, and shrink only its first failure")
	return cmd
}

func (s *sweep) run(cmd *cobra.Command, args []string) error {
	if err := s.readFlags(cmd); err != nil {
		return usageError(cmd, err)
	}
	if err := s.load(cmd, args); err != nil {
		return err
	}
	// The folder comes first, since the files may be in it.
	if err := cmp.Or(makeFolder("--out", s.outDir), s.files.check(s.inputs())); err != nil {
		return err
	}
	label, err := s.label()
	if err != nil {
		return err
	}

	s.exec.onFault = func(failure sim.Failure, advice string) error {
		return s.files.reportStop(label.Title, failure, advice)
	}
	began := time.Now()
	result, err := s.sweep(cmd.Context())
	if result == nil {
		return s.locate(err)
	}
	elapsed := time.Since(began)
	label.Interrupted = err != nil
	label.Advice, err = s.adviseAll(cmd, result)

	report := sweepReport{Result: &shard.Result{SweepResult: *result, Shard: label}, sharded: s.sharded, oneScenario: s.file != nil}
	err = errors.Join(err, report.deliver(cmd, s.files, s.json))
	if isTerminal(os.Stdout) {
		cmd.PrintErrln()
	}
	cmd.PrintErrln("Swept", terminal.Pace(result, elapsed)+".")
	switch {
	case label.Interrupted:
		cmd.PrintErrln(s.howToGoOn(result, elapsed))
	case result.Seeds == 0 && result.Verdict == sim.Inconclusive:
		cmd.PrintErrln("The time was up before one seed had finished; give --for more.")
	}
	return cmp.Or(err, exitFor(result.Verdict))
}

func (s *sweep) readFlags(cmd *cobra.Command) (err error) {
	given := cmd.Flags().Changed
	s.sharded = given("shard")
	s.shard = shard.Whole
	if s.sharded {
		if s.shard, err = shard.Parse(s.shardFlag, os.Getenv); err != nil {
			return fmt.Errorf("--shard: %w", err)
		}
	}
	if given("for") {
		if s.budget, err = quantity.ParseDuration(s.forFlag); err != nil {
			return fmt.Errorf("--for: %w", err)
		}
		if s.budget <= 0 {
			return errors.New("--for must be above zero")
		}
	}
	s.endless = given("for") && !given("seeds")
	if s.endless {
		s.seeds = int64(min(uint64(s.shard.Plenty()-1), math.MaxUint64-s.seed)) + 1
	}
	return s.checkFlags(cmd)
}

// label describes the sweep. Only a shard needs a plan, which takes some time to make.
func (s *sweep) label() (shard.Label, error) {
	label := shard.Label{Shard: s.shard, Title: s.title(), Command: s.sweepCommandLine(s.seed, s.seeds, s.budget)}
	if !s.sharded {
		return label, nil
	}
	world := s.world(s.seed)
	label.Plan = shard.Plan{
		Design: shard.Describe(world.Design), Exec: s.exec.command, MaxEvents: s.maxEvents, First: s.seed, Seeds: s.seeds, For: s.budget,
		FailFast: s.failFast,
	}
	if s.file != nil || s.policyFlag != "" {
		label.Plan.Policy = shard.Describe(world.Policy)
	}
	var err error
	if label.Plan.Build, err = shard.Build(buildVersion()); err != nil {
		return label, fmt.Errorf("%w; a shard records a hash of the executable, so let it be read", err)
	}
	if s.file != nil {
		label.Plan.Scenario, err = shard.Fingerprint(s.file)
	}
	return label, err
}

func (s *sweep) title() string {
	if s.file != nil {
		return fmt.Sprintf("%s (%s, %s)", s.file.Name, s.file.Design.Name, s.file.Policy.Name)
	}
	if s.policyFlag != "" {
		return fmt.Sprintf("swarm (%s, %s)", s.world(s.seed).Design.Name, s.policyFlag)
	}
	return fmt.Sprintf("swarm (%s)", s.world(s.seed).Design.Name)
}

func (s *sweep) sweep(ctx context.Context) (*sim.SweepResult, error) {
	before, own := s.shard.Share(s.seeds)
	options := sim.SweepOptions{First: s.seed + uint64(before), Seeds: own, Offset: before, Jobs: s.jobs, MaxEvents: s.maxEvents, FailFast: s.failFast}
	if s.budget > 0 {
		timeUp := make(chan struct{})
		defer time.AfterFunc(s.budget, func() { close(timeUp) }).Stop()
		options.Stop = timeUp
	}
	defer runtime.KeepAlive(s.ballast())
	if isTerminal(os.Stderr) && own > 0 {
		bar := s.progressBar(own)
		options.Progress = func(done int64) { _ = bar.Set64(done) }
		defer func() { _ = bar.Clear() }()
	} else if !s.endless {
		progress, end := logProgress(os.Stderr, firstProgressLine)
		options.Progress = func(done int64) { progress(done, own) }
		defer end()
	}
	result, err := sim.Sweep(ctx, s.world, s.design, options)
	if result != nil && own == 0 {
		result.Verdict = sim.Pass // there are more shards than seeds, and this one has done its share
	}
	return result, err
}

func (s *sweep) progressBar(seeds int64) *progressbar.ProgressBar {
	if s.endless {
		seeds = -1
	}
	return newProgressBar(seeds, progressbar.OptionShowCount(), progressbar.OptionShowIts(), progressbar.OptionSetItsString("seeds"),
		progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
}
