package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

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
