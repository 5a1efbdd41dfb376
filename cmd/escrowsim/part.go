package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/output/atomicfile"
	"github.com/escrowsim/escrowsim/internal/output/html"
	"github.com/escrowsim/escrowsim/internal/output/story"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func (s *subject) addCounterFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.part.Counter, "counter", "", "of many counters, keep only the one of this `name`")
}

func (s *subject) addPartFlags(cmd *cobra.Command) {
	s.addCounterFlag(cmd)
	cmd.Flags().Int64Var(&s.part.Period, "period", 0, "keep only period `N`, counted from 1, whose start is then time 0")
}

// narrow replaces the scenario by the part of it that the flags name.
func (s *subject) narrow(ctx context.Context) (err error) {
	switch {
	case s.part == scenario.Part{}:
		return nil
	case s.file == nil:
		return errors.New("--counter and --period pick a part of a scenario, so give its file")
	}
	s.whole = s.file
	s.file, err = sim.PartOf(ctx, s.file, s.seed, s.part)
	return err
}

// partWords returns the flags that pick a part.
func partWords(part scenario.Part) (words []string) {
	if part.Counter != "" {
		words = append(words, "--counter="+part.Counter)
	}
	if part.Period > 0 {
		words = append(words, "--period", fmt.Sprint(part.Period))
	}
	return words
}

// focus narrows a run to one counter and one period, and draws that if a timeline is asked for.
func (r *oneRun) focus(cmd *cobra.Command, ran story.Subject) (story.Subject, error) {
	if r.window.Violation != "" && ran.Focus() != (scenario.Part{}) {
		ran.Violation = cmp.Or(story.Choose(ran.Result, r.window.Violation), ran.Violation)
	}
	worst := ran.Focus()
	part := worst
	part.Period = cmp.Or(r.window.IntoPeriod(ran.Scenario), worst.Period)
	one, err := ran.Narrow(cmd.Context(), part, r.design, r.options())
	if err != nil {
		return one, err
	}
	var whole *html.Whole
	if r.whole != nil || part != (scenario.Part{}) {
		whole = &html.Whole{File: cmp.Or(r.whole, ran.Scenario), Ran: ran, Why: ran.Why(one), Command: r.commandFor(cmd.Name())}
	}
	switch {
	case whole == nil:
	case part == scenario.Part{}:
		whole.Why = "as the command asked"
	default:
		if part != worst {
			whole.Why = "where --window begins"
		}
		flags := strings.TrimPrefix(commandLine(partWords(part)...), "escrowsim ")
		cmd.PrintErrf("note: what is shown step by step is %s; it is picked by %s\n", whole.Describe(one.Scenario.Part), flags)
	}
	if r.htmlPath == "" {
		return one, nil
	}
	return one, r.draw(cmd, one, whole, partWords(part))
}

// commandFor returns a function that gives the command line for any part of the scenario.
func (s *subject) commandFor(name string) func(scenario.Part) string {
	return func(part scenario.Part) string {
		other := *s
		other.part = part
		return other.command(name, s.seed)
	}
}

func (r *oneRun) draw(cmd *cobra.Command, one story.Subject, whole *html.Whole, flags []string) error {
	if one.Violation != nil && cmd.Flags().Changed("invariant") {
		flags = append(flags, "--invariant", string(one.Violation.Invariant))
	}
	timeline := html.Timeline{
		Scenario: one.Scenario, Design: r.design, Run: r.options(), Result: one.Result, Violation: one.Violation,
		Window: r.window, Command: r.command(cmd.Name(), r.seed, flags...), Whole: whole,
	}
	return atomicfile.Write(r.htmlPath, func(file io.Writer) error {
		note, err := timeline.Write(cmd.Context(), file)
		if note != "" {
			cmd.PrintErrln("note:", note)
		}
		return err
	})
}
