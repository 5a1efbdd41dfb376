package advise

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"slices"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

const (
	// MaxSets limits how many sets of links are tried.
	MaxSets = 5_000_000
	// MaxListed limits how many of those that disconnect are listed.
	MaxListed = 10_000
)

// Cuts is what came of cutting every set of some number of links.
type Cuts struct {
	Header
	// Links is the size of each set. Parallel links count one by one.
	Links         int   `json:"links"`
	Examined      int64 `json:"examined"`
	Disconnecting int64 `json:"disconnecting"`
	// Cuts holds the first MaxListed that disconnect: by most demand stranded, then
	// by most replicas, then in the order of the links.
	Cuts     []Cut  `json:"cuts"`
	SeedText uint64 `json:"seed_text,string"`
}

// Cut is a set of links without which some replicas can no longer reach each other.
type Cut struct {
	Links [][2]string `json:"links"`
	// CutOff holds the replicas that are parted from the piece with the most of them.
	CutOff []string `json:"cut_off"`
	// Demand is the units that those are asked for in the rest of the run, and Budget
	// is their balances.
	Demand int64 `json:"stranded_demand"`
	Budget int64 `json:"budget"`
	// Short is how far demand exceeds budget, summed over the pieces that are cut off.
	Short int64 `json:"short"`
}

// CutLinks tries every set of size links.
func CutLinks(ctx context.Context, s Subject, size int) (*Cuts, error) {
	s, err := s.narrow(ctx)
	if err != nil {
		return nil, err
	}
	sc := s.Scenario
	if err := checkSize(len(sc.Network.Links), size); err != nil {
		return nil, err
	}
	groupOf, _ := findGroups(sc, nil)
	m, err := capture(ctx, s, groupOf)
	if err != nil {
		return nil, err
	}
	var replicas []piece
	for replica, demand := range demandFrom(sc, s.At) {
		replicas = append(replicas, piece{1, demand, m.mirror.Replicas[replica].Balance})
	}
	c := &cutter{network: newNetwork(sc.Network.Links, replicas)}
	result := &Cuts{Header: s.header(), Links: size, Cuts: []Cut{}, SeedText: s.Options.Seed}
	var worst []candidate
	for set, suspect := range c.sets(size) {
		result.Examined++
		if result.Examined%4096 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if !suspect {
			continue
		}
		if stranded, _ := c.strand(set); stranded.replicas > 0 {
			result.Disconnecting++
			worst = append(worst, candidate{slices.Clone(set), stranded})
			if len(worst) == 2*MaxListed {
				worst = keepWorst(worst)
			}
		}
	}
	for _, found := range keepWorst(worst) {
		result.Cuts = append(result.Cuts, describe(sc, c, found.links))
	}
	return result, nil
}

func checkSize(links, size int) error {
	const mostInASet = 16
	switch {
	case links == 0:
		return fmt.Errorf("the network has no link to cut; give it some, or use --isolate")
	case size < 1 || size > min(links, mostInASet):
		return fmt.Errorf("cannot cut %d of the network's %d links at once; cut from 1 to %d", size, links, min(links, mostInASet))
	}
	if sets := new(big.Int).Binomial(int64(links), int64(size)); sets.Cmp(big.NewInt(MaxSets)) > 0 {
		return fmt.Errorf("%d links make %s sets of %d, and the limit is %d; cut fewer at once, or name one partition with --isolate",
			links, sets, size, MaxSets)
	}
	return nil
}

type candidate struct {
	links    []int
	stranded piece
}

func keepWorst(all []candidate) []candidate {
	slices.SortFunc(all, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.stranded.demand, a.stranded.demand), cmp.Compare(b.stranded.replicas, a.stranded.replicas),
			slices.Compare(a.links, b.links))
	})
	return all[:min(len(all), MaxListed)]
}

func describe(sc *scenario.Scenario, c *cutter, set []int) Cut {
	stranded, short := c.strand(set)
	cut := Cut{CutOff: make([]string, 0, stranded.replicas), Demand: stranded.demand, Budget: stranded.budget, Short: short}
	for _, i := range set {
		cut.Links = append(cut.Links, [2]string{sc.Replicas[c.links[i].A].Name, sc.Replicas[c.links[i].B].Name})
	}
	for replica := range sc.Replicas {
		if c.isCutOff(replica) {
			cut.CutOff = append(cut.CutOff, sc.Replicas[replica].Name)
		}
	}
	return cut
}
