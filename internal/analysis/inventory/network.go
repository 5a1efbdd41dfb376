package inventory

import (
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Network sums up the links.
type Network struct {
	Links int `json:"links"`
	// Parts counts the groups of replicas between which no link runs.
	Parts int `json:"parts"`
	// Bridges counts the links whose loss alone would add a part.
	Bridges int `json:"bridges"`
	// Fastest and Slowest are latencies, one way.
	Fastest time.Duration `json:"min_latency_ns"`
	Slowest time.Duration `json:"max_latency_ns"`
}

func networkOf(sc *scenario.Scenario) Network {
	n := Network{Links: len(sc.Network.Links)}
	search := bridgeSearch{links: sc.Network.Links, incident: make([][]int, len(sc.Replicas)), depth: make([]int, len(sc.Replicas))}
	for i, link := range sc.Network.Links {
		if fastest := min(link.AToB, link.BToA); i == 0 || fastest < n.Fastest {
			n.Fastest = fastest
		}
		n.Slowest = max(n.Slowest, link.AToB, link.BToA)
		search.incident[link.A] = append(search.incident[link.A], i)
		search.incident[link.B] = append(search.incident[link.B], i)
	}
	for replica := range sc.Replicas {
		if search.depth[replica] == 0 {
			n.Parts++
			search.visit(replica, -1, 1)
		}
	}
	n.Bridges = search.bridges
	return n
}

// bridgeSearch goes depth first. A link is a bridge if nothing below it leads back above it.
type bridgeSearch struct {
	links    []scenario.Link
	incident [][]int
	// depth is 0 for a replica that has yet to be reached.
	depth   []int
	bridges int
}

// visit returns the least depth that is linked to the replica or to one below it. It
// skips the link that it came by, not the replica, so parallel links are no bridges.
func (s *bridgeSearch) visit(replica, cameBy, depth int) (least int) {
	s.depth[replica], least = depth, depth
	for _, link := range s.incident[replica] {
		switch peer := s.links[link].A + s.links[link].B - replica; {
		case link == cameBy:
		case s.depth[peer] > 0:
			least = min(least, s.depth[peer])
		default:
			below := s.visit(peer, link, depth+1)
			least = min(least, below)
			if below > depth {
				s.bridges++
			}
		}
	}
	return least
}
