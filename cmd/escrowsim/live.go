package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/analysis/live"
	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/designs/escrowd"
	"github.com/escrowsim/escrowsim/internal/output/terminal"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func liveCommand() *cobra.Command {
	var s subject
	var server string
	var peerWait time.Duration
	cmd := &cobra.Command{
		Use:   "live SCENARIO",
		Short: "Act a run out on real servers, and compare it with the simulation",
		Long: `live starts an escrowd for each replica on this machine, behind relays that delay, lose
and cut as the scenario says. It sends the orders and strikes the faults of the simulated
run in real time, and prints what real clients saw beside what simulated ones did under
the design escrowd.

It exits 1 if the servers oversold, and 3 if the machine was too busy to keep time or a
server stopped by itself.`,
		Example: `  escrowsim live scenario.yaml
  escrowsim live scenario.yaml --policy diffuse --seed 7 --json`,
		Args: scenarioArgs(true),
		RunE: func(cmd *cobra.Command, args []string) error { return runLive(cmd, args, &s, server, peerWait) },
	}
	flags := cmd.Flags()
	flags.StringVar(&server, "server", "", "the `path` of escrowd (default: beside escrowsim, or on PATH)")
	flags.DurationVar(&peerWait, "peer-wait", 0, "the servers' peer_wait, as in 1s (default: the design's, or 1s)")
	flags.Uint64Var(&s.seed, "seed", 1, "the seed of the run to act out")
	flags.StringVar(&s.designFlag, "design", "", "escrow or escrowd, in place of the scenario's design; no other has a server")
	flags.StringVar(&s.policyFlag, "policy", "", "when budget moves, in place of the scenario's (see: escrowsim designs)")
	flags.BoolVar(&s.json, "json", false, "print one JSON object")
	s.addPartFlags(cmd)
	return cmd
}

func runLive(cmd *cobra.Command, args []string, s *subject, server string, peerWait time.Duration) error {
	if peerWait < 0 {
		return usageError(cmd, errors.New("--peer-wait cannot be below zero"))
	}
	if err := s.load(cmd, args); err != nil {
		return err
	}
	if s.entry.Name != "escrow" && s.entry.Name != designs.Server {
		return &scenario.Error{Position: s.file.Design.At, Cause: "escrowd runs the design escrow, and not " + s.entry.Name, Remedy: "use --design escrow"}
	}
	ctx := cmd.Context()
	if cmd.Flags().Changed("peer-wait") {
		settings := map[string]string{}
		maps.Copy(settings, s.file.Design.Settings)
		settings[escrowd.PeerWaitSetting] = quantity.FormatDuration(peerWait)
		s.file.Design.Settings = settings
	}
	plan, err := live.NewPlan(ctx, s.file, s.options())
	if errors.As(err, new(*sim.DesignError)) {
		return s.locate(err)
	} else if err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("%s: %w", s.path, err))
	}
	if server, err = findServer(server); err != nil {
		return err
	}
	cmd.PrintErrf("note: starting %s; this runs in real time, for about %s\n",
		figures.Count(int64(len(s.file.Replicas)), "server"), (plan.Length + time.Second).Round(time.Second))
	result, err := plan.Run(ctx, server)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	if s.json && result.Live.Busy {
		cmd.PrintErrln("note: the machine was too busy to keep time, so do not trust the real figures")
	}
	return cmp.Or(printResult(cmd, s.json, result, (*terminal.Text).Live), exitFor(result.Verdict))
}

func findServer(given string) (string, error) {
	if given != "" {
		path, err := exec.LookPath(given)
		if err != nil {
			return "", fmt.Errorf("--server: %w", err)
		}
		return path, nil
	}
	if own, err := os.Executable(); err == nil {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(own), "escrowd")); err == nil {
			return path, nil
		}
	}
	if path, err := exec.LookPath("escrowd"); err == nil {
		return path, nil
	}
	return "", errors.New("live needs escrowd, which is neither beside escrowsim nor on PATH; install both with `go install ./cmd/...` in a clone, or give --server PATH")
}
