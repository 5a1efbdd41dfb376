package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/escrowsim/escrowsim/internal/analysis/explore"
	"github.com/escrowsim/escrowsim/internal/output/terminal"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/sim"
)

func exploreCommand() *cobra.Command {
	var (
		options   = explore.Options{MaxMemory: 2 * humanize.GByte}
		invariant string
		search    faultSearch
	)
	cmd := &cobra.Command{
		Use:   "explore (SCENARIO --faults K | --budgets N,N,...)",
		Short: "Check every placement of faults in a scenario, or every interleaving of a small cluster",
		Long: `With a scenario, explore runs its script under every placement of up to K faults,
the fewest first: lost, repeated and late messages, crashes, wipes and restores.
That covers a design's real messaging, be it built in or given by --exec. A
failure comes out as a scenario with the fewest faults that break it.

With --budgets, it searches every order in which a few replicas can spend, grant and merge,
one unit at a time, and checks floor, rights and total-avail in every state. The
real counter computes each step. If a state is bad, it tells a shortest way there.

That covers the counter and its rules. A design other than escrow drops one rule,
and switches on the fault against which that rule guards.

A search that stops early is inconclusive, and exits 3.`,
		Example: `  escrowsim init concurrent-borrow
  escrowsim explore concurrent-borrow.yaml --faults 2
  escrowsim explore concurrent-borrow.yaml --design send-before-sync -o broken.yaml
  escrowsim explore --budgets 2,1,1 --max-grant 2
  escrowsim explore --budgets 1,1 --deposits 1 --late --crashes --restores 1
  escrowsim explore --budgets 1,0 --design answer-before-sync --invariant floor`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.Flags().Changed("budgets") {
				return usageError(cmd, fmt.Errorf("explore takes a scenario or --budgets, not both; if %q is a budget, write them without spaces, as in --budgets 2,1,1", args[0]))
			}
			return cmp.Or(scenarioArgs(false)(cmd, args), checkExploreFlags(cmd, len(args) > 0))
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return search.run(cmd, args, invariant)
			}
			options.Design = cmp.Or(search.designFlag, "escrow")
			options.Invariant = sim.Invariant(strings.ToLower(invariant))
			result, err := runExplore(cmd, options)
			if err != nil {
				return usageError(cmd, err)
			}
			return cmp.Or(printResult(cmd, search.json, result, (*terminal.Text).Explore), exitFor(result.Verdict))
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var((*budgetsFlag)(&options.Budgets), "budgets", "each replica's budget, such as 2,1,1")
	flags.IntVar(&options.MaxGrant, "max-grant", 2, "the most that one replica grants another, in all")
	flags.IntVar(&options.Deposits, "deposits", 0, "how many units may be deposited, in all")
	flags.BoolVar(&options.Late, "late", false, "let each grant arrive at any later time, any number of times")
	flags.BoolVar(&options.Crashes, "crashes", false, "let replicas crash, and lose what they have not synced")
	flags.IntVar(&options.Restores, "restores", 0, "how many times a disk may be restored, in all")
	flags.StringVar(&search.designFlag, "design", "", "the design's `name`, in place of the scenario's or of escrow; with --budgets, one of "+strings.Join(explore.Designs(), ", "))
	flags.StringVar(&invariant, "invariant", "", "check only the invariant of this `name`; with --budgets, floor, rights, total-avail or contract")
	flags.Var((*sizeFlag)(&options.MaxMemory), "max-memory", "stop before the process takes more than this")
	flags.BoolVar(&search.json, "json", false, "print one JSON object")
	search.addFlags(cmd)
	_ = cmd.RegisterFlagCompletionFunc("design", completeDesigns)
	_ = cmd.RegisterFlagCompletionFunc("invariant", completeInvariants(explore.Invariants()))
	return cmd
}

// checkExploreFlags refuses a flag of the other kind of search.
func checkExploreFlags(cmd *cobra.Command, hasScenario bool) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		switch needsScenario := slices.Contains(faultFlags, flag.Name); {
		case flag.Name == "design" || flag.Name == "json" || flag.Name == "invariant" || needsScenario == hasScenario:
		case needsScenario:
			err = usageError(cmd, fmt.Errorf("--%s is for a search of faults, so give a scenario file", flag.Name))
		default:
			err = usageError(cmd, fmt.Errorf("--%s is for a search of states, with --budgets and no scenario", flag.Name))
		}
	})
	return err
}

func runExplore(cmd *cobra.Command, options explore.Options) (*explore.Result, error) {
	debug.SetMemoryLimit(explore.HeapLimit(options.MaxMemory))
	if isTerminal(os.Stderr) {
		const clearLine, every = "\r\x1b[K", 200 * time.Millisecond
		started, shown := time.Now(), time.Now()
		options.Progress = func(p explore.Progress) {
			if time.Since(shown) >= every {
				shown = time.Now()
				fmt.Fprintf(os.Stderr, "%s%s, depth %d, %s of %s, %s", clearLine, figures.Count(p.States, "state"), p.Depth,
					humanize.Bytes(uint64(p.Memory)), humanize.Bytes(uint64(options.MaxMemory)), shown.Sub(started).Round(time.Second))
			}
		}
		defer fmt.Fprint(os.Stderr, clearLine)
	}
	return explore.Run(cmd.Context(), options)
}

// budgetsFlag accepts whole numbers with commas between them.
type budgetsFlag []int64

func (f *budgetsFlag) String() string { return "" }
func (f *budgetsFlag) Type() string   { return "list" }

func (f *budgetsFlag) Set(list string) error {
	*f = nil
	for field := range strings.SplitSeq(list, ",") {
		budget, err := strconv.ParseInt(strings.TrimSpace(field), 10, 64)
		if err != nil {
			return errors.New("give small whole numbers with only commas between them, such as 2,1,1")
		}
		*f = append(*f, budget)
	}
	return nil
}

// sizeFlag accepts a number of bytes, with a unit.
type sizeFlag int64

func (f *sizeFlag) String() string { return humanize.Bytes(uint64(*f)) }
func (f *sizeFlag) Type() string   { return "size" }

func (f *sizeFlag) Set(size string) error {
	bytes, err := humanize.ParseBytes(size)
	// The parser drops commas, and would take 1,5GB for 15GB.
	if err != nil || bytes > math.MaxInt64 || strings.Contains(size, ",") {
		return errors.New("give a size such as 500MB, 1.5GB or 8GiB")
	}
	*f = sizeFlag(bytes)
	return nil
}
