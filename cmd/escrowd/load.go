package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/cmd/escrowd/internal/clusterfile"
	"github.com/escrowsim/escrowsim/cmd/escrowd/internal/stock"
	"github.com/escrowsim/escrowsim/internal/text/figures"
)

func loadCommand() *cobra.Command {
	var patience time.Duration
	cmd := &cobra.Command{
		Use:   "load CLUSTER_FILE DIR",
		Short: "Post the batches that init --scenario wrote",
		Long: `load posts each file MEMBER.N.json in a folder to /v1/batch at that member, and again until
all of it has taken effect. Every member must be up. Deposits have keys, so a second load
changes nothing for as long as keys are kept: key_lifetime, a day by default.`,
		Example: "  escrowd load cluster.yaml stock",
		Args:    takes(2, "a cluster file and a folder of batches"),
		RunE: func(cmd *cobra.Command, args []string) error {
			cluster, err := clusterfile.Load(args[0])
			if err != nil {
				return err
			}
			loaded, err := stock.Load(cmd.Context(), cluster, args[1], patience)
			if errors.Is(err, stock.ErrUnfinished) {
				cmd.PrintErrln(err)
				return exitCode(exitFault)
			} else if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Loaded %s, of which %s had been before.\n",
				figures.Count(int64(loaded.New+loaded.Repeated), "operation"), figures.Grouped.Sprint(loaded.Repeated))
			return err
		},
	}
	cmd.Flags().DurationVar(&patience, "wait", time.Minute, "how long to try a batch that makes no progress")
	return cmd
}
