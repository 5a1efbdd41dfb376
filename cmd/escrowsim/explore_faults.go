package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/exhaust"
	"github.com/escrowsim/escrowsim/internal/external"
	"github.com/escrowsim/escrowsim/internal/output/atomicfile"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/sim"
)

// faultSearch is explore with a scenario.
type faultSearch struct {
	batch
	faults int
	output string
}

// faultFlags are the flags of explore that need a scenario.
var faultFlags = []string{"faults", "output", "policy", "exec", "exec-timeout", "max-events", "jobs"}

func (f *faultSearch) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVar(&f.faults, "faults", 2, "with a scenario: the most faults in one run")
	flags.StringVarP(&f.output, "output", "o", "", "with a scenario: write a failure to this `file`")
	flags.StringVar(&f.policyFlag, "policy", "", "with a scenario: when budget moves, in place of its own")
	f.exec.addFlags(cmd)
	flags.Int64Var(&f.maxEvents, "max-events", 0, "with a scenario: end the search at a longer run (default 1e6)")
	flags.IntVar(&f.jobs, "jobs", 0, "with a scenario: how many to run at once (default: one on each core)")
}

func (f *faultSearch) run(cmd *cobra.Command, args []string, only string) error {
	var invariant invariantFlag
	if err := invariant.Set(only); only != "" && err != nil {
		return usageError(cmd, fmt.Errorf("--invariant: %w", err))
	}
	f.seeds = 1
	if f.faults < 0 {
		return usageError(cmd, errors.New("--faults must not be negative"))
	}
	if err := f.checkFlags(cmd); err != nil {
		return usageError(cmd, err)
	}
	limit := f.maxEvents
	if err := f.load(cmd, args); err != nil {
		return err
	}
	if err := checkOutputs(f.inputs(), f.output); err != nil {
		return err
	}
	defer runtime.KeepAlive(f.ballast())
	progress, erase := faultProgress()
	result, err := exhaust.Search(cmd.Context(), f.file, f.design, exhaust.Options{
		Faults: f.faults, Invariant: sim.Invariant(invariant), Jobs: f.jobs, MaxEvents: limit, Progress: progress,
	})
	if erase(); result == nil {
		return f.locate(err)
	}
	if fault, ok := errors.AsType[*external.Fault](err); ok && result.Failure != nil {
		invariant, _ := f.exec.started.advise(fault)
		result.Failure.Violation = sim.Violation{Invariant: invariant, Step: fault.Step, Detail: fault.Detail}
	}
	return cmp.Or(f.print(cmd, result), exitFor(result.Verdict))
}

func (f *faultSearch) print(cmd *cobra.Command, result *exhaust.Result) error {
	var file []byte
	var saving error
	if result.Failure != nil {
		if file, saving = result.Failure.File(); saving == nil && f.output != "" {
			written := shrunkFile{Path: f.output}
			written.Backup, saving = atomicfile.WriteWithBackup(f.output, file)
			written.noteBackup(cmd)
		}
	}
	if f.json {
		return cmp.Or(printJSON(cmd, result), saving)
	}
	text := newText()
	switch text.Placements(result); {
	case result.Failure == nil:
	case f.output != "" && saving == nil:
		text.Linef("\nTo see it step by step:\n  %s", f.commandLine("replay", asArgument(f.output)))
	default:
		text.Linef("\nAs a scenario, which -o FILE writes:\n\n%s", file)
	}
	return cmp.Or(printText(cmd, text), saving)
}

func faultProgress() (progress func(faults int, done, total int64), erase func()) {
	if !isTerminal(os.Stderr) {
		return nil, func() {}
	}
	bar, started, level := newProgressBar(100), time.Now(), 0
	return func(faults int, done, total int64) {
		if time.Since(started) < time.Second {
			return
		}
		if faults != level {
			level = faults
			bar.Reset()
			bar.Describe("placing " + figures.Count(int64(faults), "fault"))
		}
		_ = bar.Set64(99 * done / total)
	}, func() { _ = bar.Clear() }
}
