// Command escrowd serves escrow counters over HTTP, as one member of a cluster.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/mesh"
)

// The exit codes, beside 0. Only exitFault is for what may pass by itself, so a supervisor restarts after no other.
const (
	exitFault = iota + 1
	exitBadInput
	exitHalted
)

// exitCode ends a command that has already said why.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func main() {
	abortOnCrash()
	// SIGTERM is caught for good, since wrappers such as timeout send it twice.
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	context.AfterFunc(ctx, stop) // during a stop, Ctrl-C kills
	err := rootCommand().ExecuteContext(ctx)
	if code, isTold := errors.AsType[exitCode](err); isTold {
		os.Exit(int(code))
	} else if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(exitBadInput)
	}
}

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "escrowd",
		Short: "Serve escrow counters over HTTP",
		Long: `escrowd is one member of a cluster that keeps counters, such as stock or quota, from
falling below zero. It runs the protocol that escrowsim simulates.

It exits 0 after a clean stop, 1 on a fault such as a failed write, 2 on bad input,
and 3 if its folder must not be served, which a restart does not change. A crash ends it
by SIGABRT.`,
		Example: `  escrowd init
  escrowd serve cluster.yaml --as us --data data/us`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		root.Version = info.Main.Version
	}
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(initCommand(), serveCommand(), loadCommand(), declareRestoredCommand())
	return root
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

func takes(count int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != count {
			return usageError(cmd, fmt.Errorf("%s takes %s", cmd.Name(), what))
		}
		return nil
	}
}

func declareRestoredCommand() *cobra.Command {
	var restore mesh.Restore
	cmd := &cobra.Command{
		Use:   "declare-restored DIR",
		Short: "Make a restored, copied or damaged folder safe to serve, and give up its budget",
		Long: `Run this once, while the member is stopped, on a folder that was restored from a backup
or copied, or that serve refuses as damaged or out of date.

The member then joins anew, with no budget, once all others have answered it. What it held
is lost to the cluster, as nobody knows how much of that was spent. So a folder that has not
been shown to be out of date or damaged is refused, unless you add --force.`,
		Example: "  escrowd declare-restored data/us",
		Args:    takes(1, "a member's folder"),
		RunE: func(cmd *cobra.Command, args []string) error {
			restore.Dir = args[0]
			if err := restore.Declare(); errors.Is(err, mesh.ErrLosesBudget) {
				return fmt.Errorf("%w; serve it as it is, or add --force to give that up", err)
			} else if err != nil {
				return err
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s will join anew, with no budget, once all other members have answered it.\n", args[0])
			return err
		},
	}
	cmd.Flags().BoolVar(&restore.Force, "force", false, "give up the budget of a folder that may be current")
	addRuntimeDirFlag(cmd, &restore.RuntimeDir)
	return cmd
}
