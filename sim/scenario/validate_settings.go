package scenario

import (
	"fmt"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

func (v *validator) checkTimes() {
	v.duration(root("timeout"), v.Timeout, 1, maxWait)
	v.duration(root("duration"), v.Duration, 0, maxTime)
	v.duration(root("gossip.every"), v.GossipEvery, 1, maxWait)
	known(v, root("gossip.scope"), v.GossipScope, scopeNames)
	if v.GossipScope == ClusterScope && len(v.Replicas) > maxMeshReplicas {
		v.fail(root("replicas"), fmt.Sprintf("gossip.scope is all, which is limited to %d replicas, and there are %d", maxMeshReplicas, len(v.Replicas)),
			"set gossip: {scope: neighbours}, or use fewer replicas")
	}
	known(v, root("probe"), v.Probe, probeNames)
	v.duration(root("disk.sync"), v.DiskSync, 0, maxLatency)
}

func (v *validator) checkNetwork() {
	v.duration(root("network.jitter"), v.Network.Jitter, 0, maxLatency)
	v.duration(root("network.margin"), v.Network.Margin, 0, maxLatency)
	v.chance(root("network.loss"), v.Network.Loss)
	v.chance(root("network.duplicate"), v.Network.Duplicate)
	if len(v.Network.Links) > maxLinks {
		v.fail(root("network"), fmt.Sprintf("there are more links than the limit of %d", maxLinks), "use fewer")
		return
	}
	for i, link := range v.Network.Links {
		at := place{inLinks, i, "between"}
		if v.replica(at, link.A) && v.replica(at, link.B) && link.A == link.B {
			v.fail(at, "a link joins "+v.quoted(link.A)+" to itself", "name two different replicas")
		}
		at = at.dot("latency")
		if v.duration(at, link.AToB, 0, maxLatency) {
			v.duration(at, link.BToA, 0, maxLatency)
		}
	}
}

func (v *validator) checkFaults() {
	f := &v.Faults
	every := func(key string, mean time.Duration) { v.duration(root(key), mean, 0, maxWait) }
	lasts := func(key string, r Range[time.Duration]) {
		ordered(v, root(key), r, 0, maxWait, quantity.FormatDuration)
	}
	every("faults.partitions.every", f.Partitions.Every)
	lasts("faults.partitions.lasts", f.Partitions.Lasts)
	every("faults.cuts.every", f.Cuts.Every)
	lasts("faults.cuts.lasts", f.Cuts.Lasts)
	every("faults.crashes.every", f.Crashes.Every)
	lasts("faults.crashes.lasts", f.Crashes.Lasts)
	every("faults.pauses.every", f.Pauses.Every)
	lasts("faults.pauses.lasts", f.Pauses.Lasts)
	v.chance(root("faults.mid_transfer_crashes.chance"), f.MidTransferCrashes.Chance)
	lasts("faults.mid_transfer_crashes.lasts", f.MidTransferCrashes.Lasts)
	v.checkAmbushes()
	every("faults.clock_jumps.every", f.ClockJumps.Every)
	v.duration(root("faults.clock_jumps.up_to"), f.ClockJumps.UpTo, 0, maxWait)
	every("faults.clock_drifts.every", f.ClockDrifts.Every)
	within(v, root("faults.clock_drifts.up_to"), f.ClockDrifts.UpTo, 0, MaxDrift, formatChance)
	every("faults.backups.every", f.BackupEvery)
	every("faults.restores.every", f.RestoreEvery)
	every("faults.wipes.every", f.WipeEvery)
	every("faults.corruptions.every", f.CorruptEvery)
	every("faults.rollbacks.every", f.RollbackEvery)
	v.chance(root("faults.retries.chance"), f.Retries.Chance)
	lasts("faults.retries.after", f.Retries.After)
}

var invariantNames = []string{"floor", "rights", "total-avail", "answered", "converged", "available", "quiet"}

func (v *validator) checkExpect() {
	if limit := v.Expect.MaxLost; limit != nil {
		v.chance(root("expect.max_lost"), *limit)
	}
	if limit := v.Expect.MaxAnswerP99; limit != nil {
		v.duration(root("expect.max_answer_p99"), *limit, 0, maxTime)
	}
	if limit := v.Expect.MaxAvoidable; limit != nil {
		v.chance(root("expect.max_avoidable"), *limit)
	}
	if limit := v.Expect.MaxP99; limit != nil {
		v.duration(root("expect.max_p99"), *limit, 0, maxTime)
	}
	if name := v.Expect.Violation; name != "" && !slices.Contains(invariantNames, name) {
		v.fail(root("expect.violation"), "unknown invariant "+wording.Quote(name), wording.Suggest(name, invariantNames))
	}
}
