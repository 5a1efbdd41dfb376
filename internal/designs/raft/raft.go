// Package raft is the rival that keeps the counter by consensus, on etcd's library: the
// leader decides every request once a majority of the voters has stored it, and the
// voters elect another leader if it is lost.
//
// The library's only randomness is its election timeout, which it uses when a follower
// is ticked. So only a leader is ticked, and elections are called here. Both happen only
// while there is work, which also lets an idle group fall silent.
package raft

import (
	"slices"

	"github.com/escrowsim/escrowsim/internal/designs/pool"
	"github.com/escrowsim/escrowsim/internal/text/pluslist"
	"github.com/escrowsim/escrowsim/model/node"
)

// VotersSetting lists the replicas that vote. By default they are the leader and the nearest
// to it: five if there are so many, or else three, or else the leader alone.
const VotersSetting = "voters"

// Design is consensus on every request as a [node.Design].
func Design(config *node.Config) (func() node.Node, error) {
	group, err := NewGroup("raft", config)
	if err != nil {
		return nil, err
	}
	return Nodes(group, pool.NewForwarder, nil), nil
}

// NewGroup places the leader and the voters of a design by its settings.
func NewGroup(design string, config *node.Config) (*pool.Group, error) {
	g, err := pool.NewGroup(design, config)
	if err != nil {
		return nil, err
	}
	voters, err := namedVoters(g)
	if err != nil {
		return nil, err
	}
	leader, err := g.ChooseLeader(voters)
	switch {
	case err != nil:
		return nil, err
	case voters == nil:
		voters = g.Around(leader)
		voters = voters[:min(5, (len(voters)-1)&^1+1)] // an even number survives no more losses than one fewer
	case !slices.Contains(voters, leader):
		return nil, g.Reject(pool.LeaderSetting, "%q is no voter; add it to the voters", g.Names[leader])
	}
	g.Quorum = len(voters)/2 + 1
	if err := g.Seat(leader, voters, VotersSetting); err != nil || g.Sides == nil {
		return g, err
	}
	if i := slices.IndexFunc(g.Keepers, func(keeper int) bool { return hasQuorum(g, keeper) }); i > 0 {
		return g, g.Seat(g.Keepers[i], voters, VotersSetting)
	}
	return g, nil
}

// hasQuorum reports whether a voter could have been elected in the outage in which the group starts.
func hasQuorum(g *pool.Group, voter int) bool {
	votes := 0
	for _, other := range g.Keepers {
		if g.Sides[other] == g.Sides[voter] {
			votes++
		}
	}
	return g.Sides[voter] != 0 && votes >= g.Quorum
}

func namedVoters(g *pool.Group) (voters []int, err error) {
	list, named := g.Settings[VotersSetting]
	if !named {
		return nil, nil
	}
	for _, name := range pluslist.Split(list) {
		voter, err := g.Named(VotersSetting, name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(voters, voter) {
			return nil, g.Reject(VotersSetting, "%q is named twice; name each voter once", name)
		}
		voters = append(voters, voter)
	}
	if len(voters) == 0 {
		return nil, g.Reject(VotersSetting, "the list is empty; name a replica, such as %q", g.Names[0])
	}
	return voters, nil
}

// Nodes returns the builder of a group's nodes. firstLease is as for [pool.NewState].
func Nodes(g *pool.Group, newFront func(pool.Desk) pool.Front, firstLease func(budget int64) int64) func() node.Node {
	newKeeper := func(self node.Identity, clock *pool.Clock, post pool.Post[*note]) pool.Keeper[*note] {
		if int(self) != g.Replica(self) { // it has lost its disk, and with it the votes and entries that it promised to keep
			return nil
		}
		return newVoter(g, int(self), clock, post, pool.NewState(g.Budgets, firstLease))
	}
	return func() node.Node { return process{pool.NewProcess(g, newFront, newKeeper), g} }
}

type process struct {
	*pool.Process[note, *note]
	group *pool.Group
}

func (p process) Pool() (keepers []int, quorum int) {
	return slices.Sorted(slices.Values(p.group.Keepers)), p.group.Quorum
}
