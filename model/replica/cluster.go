package replica

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/identity"
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/route"
)

// cluster is what the replicas of one host share.
type cluster struct {
	*node.Config
	policy   Policy
	budgets  *model.Budgets
	newScope func(*peers, *model.EscrowState) scope
	graph    *route.Graph // for [wholeCluster]
	horizon  int          // for [neighbourhood]
	mesh     bool
	patience time.Duration // of a [search]
	// fingerprint tells this counter's files and messages from those of others. It is never 0.
	fingerprint uint64
	messages    wire.Pool
	scratch
}

// scratch is memory that holds nothing from one step to the next, so that all
// replicas can use the same, which stays in the processor's cache.
type scratch struct {
	toSend []*link
	cells  []model.Cell
	first  waiter
	need   route.Need
	edges  []route.Edge
	site   Site
}

// Design is the escrow protocol as a [node.Design], under the built-in policy
// that the config names. docs/choosing.md lists them, with their settings.
func Design(config *node.Config) (func() node.Node, error) {
	policy, err := builtInPolicy(config)
	if err != nil {
		return nil, err
	}
	return WithPolicy(policy)(config)
}

// WithPolicy returns the escrow protocol under a policy of the caller's, whichever
// the config names.
func WithPolicy(policy Policy) node.Design {
	return func(config *node.Config) (func() node.Node, error) {
		c, err := newCluster(config, policy)
		if err != nil {
			return nil, err
		}
		return func() node.Node {
			f := &file{cluster: c}
			r := c.newReplica(f)
			r.file = f
			return r
		}, nil
	}
}

func newCluster(config *node.Config, policy Policy) (*cluster, error) {
	if err := checkConfig(config); err != nil {
		return nil, err
	}
	if policy.Every < 0 {
		return nil, errors.New("the policy's Every is below zero")
	}
	budgets, err := model.NewBudgets(config.Budgets)
	if err != nil {
		return nil, err
	}
	c := &cluster{Config: config, policy: policy, budgets: budgets, mesh: isMesh(config), fingerprint: fingerprintOf(config)}
	c.patience = patienceOf(c)
	if config.NeighboursOnly {
		c.newScope = newNeighbourhood
		c.horizon = horizonOf(config)
		return c, nil
	}
	c.newScope = newWholeCluster
	return c, c.mapLinks()
}

func (c *cluster) newReplica(storage Storage) *replica {
	return &replica{peers: peers{cluster: c}, books: books{storage: storage}}
}

func checkConfig(config *node.Config) error {
	if config.Timeout <= 0 || config.GossipEvery <= 0 || len(config.Links) != len(config.Budgets) {
		return errors.New("the config needs a timeout, a gossip interval, and a list of links for each budget")
	}
	for from, own := range config.Links {
		for i, link := range own {
			switch {
			case uint(link.Peer) >= uint(len(config.Links)) || link.Peer == from:
				return fmt.Errorf("replica %d has a link to %d, which is no other replica", from, link.Peer)
			case i > 0 && link.Peer <= own[i-1].Peer:
				return fmt.Errorf("the links of replica %d must be in order of peer, with one for each, but %d follows %d", from, link.Peer, own[i-1].Peer)
			}
		}
	}
	return nil
}

// fingerprintOf is part of the formats of files and messages.
func fingerprintOf(config *node.Config) uint64 {
	data := binary.AppendUvarint(make([]byte, 0, 64), uint64(len(config.Budgets)))
	for _, budget := range config.Budgets {
		data = binary.AppendVarint(data, budget)
	}
	digest := sha256.Sum256(append(data, config.Counter...))
	return binary.LittleEndian.Uint64(digest[:]) | 1
}

// isMesh reports whether every replica has a link to every other. A place in the config
// with an empty name and no links is vacant, and holds no replica.
func isMesh(config *node.Config) bool {
	present, fewest := 0, len(config.Links)
	for i, own := range config.Links {
		if len(own) > 0 || i >= len(config.Names) || config.Names[i] != "" {
			present++
			fewest = min(fewest, len(own))
		}
	}
	return fewest >= present-1
}

func (c *cluster) mapLinks() (err error) {
	var links []route.Link
	for from, own := range c.Links {
		for _, link := range own {
			// A spend waits for the ask to go and for the budget to come back.
			if from < link.Peer {
				links = append(links, route.Link{A: from, B: link.Peer, Cost: int64(link.There + link.Back)})
			}
		}
	}
	c.graph, err = route.NewGraph(len(c.Budgets), links)
	return err
}

func (c *cluster) replicaOf(id model.ID) int { return identity.Replica(id, len(c.Budgets)) }

func (c *cluster) isLeaving(id model.ID) bool {
	return len(c.Leaving) > 0 && slices.Contains(c.Leaving, c.replicaOf(id))
}
