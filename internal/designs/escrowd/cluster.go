package escrowd

import (
	"fmt"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/member"
	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/model/node"
)

// Cluster is the real servers that stand for a scenario's replicas: what all their configs have in common.
type Cluster struct {
	member.Config
	names []string
}

// Translate returns the cluster for what a scenario tells its replicas, or why no servers can be that.
// All that a scenario does not say has the server's default.
func Translate(c *node.Config) (*Cluster, error) {
	if err := checkShape(c); err != nil {
		return nil, &node.SettingError{Setting: "design", Err: err}
	}
	cluster := &Cluster{Config: member.Defaults(), names: c.Names}
	copy(cluster.Listed[:], c.Names)
	cluster.Cluster = "simulated"
	cluster.Policy = policy.WithoutBudgets(c)
	cluster.Timeout = c.Timeout
	cluster.GossipEvery = c.GossipEvery
	cluster.Jitter = c.Jitter
	cluster.DiskSync = c.DiskSync
	cluster.Latency = func(from, to string) time.Duration {
		sender := slices.Index(c.Names, from)
		link, _ := c.FindLink(sender, slices.Index(c.Names, to))
		return c.Links[sender][link].There
	}
	var err error
	if wait, isGiven := c.Settings[PeerWaitSetting]; wait == "forever" {
		cluster.PeerWait = member.Never
	} else if isGiven {
		cluster.PeerWait, err = quantity.ParseDuration(wait)
	}
	return cluster, settingError(PeerWaitSetting, err)
}

func checkShape(c *node.Config) error {
	if len(c.Names) > member.Slots {
		return fmt.Errorf("escrowd has at most %d members, and there are %d replicas; use fewer", member.Slots, len(c.Names))
	}
	if c.NeighboursOnly {
		return fmt.Errorf("every member of escrowd hears of every other; use gossip.scope: all")
	}
	for from, name := range c.Names {
		for to := range from {
			if _, isLinked := c.FindLink(from, to); !isLinked {
				return fmt.Errorf("escrowd links every two members, and %s has no link to %s; use a mesh", name, c.Names[to])
			}
		}
	}
	return nil
}

func settingError(name string, err error) error {
	if err == nil {
		return nil
	}
	return &node.SettingError{Setting: "design." + name, Err: fmt.Errorf("design escrowd, setting %s: %w", name, err)}
}

// longestLatency is the most that a cluster file takes.
const longestLatency = time.Hour

// Keys returns the keys of a cluster file that say how the members behave.
func (c *Cluster) Keys() map[string]any {
	spell := quantity.FormatDuration
	links := []any{}
	for i, a := range c.names {
		for _, b := range c.names[:i] {
			latencies := []string{spell(min(c.Latency(b, a), longestLatency)), spell(min(c.Latency(a, b), longestLatency))}
			links = append(links, map[string][]string{"between": {b, a}, "latency": latencies})
		}
	}
	chosen := map[string]string{"name": c.Policy.Name}
	for name, value := range c.Policy.Settings {
		chosen[name] = value
	}
	wait := "forever"
	if c.PeerWait != member.Never {
		wait = spell(c.PeerWait)
	}
	return map[string]any{
		"policy": chosen, "timeout": spell(c.Timeout), "peer_wait": wait,
		"gossip": map[string]string{"every": spell(c.GossipEvery)}, "disk": map[string]string{"sync": spell(c.DiskSync)},
		"network": map[string]any{"jitter": spell(min(c.Jitter, longestLatency)), "links": links},
	}
}
