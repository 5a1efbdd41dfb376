package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/analysis/inventory"
	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/designs/escrowd"
	"github.com/escrowsim/escrowsim/internal/output/terminal"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
)

func checkCommand() *cobra.Command {
	var s subject
	cmd := &cobra.Command{
		Use:   "check SCENARIO",
		Short: "Validate a scenario, and show what was read from it and its data files",
		Long: `Check reports the mistakes in a scenario, each with its line. If there is none, it
shows the replicas, the links, the demand, and the rows that were kept and skipped.`,
		Example: `  escrowsim check scenario.yaml
  escrowsim check scenario.yaml --json`,
		Args: scenarioArgs(true),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := s.check(cmd, args); err != nil {
				return err
			}
			return printResult(cmd, s.json, inventory.Of(s.file), (*terminal.Text).Inventory)
		},
	}
	cmd.Flags().BoolVar(&s.json, "json", false, "print one JSON object")
	return cmd
}

func (s *subject) check(cmd *cobra.Command, args []string) error {
	err := s.load(cmd, args)
	switch {
	case err != nil && s.file != nil && isOwnDesign(s.file.Design.Name):
		note := "the design " + wording.Quote(s.file.Design.Name) + " is not built in, so its policy and settings were not checked; run it with --exec, or from Go"
		s.file.Notes = append(s.file.Notes, note)
		cmd.PrintErrln("note:", note)
		return nil
	case err != nil:
		return err
	}
	// Only a design can judge its policy and settings. The run ends there, before it takes memory for its replicas.
	accepted := errors.New("accepted")
	_, err = sim.Run(cmd.Context(), s.file, func(config *node.Config) (func() node.Node, error) {
		_, err := s.design(config)
		return nil, cmp.Or(err, accepted)
	}, s.options())
	if errors.Is(err, accepted) {
		return nil
	}
	return s.locate(err)
}

// noteOtherPeriods warns that the design escrowd is given the scenario's periods, where the server would keep its own.
func (s *subject) noteOtherPeriods(cmd *cobra.Command) {
	if s.entry.Name != designs.Server {
		return
	}
	if note := escrowd.OtherPeriods(s.file); note != "" {
		s.file.Notes = append(s.file.Notes, note)
		cmd.PrintErrln("note:", note)
	}
}

// isOwnDesign reports a name that is neither a built-in design's nor a slip in typing one.
func isOwnDesign(name string) bool {
	var builtIn []string
	for _, entry := range designs.All() {
		builtIn = append(builtIn, entry.Name)
	}
	_, isNear := wording.Nearest(name, builtIn)
	return !isNear
}
