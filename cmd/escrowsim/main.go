// Command escrowsim simulates escrow counters, deterministically, under faults.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/sim"
)

// The exit codes.
const (
	exitPassed = iota
	exitFailed
	exitBadInput
	exitInconclusive
)

// exitCode ends a command that has already said why.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func exitFor(verdict sim.Verdict) error {
	switch verdict {
	case sim.Fail:
		return exitCode(exitFailed)
	case sim.Inconclusive:
		return exitCode(exitInconclusive)
	}
	return nil
}

func main() { os.Exit(execute()) }

func execute() int {
	ctx := context.Background()
	// A closing terminal may hang up twice, so a second one does not kill. Under nohup it stays ignored.
	if !signal.Ignored(syscall.SIGHUP) {
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer stop()
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C kills

	var code exitCode
	root := rootCommand()
	root.SetErr(escapingWriter{os.Stderr})
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return exitPassed
	case errors.As(err, &code):
		return int(code)
	case errors.Is(err, context.Canceled):
		root.PrintErrln("interrupted")
		return exitInconclusive
	default:
		root.PrintErrln(err)
		return exitBadInput
	}
}

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "escrowsim",
		Short: "Simulate escrow counters under partitions and crashes, deterministically",
		Long: `escrowsim simulates an escrow counter: stock, a balance or a quota that replicas
spend without asking each other, and that must never fall below a floor.

It exits 0 if all held, 1 if an invariant broke or an expectation was not met,
2 on bad input, and 3 if a limit was reached first.`,
		Example: `  escrowsim init
  escrowsim run scenario.yaml
  escrowsim sweep --design naive-lww --out failures`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(usageError)
	addGroup(root, "Write and run a scenario:", initCommand(), checkCommand(), runCommand(), schemaCommand())
	addGroup(root, "See what will be refused:", adviseCommand(), reportCommand(), tuneCommand())
	addGroup(root, "Hunt for an overspend:", sweepCommand(), replayCommand(), shrinkCommand(), mergeCommand(), exploreCommand())
	addGroup(root, "Check what real servers do:", auditCommand(), liveCommand())
	root.AddCommand(designsCommand(), nodeCommand(), versionCommand())
	for _, cmd := range root.Commands() {
		cmd.Flags().VisitAll(readAsTyped)
	}
	completeSharedFlags(root)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

// scenarioArgs accepts one scenario file, or none if the seed may draw one.
func scenarioArgs(required bool) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) > 1:
			return usageError(cmd, fmt.Errorf("%s takes one scenario file, not %d", cmd.Name(), len(args)))
		case len(args) == 0 && required:
			return usageError(cmd, fmt.Errorf("%s needs a scenario file", cmd.Name()))
		}
		return nil
	}
}

// argsUpTo refuses more than count arguments, with a message that says what the command takes.
func argsUpTo(count int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > count {
			return usageError(cmd, fmt.Errorf("%s takes %s", cmd.Name(), what))
		}
		return nil
	}
}
