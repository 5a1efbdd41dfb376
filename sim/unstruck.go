package sim

import (
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// struck says which kinds of random fault have found something to strike.
type struck struct {
	drawn          [faultKinds]bool
	aimed, retried bool
	logs           []bool
}

func (s *struck) add(other *struck) {
	for kind, did := range other.drawn {
		s.drawn[kind] = s.drawn[kind] || did
	}
	s.aimed, s.retried = s.aimed || other.aimed, s.retried || other.retried
	if s.logs == nil {
		s.logs = other.logs // they strike all parts alike
	}
}

var faultKeys = [faultKinds]string{
	partitionFault: "faults.partitions", cutFault: "faults.cuts", crashFault: "faults.crashes", pauseFault: "faults.pauses",
	jumpFault: "faults.clock_jumps", driftFault: "faults.clock_drifts", backupFault: "faults.backups", restoreFault: "faults.restores",
	wipeFault: "faults.wipes", corruptFault: "faults.corruptions", rollbackFault: "faults.rollbacks",
}

// unstruck names the scenario's faults that never struck. No name depends on how its file
// is laid out, so that those of shards can be compared.
func (r *Result) unstruck(sc *scenario.Scenario) []string {
	f, struck, names := &sc.Faults, &r.struck, []string{}
	for kind, key := range faultKeys {
		if !struck.drawn[kind] && outageOf(f, faultKind(kind)).Every > 0 {
			names = append(names, key)
		}
	}
	if f.MidTransferCrashes.Chance > 0 && !struck.aimed {
		names = append(names, "faults.mid_transfer_crashes")
	}
	if f.Retries.Chance > 0 && !struck.retried {
		names = append(names, "faults.retries")
	}
	for i, did := range struck.logs {
		if !did {
			names = append(names, fmt.Sprintf("faults.outages (log %d)", i+1))
		}
	}
	for _, idle := range r.Unapplied {
		if step := &sc.Script[idle.Index]; step.Action != scenario.Spend {
			names = append(names, fmt.Sprintf("step %d (%s %s at %s)", idle.Index+1, step.Action, sc.Replicas[step.Replica].Name, quantity.FormatDuration(step.At)))
		}
	}
	return names
}

// keepUnstruck leaves a sweep with the faults that struck in none of some further seeds either.
func (s *SweepResult) keepUnstruck(later []string) {
	if s.Seeds == 0 {
		s.Unstruck = slices.Clone(later)
	} else if !slices.Equal(s.Unstruck, later) {
		sorted := slices.Sorted(slices.Values(later))
		s.Unstruck = slices.DeleteFunc(s.Unstruck, func(name string) bool {
			_, found := slices.BinarySearch(sorted, name)
			return !found
		})
	}
	if len(s.Unstruck) == 0 {
		s.Unstruck = nil
	}
}
