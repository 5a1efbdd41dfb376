package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/analysis/shard"
	"github.com/escrowsim/escrowsim/internal/output/atomicfile"
	"github.com/escrowsim/escrowsim/internal/output/junit"
	"github.com/escrowsim/escrowsim/sim"
)

// sweepFiles are where sweep and merge write their result, beside stdout.
type sweepFiles struct{ json, junit string }

func (f *sweepFiles) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.json, "output", "o", "", "write the JSON to this `file`, whole or not at all")
	cmd.Flags().StringVar(&f.junit, "junit", "", "write a report for CI to this `file`")
}

func (f *sweepFiles) check(inputs []string) error { return checkOutputs(inputs, f.json, f.junit) }

// reportStop writes the JUnit report of a sweep that one failure ended, lest CI read an older one.
func (f *sweepFiles) reportStop(title string, failure sim.Failure, advice string) error {
	if f.junit == "" {
		return nil
	}
	result := &sim.SweepResult{
		Verdict: sim.Inconclusive, Seeds: 1, Failures: []sim.Failure{failure}, FailedBy: map[sim.Invariant]int64{failure.Invariant: 1},
	}
	return atomicfile.Write(f.junit, func(file io.Writer) error {
		return junit.Write(file, title, result, func(sim.Failure) []string { return []string{advice} })
	})
}

// sweepReport is the one way in which sweep and merge give a result, so that they give the same bytes.
type sweepReport struct {
	*shard.Result
	sharded, oneScenario bool
}

// deliver prints the result even if a file cannot be written, since it took long to get.
func (r sweepReport) deliver(cmd *cobra.Command, files sweepFiles, asJSON bool) error {
	title := r.Shard.Title
	advice := r.Shard.Advice.For
	object := any(&r.SweepResult)
	if r.sharded {
		title = fmt.Sprintf("%s, shard %s", title, r.Shard.Shard)
		object = r.Result
	}
	var problems []error
	if files.json != "" && !r.Shard.Interrupted {
		problems = append(problems, atomicfile.Write(files.json, func(file io.Writer) error { return writeJSON(file, object) }))
	}
	if files.junit != "" {
		problems = append(problems, atomicfile.Write(files.junit, func(file io.Writer) error {
			return junit.Write(file, title, &r.SweepResult, advice)
		}))
	}
	if asJSON {
		problems = append(problems, printJSON(cmd, object))
		for _, failure := range r.FirstFailures() {
			cmd.PrintErrf("%s:\n  %s\n", failure.Invariant, strings.Join(advice(failure), "\n  "))
		}
		return errors.Join(problems...)
	}
	text := newText()
	text.Sweep(title, &r.SweepResult, r.oneScenario, advice)
	return errors.Join(append(problems, printText(cmd, text))...)
}
