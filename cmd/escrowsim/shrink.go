package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/output/atomicfile"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/shrink"
)

func shrinkCommand() *cobra.Command {
	var (
		s         subject
		invariant invariantFlag
		path      string
	)
	cmd := &cobra.Command{
		Use:   "shrink [SCENARIO] --seed N -o FILE",
		Short: "Turn a failing seed into a tiny scenario that can be kept as a test",
		Long: `Shrink writes a scenario with a short script and no randomness, which breaks the
same invariant under any seed. Without a scenario, the seed draws one.

The file is a regression test: run exits 1 on it until the flaw is mended.
If FILE holds something else, that is kept as FILE.1.bak, or the next free number.

Shrink exits 0 if it wrote the file, 2 if the seed does not fail, and 3 if a
limit came first, or it found no script that repeats the failure.`,
		Example: `  escrowsim shrink scenario.yaml --design borrower-writes -o small.yaml
  escrowsim shrink --design add-deltas --seed SEED --invariant floor -o duplicate.yaml`,
		Args: scenarioArgs(false),
		RunE: func(cmd *cobra.Command, args []string) error {
			if path == "" {
				return usageError(cmd, errors.New("shrink needs -o FILE, to write the scenario to"))
			}
			if err := s.load(cmd, args); err != nil {
				return err
			}
			file, err := s.shrinkTo(cmd.Context(), path, s.seed, sim.Invariant(invariant))
			switch {
			case errors.Is(err, shrink.ErrHolds):
				return fmt.Errorf("seed %d: %w; find a seed that fails with: %s", s.seed, err, s.command("sweep", s.seed))
			case errors.Is(err, shrink.ErrCutShort):
				cmd.PrintErrf("seed %d: %v; see --max-events\n", s.seed, err)
				return exitCode(exitInconclusive)
			case errors.Is(err, shrink.ErrUnpinned):
				cmd.PrintErrf("%v; try another seed that fails\n", err)
				return exitCode(exitInconclusive)
			case err != nil:
				return s.locate(err)
			}
			file.noteBackup(cmd)
			if s.json {
				return printJSON(cmd, file)
			}
			text := newText()
			text.Linef("%s breaks %s with %s:\n  %s\n\nTo see it step by step:\n  %s",
				path, file.Invariant, file.size(), file.Detail, file.replayCommand())
			return printText(cmd, text)
		},
	}
	s.addFlags(cmd, "the seed that fails")
	s.addPartFlags(cmd)
	cmd.Flags().Var(&invariant, "invariant", "the invariant that must go on breaking (default: the first that breaks)")
	cmd.Flags().StringVarP(&path, "output", "o", "", "the `file` to write")
	return cmd
}

// shrunkFile describes a shrunk failure that has been written.
type shrunkFile struct {
	Version   int           `json:"version"`
	Path      string        `json:"file"`
	Invariant sim.Invariant `json:"invariant"`
	Detail    string        `json:"detail"`
	Replicas  int64         `json:"replicas"`
	Steps     int64         `json:"steps"`
	// Backup holds what the file held before, if that was something else.
	Backup string `json:"backup,omitempty"`
	replay string
}

func (f *shrunkFile) size() string {
	return figures.Count(f.Replicas, "replica") + " and " + figures.Count(f.Steps, "step")
}

func (f *shrunkFile) noteBackup(cmd *cobra.Command) {
	if f.Backup != "" {
		cmd.PrintErrf("note: what %s held before is kept as %s\n", f.Path, f.Backup)
	}
}

func (f *shrunkFile) replayCommand() string { return f.replay }

func (s *subject) shrinkTo(ctx context.Context, path string, seed uint64, invariant sim.Invariant) (*shrunkFile, error) {
	if err := checkOutputs(s.inputs(), path); err != nil {
		return nil, err
	}
	progress, erase := showProgress()
	options := shrink.Options{Seed: seed, Invariant: invariant, MaxEvents: s.maxEvents, Progress: progress}
	failure, err := shrink.Shrink(ctx, s.world(seed), s.design, options)
	erase()
	if err != nil {
		return nil, err
	}
	data, err := failure.File()
	if err != nil {
		return nil, err
	}
	backup, err := atomicfile.WriteWithBackup(path, data)
	if err != nil {
		return nil, err
	}
	sc, v := failure.Scenario, failure.Violation
	replay := s.commandLine("replay", asArgument(path), "--invariant", string(v.Invariant))
	return &shrunkFile{sim.ResultVersion, path, v.Invariant, v.Detail, int64(len(sc.Replicas)), int64(len(sc.Script)), backup, replay}, nil
}
