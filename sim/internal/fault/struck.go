package fault

import (
	"fmt"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Struck says which of a scenario's faults have found something to strike. One that never
// does tests nothing, so a result names it.
type Struck struct {
	Drawn                    [Kinds]bool
	Aimed, Ambushed, Retried bool
	Logs                     []bool
}

// Add takes in what struck in another part of the same run.
func (s *Struck) Add(other *Struck) {
	for kind, did := range other.Drawn {
		s.Drawn[kind] = s.Drawn[kind] || did
	}
	s.Aimed = s.Aimed || other.Aimed
	s.Ambushed = s.Ambushed || other.Ambushed
	s.Retried = s.Retried || other.Retried
	if s.Logs == nil {
		s.Logs = other.Logs // they strike all parts alike
	}
}

// Missing names the faults that never struck, by their keys. It does not return nil.
func (s *Struck) Missing(f *scenario.Faults) []string {
	names := []string{}
	for kind := range Kinds {
		if !s.Drawn[kind] && kinds[kind].schedule(f).Every > 0 {
			names = append(names, kinds[kind].key)
		}
	}
	if f.MidTransferCrashes.Chance > 0 && !s.Aimed {
		names = append(names, "faults.mid_transfer_crashes")
	}
	if f.Ambushes.Chance > 0 && !s.Ambushed {
		names = append(names, "faults.ambushes")
	}
	if f.Retries.Chance > 0 && !s.Retried {
		names = append(names, "faults.retries")
	}
	for i, did := range s.Logs {
		if !did {
			names = append(names, fmt.Sprintf("faults.outages (log %d)", i+1))
		}
	}
	return names
}
