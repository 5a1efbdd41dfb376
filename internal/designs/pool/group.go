package pool

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/designs/relay"
	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/model/node"
)

// LeaderSetting names the replica that leads while it can.
const LeaderSetting = "leader"

// Group is a cluster with its keepers, which its replicas share.
type Group struct {
	*node.Config
	*relay.Map
	design string
	// Keepers are in the order in which they would lead: the first, and then those that
	// would decide soonest without it.
	Keepers []int
	// Quorum is how many of them must store a command before it is decided.
	Quorum int
}

// NewGroup returns a group that has no keepers yet. Its errors name the design.
func NewGroup(design string, config *node.Config) (*Group, error) {
	if _, err := policy.NameOf(config.Policy); err != nil { // none has any effect, but a slip is still one
		return nil, err
	}
	paths, err := relay.NewMap(config)
	return &Group{Config: config, Map: paths, design: design, Quorum: 1}, err
}

// Reject returns the error for a bad setting.
func (g *Group) Reject(setting, format string, args ...any) error {
	return &node.SettingError{
		Setting: "design." + setting,
		Err:     fmt.Errorf("design %s, setting %s: %s", g.design, setting, fmt.Sprintf(format, args...)),
	}
}

// Named returns the replica that a setting names.
func (g *Group) Named(setting, name string) (int, error) {
	replica := slices.Index(g.Names, name)
	if replica < 0 {
		return 0, g.Reject(setting, "there is no replica %q; name one, such as %q", name, g.Names[0])
	}
	return replica, nil
}

// ChooseLeader returns the leader that the settings name. By default it is the candidate that
// reaches the most replicas, and those soonest on average. With no candidates, all are.
func (g *Group) ChooseLeader(candidates []int) (int, error) {
	if name, named := g.Settings[LeaderSetting]; named {
		return g.Named(LeaderSetting, name)
	}
	if len(candidates) == 0 {
		const mostTried = 32 // each costs a pass over all links
		for replica := 0; replica < len(g.Budgets); replica += (len(g.Budgets) + mostTried - 1) / mostTried {
			candidates = append(candidates, replica)
		}
	}
	best := 0
	mostReached := 0
	leastTime := time.Duration(0)
	for _, candidate := range candidates {
		if reached, mean := g.reach(candidate); reached > mostReached || reached == mostReached && mean < leastTime {
			best = candidate
			mostReached = reached
			leastTime = mean
		}
	}
	return best, nil
}

// reach returns how many replicas can reach one, and their mean round trip to it.
func (g *Group) reach(centre int) (reached int, mean time.Duration) {
	var total time.Duration
	for replica := range g.Budgets {
		if path := g.Usual(replica, centre); path != nil {
			trip, _ := g.RoundTrip(path)
			reached++
			total += trip
		}
	}
	return reached, total / time.Duration(reached)
}

// Around returns a replica, and then all that links lead to from it, the nearest first.
func (g *Group) Around(centre int) []int {
	replicas := []int{centre}
	trips := make([]time.Duration, len(g.Budgets))
	for replica := range trips {
		if path := g.Usual(replica, centre); path != nil && replica != centre {
			replicas = append(replicas, replica)
			trips[replica], _ = g.RoundTrip(path)
		}
	}
	slices.SortStableFunc(replicas, func(a, b int) int { return cmp.Compare(trips[a], trips[b]) })
	return replicas
}

// Seat makes the leader and some others the keepers, once Quorum is set. setting is what named those.
func (g *Group) Seat(leader int, others []int, setting string) error {
	g.Keepers = slices.DeleteFunc(g.Around(leader), func(replica int) bool { return replica != leader && !slices.Contains(others, replica) })
	for _, replica := range others {
		if !slices.Contains(g.Keepers, replica) {
			return g.Reject(setting, "no links lead from %q to the leader, %q; name another replica", g.Names[replica], g.Names[leader])
		}
	}
	successors := g.Keepers[1:]
	waits := map[int]time.Duration{}
	for _, successor := range successors {
		_, trip := g.reach(successor)
		deciding, _ := g.timeToHear(successor, successors, min(g.Quorum, len(successors)))
		waits[successor] = trip + deciding
	}
	slices.SortStableFunc(successors, func(a, b int) int { return cmp.Compare(waits[a], waits[b]) })
	return nil
}

// TimeToHear returns the least and the most that a keeper takes to hear back from its
// nearest keepers, itself among them, if nothing is lost.
func (g *Group) TimeToHear(keeper, count int) (least, most time.Duration) {
	return g.timeToHear(keeper, g.Keepers, count)
}

func (g *Group) timeToHear(keeper int, among []int, count int) (least, most time.Duration) {
	const usualKeepers = 8 // so few need no allocation
	leasts := make([]time.Duration, 0, usualKeepers)
	mosts := make([]time.Duration, 0, usualKeepers)
	for _, other := range among {
		least, most = g.RoundTrip(g.Usual(keeper, other))
		leasts = append(leasts, least)
		mosts = append(mosts, most)
	}
	slices.Sort(leasts)
	slices.Sort(mosts)
	return leasts[count-1], mosts[count-1]
}
