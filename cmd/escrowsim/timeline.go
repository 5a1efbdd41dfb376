package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/output/atomicfile"
	"github.com/escrowsim/escrowsim/internal/output/html"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// timelineFlags ask for a run to be drawn.
type timelineFlags struct {
	path   string
	window html.Window
}

func (f *timelineFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.path, "html", "", "draw the run as a timeline in this `file`, a page that works offline")
	cmd.Flags().Var(&f.window, "window", "the times that --html shows in detail, as in 12s..14s (default: all that fits, around the violation or from the start)")
}

func (f *timelineFlags) check(cmd *cobra.Command) error {
	if f.window.IsSet() && f.path == "" {
		return usageError(cmd, errors.New("--window chooses part of a timeline, so it needs --html FILE"))
	}
	return nil
}

// draw writes the timeline, if one is asked for.
func (r *oneRun) draw(cmd *cobra.Command, sc *scenario.Scenario, result *sim.Result, violation *sim.Violation) error {
	if r.timeline.path == "" {
		return nil
	}
	timeline := html.Timeline{
		Scenario: sc, Design: r.design, Run: r.options(), Result: result, Violation: violation,
		Window: r.timeline.window, Command: r.command(cmd.Name(), r.seed),
	}
	if violation != nil && cmd.Flags().Changed("invariant") {
		timeline.Command = r.command(cmd.Name(), r.seed, "--invariant", string(violation.Invariant))
	}
	return atomicfile.Write(r.timeline.path, func(file io.Writer) error {
		note, err := timeline.Write(cmd.Context(), file)
		if note != "" {
			cmd.PrintErrln("note:", note)
		}
		return err
	})
}
