package live

import (
	"slices"

	"github.com/escrowsim/escrowsim/sim"
)

// outages is the faults that are in force. Its zero value has none.
type outages struct {
	groups       [][]int
	cuts         [maxReplicas][maxReplicas]bool
	down, paused [maxReplicas]bool
}

func (o *outages) apply(s *step) {
	switch s.kind {
	case sim.EventPartition, sim.EventHeal:
		o.groups = s.groups
	case sim.EventCut, sim.EventMend:
		o.cuts[s.replica][s.peer] = s.kind == sim.EventCut
	case sim.EventPause, sim.EventResume:
		o.paused[s.replica] = s.kind == sim.EventPause
	case sim.EventCrash, sim.EventRestart:
		o.down[s.replica], o.paused[s.replica] = s.kind == sim.EventCrash, false
	}
}

func (o *outages) groupOf(replica int) int {
	return slices.IndexFunc(o.groups, func(group []int) bool { return slices.Contains(group, replica) })
}

// open returns whom one member's packets reach. A link that the scenario lacks is open while
// a path of its own links is, through members that run.
func (o *outages) open(l *links, from int) []bool {
	passes := func(a, b int) bool { return l.direct[a][b] < noPath && !o.cuts[a][b] && o.groupOf(a) == o.groupOf(b) }
	reached := make([]bool, len(l.direct))
	reached[from] = true
	for queue := []int{from}; len(queue) > 0; queue = queue[1:] {
		for to := range reached {
			if !reached[to] && passes(queue[0], to) {
				if reached[to] = true; !o.down[to] && !o.paused[to] {
					queue = append(queue, to)
				}
			}
		}
	}
	for to, latency := range l.direct[from] {
		if latency < noPath {
			reached[to] = passes(from, to)
		}
	}
	return reached
}
