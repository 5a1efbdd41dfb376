package shrink

import (
	"cmp"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// maxHeirs is the most replicas among which every merge is tried.
const maxHeirs = 10

// dropReplicas merges replicas only after dropping those that it can, so that
// steps stay with the names that they had.
func (m *minimiser) dropReplicas() {
	for gone := len(m.best.Replicas) - 1; gone >= 0 && len(m.best.Replicas) > 1 && !m.spent(); gone-- {
		m.try(func(sc *scenario.Scenario) { mergeReplica(sc, gone, gone) })
	}
	for gone := len(m.best.Replicas) - 1; gone >= 0 && !m.spent(); gone-- {
		for heir := range min(len(m.best.Replicas), maxHeirs) {
			if heir == gone {
				continue
			}
			kept := m.try(func(sc *scenario.Scenario) { mergeReplica(sc, gone, heir) })
			if kept {
				break
			}
		}
	}
}

// protocolDefaults each undo a choice that changes which messages there are. A
// script is tied to its messages, so these are also tried before it is recorded.
// A design's settings are left alone, being part of what is under test.
var protocolDefaults = []func(*scenario.Scenario){
	func(sc *scenario.Scenario) { sc.Policy = scenario.Choice{Name: usualPolicy} },
	func(sc *scenario.Scenario) { sc.Policy.Settings = nil },
	func(sc *scenario.Scenario) { sc.GossipScope = scenario.ClusterScope },
}

var worldDefaults = []func(*scenario.Scenario){
	func(sc *scenario.Scenario) { sc.Duration = lastStepTime(sc) },
	func(sc *scenario.Scenario) {
		sc.Floor = 0
		sc.Initial = sumOfBudgets(sc)
	},
	func(sc *scenario.Scenario) { sc.Network.Margin = 0 },
	func(sc *scenario.Scenario) { sc.Network.Encode = false },
	func(sc *scenario.Scenario) { sc.Timeout = usualTimeout },
	func(sc *scenario.Scenario) { sc.GossipEvery = usualGossip },
	func(sc *scenario.Scenario) { sc.DiskSync = usualSync },
}

// simplifySettings moves each setting to what a scenario file gets by default.
func (m *minimiser) simplifySettings() {
	for _, edit := range slices.Concat(protocolDefaults, worldDefaults, []func(*scenario.Scenario){
		func(sc *scenario.Scenario) { makeMesh(sc, usualLatency) },
		func(sc *scenario.Scenario) { makeMesh(sc, slowestLatency(sc)) },
		func(sc *scenario.Scenario) { setLatency(sc, usualLatency) },
		func(sc *scenario.Scenario) { setLatency(sc, slowestLatency(sc)) },
		stretchToUsualLatency,
		func(sc *scenario.Scenario) { sc.Probe = scenario.NoProbe },
	}) {
		m.try(edit)
	}
}

func slowestLatency(sc *scenario.Scenario) (slowest time.Duration) {
	for _, link := range sc.Network.Links {
		slowest = max(slowest, link.AToB, link.BToA)
	}
	return cmp.Or(slowest, usualLatency)
}

func setLatency(sc *scenario.Scenario, latency time.Duration) {
	for i := range sc.Network.Links {
		sc.Network.Links[i].AToB, sc.Network.Links[i].BToA = latency, latency
	}
}

func makeMesh(sc *scenario.Scenario, latency time.Duration) {
	if len(sc.Replicas) > maxHeirs {
		return
	}
	sc.Network.Links = nil
	for a := range sc.Replicas {
		for b := a + 1; b < len(sc.Replicas); b++ {
			sc.Network.Links = append(sc.Network.Links, scenario.Link{A: a, B: b, AToB: latency, BToA: latency})
		}
	}
}

// stretchToUsualLatency changes the latency, and the script's times in proportion.
func stretchToUsualLatency(sc *scenario.Scenario) {
	from := max(slowestLatency(sc)/time.Microsecond, 1)
	to := usualLatency / time.Microsecond
	setLatency(sc, usualLatency)
	for i := range sc.Script {
		for _, d := range timesOf(&sc.Script[i]) {
			*d = *d/from*to + *d%from*to/from
		}
	}
}
