package main

import (
	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/sim"
)

// completeSharedFlags has the shell complete --policy and --invariant in each command that has them.
func completeSharedFlags(root *cobra.Command) {
	var policies []cobra.Completion
	for _, entry := range policy.All() {
		policies = append(policies, cobra.CompletionWithDesc(entry.Name, entry.Summary))
	}
	for _, cmd := range root.Commands() {
		// These fail, rightly, if the command lacks the flag or has its own completion.
		_ = cmd.RegisterFlagCompletionFunc("policy", cobra.FixedCompletions(policies, cobra.ShellCompDirectiveNoFileComp))
		_ = cmd.RegisterFlagCompletionFunc("invariant", completeInvariants(sim.Invariants()))
	}
}

func completeInvariants(invariants []sim.Invariant) cobra.CompletionFunc {
	var names []cobra.Completion
	for _, invariant := range invariants {
		names = append(names, string(invariant))
	}
	return cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)
}
