package html

import (
	"github.com/escrowsim/escrowsim/internal/base/identity"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// views asks running nodes what they believe each replica holds.
type views struct {
	sc      *scenario.Scenario
	viewers []node.Viewer // by replica; nil if it is down, or does not say
	booting int
	// told holds, by replica, its beliefs as the page last had them. They begin as the first budgets.
	told     [][]belief
	holdings []node.Holding
	now      []belief
}

type belief struct {
	identity node.Identity // -1 if the replica has no opinion
	balance  amount
}

// change is a replica's number, and its balance, or null for one that is not known.
type change [2]any

func newViews(sc *scenario.Scenario) *views {
	n := len(sc.Replicas)
	return &views{sc: sc, viewers: make([]node.Viewer, n), told: make([][]belief, n), now: make([]belief, n)}
}

// watch returns the same design, and notes each node that it builds.
func (v *views) watch(design node.Design) node.Design {
	return func(config *node.Config) (func() node.Node, error) {
		newNode, err := design(config)
		return func() node.Node {
			built := newNode()
			v.viewers[v.booting], _ = built.(node.Viewer)
			return built
		}, err
	}
}

// observe relies on a start being announced just before its node is built.
func (v *views) observe(e *sim.Event) {
	switch e.Kind {
	case sim.EventStart, sim.EventRestart:
		v.booting = e.Replica
	case sim.EventCrash:
		v.viewers[e.Replica] = nil
	}
}

// changes returns how a replica's view differs from the last that was returned.
func (v *views) changes(replica int) (changes []change, hasView bool) {
	if !v.read(replica) {
		return nil, false
	}
	if v.told[replica] == nil {
		for i, first := range v.sc.Replicas {
			v.told[replica] = append(v.told[replica], belief{node.Identity(i), amount(first.Budget)})
		}
	}
	for subject, was := range v.told[replica] {
		switch is := v.now[subject]; {
		case is == was:
		case is.identity < 0:
			changes = append(changes, change{subject, nil})
		default:
			changes = append(changes, change{subject, is.balance})
		}
	}
	copy(v.told[replica], v.now)
	return changes, true
}

// read fills now with what a replica believes of the latest identity of each.
func (v *views) read(replica int) (ok bool) {
	if v.viewers[replica] == nil {
		return false
	}
	// The run did not ask at this instant, so a node that panics here only loses its view.
	defer func() { _ = recover() }()
	v.holdings = v.viewers[replica].AppendView(v.holdings[:0])
	for i := range v.now {
		v.now[i] = belief{identity: -1}
	}
	for _, holding := range v.holdings {
		if latest := &v.now[identity.Replica(max(holding.Identity, 0), len(v.now))]; holding.Identity > latest.identity {
			*latest = belief{holding.Identity, amount(holding.Balance)}
		}
	}
	return len(v.holdings) > 0
}
