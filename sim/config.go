package sim

import (
	"cmp"
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/parts"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// ConfigOf returns what the nodes of a valid scenario know about it.
func ConfigOf(sc *scenario.Scenario) *node.Config {
	config := &node.Config{
		Names: make([]string, len(sc.Replicas)), Budgets: make([]int64, len(sc.Replicas)), Links: make([][]node.Link, len(sc.Replicas)),
		Timeout: sc.Timeout, GossipEvery: sc.GossipEvery, Jitter: sc.Network.Jitter + sc.Network.Margin, DiskSync: sc.DiskSync,
		NeighboursOnly: sc.GossipScope == scenario.NeighbourScope, Settings: sc.Design.Settings,
		Policy:  node.Policy{Name: sc.Policy.Name, Settings: sc.Policy.Settings},
		Retries: sc.Clients.Retries > 0 || sc.Faults.Retries.Chance > 0 || slices.ContainsFunc(sc.Script, isRetry) || hasHolds(sc),
		Sides:   parts.Sides(sc),
	}
	for i, replica := range sc.Replicas {
		config.Names[i], config.Budgets[i] = replica.Name, replica.Budget
	}
	for _, link := range sc.Network.Links {
		config.Links[link.A] = append(config.Links[link.A], node.Link{Peer: link.B, There: link.AToB, Back: link.BToA})
		config.Links[link.B] = append(config.Links[link.B], node.Link{Peer: link.A, There: link.BToA, Back: link.AToB})
	}
	// Of parallel links, messages take the one with the shortest round trip.
	for i, links := range config.Links {
		slices.SortStableFunc(links, func(a, b node.Link) int {
			return cmp.Or(a.Peer-b.Peer, cmp.Compare(a.There+a.Back, b.There+b.Back))
		})
		config.Links[i] = slices.CompactFunc(links, func(a, b node.Link) bool { return a.Peer == b.Peer })
	}
	return config
}

func hasHolds(sc *scenario.Scenario) bool {
	return len(sc.Holds) > 0 || slices.ContainsFunc(sc.Streams, func(stream scenario.Stream) bool { return stream.Hold != nil })
}
