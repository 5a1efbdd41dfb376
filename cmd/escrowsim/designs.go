package main

import (
	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/sim"
)

func designsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "designs",
		Short:   "List the designs and policies that --design and --policy can name",
		Example: "  escrowsim designs",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if asJSON {
				return printJSON(cmd, map[string]any{"version": sim.ResultVersion, "designs": designs.All(), "policies": policy.All()})
			}
			text := newText()
			for _, entry := range designs.All() {
				safety := "unsafe"
				if entry.Safe {
					safety = "safe"
				}
				text.Linef("%-20s %-7s %s", entry.Name, safety, entry.Summary)
			}
			text.Linef("\nPolicies, which say when budget moves:")
			for _, entry := range policy.All() {
				text.Linef("%-20s %s", entry.Name, entry.Summary)
			}
			return printText(cmd, text)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func completeDesigns(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, entry := range designs.All() {
		names = append(names, cobra.CompletionWithDesc(entry.Name, entry.Summary))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
