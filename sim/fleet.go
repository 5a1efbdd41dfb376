package sim

import (
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/ledger"
	"github.com/escrowsim/escrowsim/sim/internal/network"
)

// fleet is the machines, and the links between them. Whoever starts, stops, pauses or excuses
// a replica, or changes a link, must call reachChanged.
type fleet struct {
	ledger *ledger.Ledger
	hosts  []host
	links  network.Links
	known  ledger.Islands // empty until they are needed, after each change
	view   []node.Holding // memory for isStranger
}

func (f *fleet) init(r *run, l *ledger.Ledger) {
	replicas := len(r.sc.Replicas)
	hosts := f.hosts[:cap(f.hosts)]
	hosts = append(hosts, make([]host, max(replicas-len(hosts), 0))...)
	*f = fleet{ledger: l, hosts: hosts[:replicas], view: f.view}
	f.links.Init(r.config.Links)
	for i := range f.hosts {
		h := &f.hosts[i]
		h.reset(i, l.Current(i))
		h.answerTime = r.times.Patience()
	}
	if mayRollBack(r.sc) {
		rollbacks := make([]rollback, replicas)
		for i := range f.hosts {
			f.hosts[i].rollback = &rollbacks[i]
		}
	}
}

// firstNotLost returns −1 if all replicas are lost.
func (f *fleet) firstNotLost() int {
	for i := range f.hosts {
		if !f.hosts[i].page.Lost() {
			return i
		}
	}
	return -1
}

// wakesNode reports that a task is a message, or a timer or a sync of a process that still runs.
func (f *fleet) wakesNode(t *task) bool {
	return t.kind == messageDue || (t.kind == timerDue || t.kind == syncDue) && t.epoch == f.hosts[t.to].epoch
}

func (f *fleet) reachChanged() {
	f.known.Of = f.known.Of[:0]
	f.ledger.ForgetIslands()
}

// islands returns the sets of replicas within which budget can move. It does so only where both an ask
// and its answer get through, and a replica that is down, halted or paused is an island to itself.
func (f *fleet) islands() ledger.Islands {
	if len(f.known.Of) == 0 {
		f.known.Of, f.known.Count = f.links.Islands(f.known.Of, func(replica int) bool { return f.hosts[replica].active() })
	}
	return f.known
}
