package designs

import (
	"cmp"
	"maps"
	"math/big"
	"slices"

	"github.com/escrowsim/escrowsim/internal/designs/pool"
	"github.com/escrowsim/escrowsim/internal/designs/raft"
	"github.com/escrowsim/escrowsim/model/node"
)

// seating is how a design with a leader chooses the replicas that keep the counter.
type seating struct {
	setting string // names the leader
	group   func(*node.Config) (*pool.Group, error)
}

var seatVoters = seating{pool.LeaderSetting, func(config *node.Config) (*pool.Group, error) { return raft.NewGroup("raft", config) }}

// LeaderSetting is the setting that names the design's leader, if it has one.
func (e Entry) LeaderSetting() string { return e.seating.setting }

// Keepers returns the replicas that keep the counter under a config that the design accepts,
// the leader first. It returns nil for a design with no leader.
func (e Entry) Keepers(config *node.Config) []int {
	if e.seating.group != nil {
		if g, err := e.seating.group(config); err == nil {
			return g.Keepers
		}
	}
	return nil
}

// Place returns a config's settings with the leader named, unless they name it or the design has
// none. It is where the most demand can reach it, and the mean unit waits least for a decision.
func (e Entry) Place(config *node.Config, demand []int64) map[string]string {
	const mostTried = 32 // each costs passes over all links
	if _, named := config.Settings[e.seating.setting]; named || e.seating.group == nil {
		return config.Settings
	}
	candidates := make([]int, len(demand))
	for i := range candidates {
		candidates[i] = i
	}
	slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(demand[b], demand[a]) })
	var (
		best        = config.Settings
		mostReached int64
		leastWait   *big.Int
	)
	for _, candidate := range append(e.Keepers(config), candidates[:min(len(candidates), mostTried)]...) {
		tried := *config
		tried.Settings = map[string]string{e.seating.setting: config.Names[candidate]}
		maps.Copy(tried.Settings, config.Settings)
		g, err := e.seating.group(&tried)
		if err != nil { // such as a candidate that is not among the named voters
			continue
		}
		if reached, wait := costOf(g, demand); leastWait == nil || reached > mostReached || reached == mostReached && wait.Cmp(leastWait) < 0 {
			best = tried.Settings
			mostReached = reached
			leastWait = wait
		}
	}
	return best
}

// costOf returns the demand that can reach a group's leader, and the sum of its units' waits.
func costOf(g *pool.Group, demand []int64) (reached int64, wait *big.Int) {
	wait = new(big.Int)
	deciding, _ := g.TimeToHear(g.Keepers[0], g.Quorum)
	for replica, units := range demand {
		if path := g.Usual(replica, g.Keepers[0]); path != nil {
			trip, _ := g.RoundTrip(path)
			reached += units
			wait.Add(wait, new(big.Int).Mul(big.NewInt(units), big.NewInt(int64(trip+deciding))))
		}
	}
	return reached, wait
}
