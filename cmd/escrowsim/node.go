package main

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/external/lockstep"
)

func nodeCommand() *cobra.Command {
	var designFlag string
	cmd := &cobra.Command{
		Use:   "node",
		Short: "Serve a built-in design over the node protocol, as the reference for --exec",
		Long: `Node reads inputs from stdin and prints a reply to each, as JSON lines, the way
that a program of your own would under --exec. docs/node-protocol.md describes them.`,
		Example: `  escrowsim run scenario.yaml --exec 'escrowsim node'
  escrowsim sweep --exec 'escrowsim node --design add-deltas'
  escrowsim run scenario.yaml --exec 'tee -a inputs.jsonl | escrowsim node'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := designs.Find(cmp.Or(designFlag, "escrow")); err != nil {
				return err
			}
			signal.Reset()        // it has nothing to save, and a read cannot be interrupted
			runtime.GOMAXPROCS(1) // it has one goroutine, and waking idle threads would cost more than they save
			if isTerminal(os.Stdin) {
				cmd.PrintErrln("note: reading inputs from the terminal; see escrowsim node --help")
			}
			err := lockstep.Serve(cmd.InOrStdin(), cmd.OutOrStdout(), func(asked string) (lockstep.Served, error) {
				entry, err := designs.Find(cmp.Or(designFlag, asked, "escrow"))
				return lockstep.Served{Name: entry.Name, Design: entry.Design}, err
			})
			if err != nil {
				return fmt.Errorf("%w; see docs/node-protocol.md", err)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&designFlag, "design", "", "the design to serve (default: the one that the simulator asks for)")
	_ = cmd.RegisterFlagCompletionFunc("design", completeDesigns)
	return cmd
}
