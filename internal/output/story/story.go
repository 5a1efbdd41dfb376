// Package story tells a run step by step. Of a failed run it tells only what led
// to the violation, and ends with the sum that went wrong.
package story

import (
	"bufio"
	"context"
	"io"
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Options say how much to tell.
type Options struct {
	// Violation is the one to explain. With none, the story is the whole run.
	Violation *sim.Violation
	// All tells every event, gossip included, whether or not it led to the violation.
	All bool
}

// As much as one would read of what led to fabricated budget, and from there to an overdraft.
const maxPastLines, maxSequelLines = 60, 20

// Tell runs a seed again, twice if there is a violation to explain, and writes its story.
func Tell(ctx context.Context, to io.Writer, sc *scenario.Scenario, design node.Design, run sim.Options, options Options) error {
	out := bufio.NewWriter(to)
	audit := newAudit(sc)
	n := &narrator{sc: sc, all: options.All, page: newPage(out, sc, audit.mirror), audit: audit}
	n.tellsDisk = slices.Repeat([]bool{canCrash(sc)}, len(sc.Replicas))
	if v := options.Violation; v != nil {
		found, err := investigate(ctx, sc, design, run, v)
		if err != nil {
			return err
		}
		n.found = found[0]
		n.clocks = newClocks(sc)
		n.tellsDisk = found[0].crashes
		if !options.All {
			run.MaxEvents = max(v.Step, 1)
			n.page.keepLast = maxPastLines
		}
	}

	run.Observe = n.observe
	if _, err := sim.Run(ctx, sc, design, run); err != nil {
		return err
	}
	n.endStep()
	n.page.flush(0)
	if n.found != nil {
		n.conclude()
	}
	return out.Flush()
}

// Choose returns the violation to explain, or nil if there is none: that of the
// given invariant, or else the first. If graver ones follow so soon that they
// belong to the same story, it is the gravest of those.
func Choose(result *sim.Result, invariant sim.Invariant) *sim.Violation {
	const sameStorySteps = 200
	for _, gravest := range sim.Invariants() {
		i := slices.IndexFunc(result.Violations, func(v sim.Violation) bool { return v.Invariant == gravest })
		if i < 0 {
			continue
		}
		if v := &result.Violations[i]; gravest == invariant || invariant == "" && v.Step <= result.Violations[0].Step+sameStorySteps {
			return v
		}
	}
	return nil
}

func canCrash(sc *scenario.Scenario) bool {
	f := &sc.Faults
	return f.Crashes.Every > 0 || f.MidTransferCrashes.Chance > 0 || f.RestoreEvery > 0 || f.WipeEvery > 0 ||
		f.CorruptEvery > 0 || f.RollbackEvery > 0 || f.Ambushes.Chance > 0 ||
		slices.ContainsFunc(sc.Script, func(step scenario.Step) bool {
			return slices.Contains([]scenario.Action{scenario.Crash, scenario.Restart, scenario.Restore, scenario.Wipe, scenario.Corrupt}, step.Action)
		})
}

func (n *narrator) conclude() {
	n.page.print("")
	if !n.all {
		n.page.print("Only the steps that led to the violation are told; --all tells every one.")
	}
	if n.page.marked {
		n.page.print(concurrentMark + " marks concurrent writes: neither was made with knowledge of the other.")
	}
	if !n.all || n.page.marked {
		n.page.print("")
	}
	for _, sentence := range n.found.explanation() {
		n.page.print(sentence)
	}
}
