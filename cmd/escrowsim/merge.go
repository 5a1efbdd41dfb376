package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/analysis/shard"
)

func mergeCommand() *cobra.Command {
	var (
		files  sweepFiles
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "merge FILE...",
		Short: "Join the shards of a sweep into the result of the whole",
		Long: `Merge reads the JSON of every shard of one sweep, in any order, and prints what
a single sweep would have, with the same exit code. A folder stands for its .json
files. Merge runs nothing, and needs no scenario.

It exits 2, and names them, if shards are missing, repeated, cut short, or from
another scenario, build or set of flags.`,
		Example: `  escrowsim sweep --seeds 20000 --shard 0/2 -o shard-0.json
  escrowsim sweep --seeds 20000 --shard 1/2 -o shard-1.json
  escrowsim merge shard-0.json shard-1.json --junit report.xml`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return usageError(cmd, errors.New("merge needs the shards' files, or their folder"))
			}
			if err := files.check(shard.Files(paths)); err != nil {
				return err
			}
			whole, err := shard.Merge(paths)
			if err != nil {
				return err
			}
			report := sweepReport{Result: whole, oneScenario: whole.Shard.Plan.Scenario != ""}
			return cmp.Or(report.deliver(cmd, files, asJSON), exitFor(whole.Verdict))
		},
	}
	files.addFlags(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}
