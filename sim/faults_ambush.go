package sim

import (
	"github.com/escrowsim/escrowsim/sim/internal/fault"
	"github.com/escrowsim/escrowsim/sim/internal/situation"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// ambush draws the strike that follows a cue at a replica, and takes it.
func (f *faults) ambush(replica, peer int) {
	r := f.run
	balanceOf := func(replica int) int64 { return f.fleet.hosts[replica].balance() }
	step := r.ambusher.Draw(r.now, replica, peer, f.fleet.links.Of(replica), balanceOf)
	if step == nil {
		return
	}
	switch step.Action {
	case scenario.Pause:
		r.schedule(r.now+step.Lasts, recovery(step.Replica, fault.Pause, fault.ByAim))
	case scenario.Cut:
		r.schedule(r.now+step.Lasts, recovery(step.Replica, fault.Cut, fault.ByAim))
	}
	applied := f.apply(step, fault.ByAim)
	r.struck.Ambushed = r.struck.Ambushed || applied
	r.situations.Notice(situation.Ambushed, applied)
}
