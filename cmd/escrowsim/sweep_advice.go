package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/analysis/shard"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/shrink"
)

// adviseAll gives advice even if a file cannot be written, since the result took long to get.
func (s *sweep) adviseAll(cmd *cobra.Command, result *sim.SweepResult) (shard.Advice, error) {
	advice, problems := shard.Advice{}, []error{}
	for i, failure := range result.FirstFailures() {
		lines, err := s.advise(cmd, failure, s.outDir != "" && (i == 0 || !s.failFast))
		advice[failure.Invariant] = lines
		problems = append(problems, err)
	}
	return advice, errors.Join(problems...)
}

// advise says how to look into a failure, and may shrink it into the folder of --out.
func (s *sweep) advise(cmd *cobra.Command, failure sim.Failure, shrinks bool) ([]string, error) {
	ctx := cmd.Context()
	if !slices.Contains(sim.Invariants(), failure.Invariant) {
		return []string{s.command("replay", failure.Seed)}, nil
	}
	invariant := string(failure.Invariant)
	lines := []string{s.command("replay", failure.Seed, "--invariant", invariant)}
	name := fmt.Sprintf("%s-%s", s.world(failure.Seed).Design.Name, invariant)
	byHand := s.command("shrink", failure.Seed, "--invariant", invariant, "-o", name+".yaml")
	shrinks = shrinks && ctx.Err() == nil
	if !shrinks {
		return append(lines, byHand), nil
	}
	if s.sharded { // they may share the folder
		name += fmt.Sprintf("-shard-%d", s.shard.Index)
	}
	file, err := s.shrinkTo(ctx, filepath.Join(s.outDir, name+".yaml"), failure.Seed, failure.Invariant)
	switch {
	case errors.Is(err, context.Canceled):
		return append(lines, byHand), nil
	case errors.Is(err, shrink.ErrUnpinned) || errors.Is(err, errIsInput):
		return append(lines, "not shrunk: "+err.Error()), nil
	case err != nil:
		return lines, err
	}
	file.noteBackup(cmd)
	return append(lines, "shrunk to "+file.size()+":", file.replayCommand()), nil
}

func (s *sweep) howToGoOn(done *sim.SweepResult, elapsed time.Duration) string {
	var kept []string
	if s.jobs > 0 {
		kept = append(kept, "--jobs", fmt.Sprint(s.jobs))
	}
	if s.outDir != "" {
		kept = append(kept, "--out", s.outDir)
	}
	if s.json {
		kept = append(kept, "--json")
	}
	if s.files.junit != "" {
		kept = append(kept, "--junit", s.files.junit)
	}
	text := "Interrupted."
	if s.files.json != "" {
		text = fmt.Sprintf("Interrupted, so %s was not written.", s.files.json)
	}
	if s.sharded {
		output := cmp.Or(s.files.json, fmt.Sprintf("shard-%d.json", s.shard.Index))
		kept = append(kept, "--shard", s.shard.String(), "-o", output)
		return text + " Only a whole shard can be merged. To run it again:\n  " + s.sweepCommandLine(s.seed, s.seeds, s.budget, kept...)
	}
	if s.files.json != "" {
		kept = append(kept, "-o", s.files.json)
	}
	if s.files != (sweepFiles{}) && done.Failed > 0 {
		text += " The files of the next command will leave out the failures so far."
	}
	timeLeft := s.budget
	if timeLeft > 0 {
		timeLeft = max((timeLeft - elapsed).Round(time.Second), time.Second)
	}
	return text + " To go on:\n  " + s.sweepCommandLine(s.seed+uint64(done.Seeds), s.seeds-done.Seeds, timeLeft, kept...)
}

func (s *sweep) sweepCommandLine(first uint64, seeds int64, budget time.Duration, more ...string) string {
	var words []string
	if !s.endless {
		words = append(words, "--seeds", fmt.Sprint(seeds))
	}
	if budget > 0 {
		words = append(words, "--for", quantity.FormatDuration(budget))
	}
	if s.failFast {
		words = append(words, "--fail-fast")
	}
	return s.command("sweep", first, append(words, more...)...)
}
