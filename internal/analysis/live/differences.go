package live

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/live/loopback"
	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// difference is something in a scenario that is not acted out, with what happens in its place.
type difference string

const (
	missingLinks   difference = "missing links: escrowd links every two members, so those with no link get one as slow as the shortest path, which is cut while no path is left"
	narrowScope    difference = "gossip.scope: members pass on everyone's news"
	slowDisk       difference = "disk.sync: a write takes as long as this machine's disk does"
	lostWrites     difference = "writes lost in a crash: kill -9 keeps what was written and not yet synced"
	aimedCrashes   difference = "the aim of crashes: they strike at the simulated time, whatever the member is doing"
	aimedInParts   difference = "aimed crashes: each would strike one counter or period, so there are none"
	diskFaults     difference = "wiped, restored and damaged disks: the member restarts on its folder as it is"
	clockFaults    difference = "clock jumps and drifts: all members read this machine's clock"
	noPauses       difference = "pauses: this system cannot freeze a process"
	oneMessage     difference = "drop, duplicate and delay steps: the relays cannot read what they carry"
	grants         difference = "grant steps: escrowd has no such request"
	spendAll       difference = "spend: all: it asks for what the simulated replica held"
	resends        difference = "faults.retries and retry steps: only the retries of the key clients are made"
	expectations   difference = "expect and probe: only the simulated run is held to them"
	onlyReplica    difference = "the design escrowd: it needs a mesh in which all hear of all, so the simulated run is of escrow"
	evenShares     difference = "split: the server shares a quota evenly, so the simulated run does too"
	stockedPeriods difference = "the server's quotas: they last whole seconds, have a limit above 0, and take no deposit and no drain, so each period is a counter of its own"
	distantPeriods difference = "the server's quotas: the run would have to wait for the end of a period in the calendar, so each period is a counter of its own"
	movedReleases  difference = "the failover of releases: a hold is settled at the member that took it"
	sharedSetting  difference = "the policy's defaults that follow the first budgets: every counter gets those of the average one"
)

func (r *recorder) noteDifference(e *sim.Event) {
	switch {
	case e.Kind == sim.EventCrash:
		r.note(lostWrites, e.Amount > 0 || e.Unsynced == scenario.UnsyncedTorn)
		r.note(aimedCrashes, e.When != scenario.Now && !r.hasParts)
		r.note(aimedInParts, e.When != scenario.Now && r.hasParts)
	case e.Kind == sim.EventDamage, e.Kind == sim.EventRestart && e.Reason != "":
		r.note(diskFaults, true)
	case e.Kind == sim.EventJump, e.Kind == sim.EventDrift:
		r.note(clockFaults, true)
	case e.Kind == sim.EventPause:
		r.note(noPauses, !loopback.CanPause)
	case e.Kind == sim.EventRetry:
		r.note(resends, e.Order == 0)
	case e.Kind == sim.EventRequest:
		r.note(grants, e.Request.Type == node.Grant)
	}
}

func (r *recorder) note(d difference, applies bool) {
	if applies {
		r.seen[d] = true
	}
}

// differences adds those that need no event.
func (r *recorder) differences() []string {
	sc := r.sc
	r.note(missingLinks, r.links.someMissing)
	r.note(narrowScope, sc.GossipScope == scenario.NeighbourScope)
	r.note(slowDisk, sc.DiskSync > time.Millisecond)
	r.note(expectations, sc.Expect != scenario.Expect{} || sc.Probe != scenario.NoProbe)
	r.note(sharedSetting, r.policyFollowsBudgets() && slices.ContainsFunc(r.counters, func(c counter) bool { return !slices.Equal(c.budgets, r.counters[0].budgets) }))
	r.note(movedReleases, sc.Clients.Failover == scenario.NearestFailover && slices.ContainsFunc(r.steps, func(s step) bool { return s.givenBack > 0 }))
	r.note(onlyReplica, sc.Design.Name != designs.Server)
	for _, s := range sc.Script {
		r.note(oneMessage, s.Action == scenario.Drop || s.Action == scenario.Duplicate || s.Action == scenario.Delay)
		r.note(spendAll, s.Action == scenario.Spend && s.Amount == scenario.All)
		r.note(expectations, s.Expect != scenario.AnyOutcome)
	}
	list := []string{}
	for d := range r.seen {
		list = append(list, string(d))
	}
	slices.Sort(list)
	return list
}

func (r *recorder) policyFollowsBudgets() bool {
	config := r.told.Load()
	return len(policy.WithoutBudgets(config).Settings) > len(config.Policy.Settings)
}
