// Package node defines what a host and a node say to each other.
//
// A node is one process of an escrow design, written as a state machine with no
// clock, I/O or goroutine of its own. A host, be it the simulator or a real
// server, gives it one [Input] at a time and carries out the [Effects] that it
// returns. After a crash the host builds a new node, which knows only its config
// and its Start input. docs/internals/hosting.md lists what a real host must do.
package node

import (
	"math/bits"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/identity"
)

// Node is a running process of one replica.
type Node interface {
	// Step handles one input, and appends to out what the host must do. The first
	// input is a Start. Step must not keep in, or anything that it points to.
	Step(in *Input, out *Effects)
	// Balance returns what the node could spend now, on its own.
	Balance() int64
}

// Design prepares to run a cluster, and returns the function that builds each of
// its nodes. All those nodes are stepped from one goroutine, so they may share
// caches and pools, but nothing that changes what they do.
type Design func(*Config) (func() Node, error)

// Config is what every node knows about its cluster. It never changes.
type Config struct {
	// Budgets holds each replica's first budget; replicas are numbered by it.
	Budgets []int64
	// Names holds each replica's name, by which settings refer to it.
	Names []string
	// Links holds, for each replica, the links on which it can send, in order of peer.
	Links [][]Link
	// Timeout is the time within which a request must be answered.
	Timeout time.Duration
	// GossipEvery is how long a node should gather news before it passes it on.
	GossipEvery time.Duration
	// NeighboursOnly asks a node to hold and send only what concerns its own links.
	NeighboursOnly bool
	// Jitter is how much a node should allow for, beyond a link's latency.
	Jitter time.Duration
	// DiskSync is how long a write takes to become durable.
	DiskSync time.Duration
	// Retries says that clients may send a request again after a crash.
	Retries bool
	// Settings are the design's own, as the scenario spells them.
	Settings map[string]string
	Policy   Policy
	// Counter, if set, names the counter. A node can then tell its own files and messages
	// from those of another counter that has the same budgets.
	Counter string
	// Sides is set for a period that begins in an outage. Replicas on one side of any partition have the
	// same number, and one that is not running has 0. A design with elections may take its first leader
	// from it, since on real servers that election would be over.
	Sides []int
	// Leaving lists the replicas that are giving their budget away, and are to be granted none.
	Leaving []int
}

// Link leads from one replica to a neighbour.
type Link struct {
	Peer int
	// There and Back are the latencies to the peer and from it.
	There, Back time.Duration
}

// FindLink returns the place in Links[from] of the link to a peer, if there is one.
func (c *Config) FindLink(from, peer int) (int, bool) {
	links := c.Links[from]
	if inMesh := peer + (from-peer)>>(bits.UintSize-1); uint(inMesh) < uint(len(links)) && links[inMesh].Peer == peer {
		return inMesh, true // that is peer, less one if it is above from
	}
	place := 0
	for end := len(links); place < end; {
		if middle := (place + end) >> 1; links[middle].Peer < peer {
			place = middle + 1
		} else {
			end = middle
		}
	}
	return place, place < len(links) && links[place].Peer == peer
}

// Policy names a way of moving budget. The design gives it meaning.
type Policy struct {
	Name     string
	Settings map[string]string
}

// Identity names a replica together with its disk. Replica r of n is first
// identity r. Each time that its disk is lost or restored, the host starts it
// under an identity that is n higher.
type Identity int

// Replica returns the replica that runs under an identity.
func (c *Config) Replica(id Identity) int { return identity.Replica(id, len(c.Budgets)) }

// SettingError is how a [Design] rejects one of the choices in its config, so that
// a host can point to where that was made.
type SettingError struct {
	// Setting is "design" or "policy" for the choice itself, or that, a dot and a
	// name for one of its settings, as in "policy.window".
	Setting string
	Err     error
}

func (e *SettingError) Error() string { return e.Err.Error() }
func (e *SettingError) Unwrap() error { return e.Err }
