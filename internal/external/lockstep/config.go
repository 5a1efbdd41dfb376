package lockstep

import (
	"maps"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
)

// config is a [node.Config] as the protocol spells it. No part is ever null.
type config struct {
	Replicas       []replica         `json:"replicas"`
	Timeout        time.Duration     `json:"timeout_ns"`
	GossipEvery    time.Duration     `json:"gossip_every_ns"`
	NeighboursOnly bool              `json:"neighbours_only"`
	Jitter         time.Duration     `json:"jitter_ns"`
	DiskSync       time.Duration     `json:"disk_sync_ns"`
	Retries        bool              `json:"retries"`
	Settings       map[string]string `json:"settings"`
	Policy         policy            `json:"policy"`
	Counter        string            `json:"counter,omitempty"`
	Sides          []int             `json:"sides,omitempty"`
	Leaving        []int             `json:"leaving,omitempty"`
}

type replica struct {
	Name   string `json:"name"`
	Budget int64  `json:"budget"`
	Links  []link `json:"links"`
}

type link struct {
	Peer  int           `json:"peer"`
	There time.Duration `json:"there_ns"`
	Back  time.Duration `json:"back_ns"`
}

type policy struct {
	Name     string            `json:"name"`
	Settings map[string]string `json:"settings"`
}

func encodeConfig(from *node.Config) *config {
	c := &config{
		Timeout: from.Timeout, GossipEvery: from.GossipEvery, NeighboursOnly: from.NeighboursOnly,
		Jitter: from.Jitter, DiskSync: from.DiskSync, Retries: from.Retries, Counter: from.Counter, Sides: from.Sides, Leaving: from.Leaving,
		Settings: map[string]string{}, Policy: policy{from.Policy.Name, map[string]string{}},
	}
	maps.Copy(c.Settings, from.Settings)
	maps.Copy(c.Policy.Settings, from.Policy.Settings)
	for i, name := range from.Names {
		links := make([]link, len(from.Links[i]))
		for j, l := range from.Links[i] {
			links[j] = link(l)
		}
		c.Replicas = append(c.Replicas, replica{name, from.Budgets[i], links})
	}
	return c
}

func (c *config) decode() *node.Config {
	to := &node.Config{
		Timeout: c.Timeout, GossipEvery: c.GossipEvery, NeighboursOnly: c.NeighboursOnly,
		Jitter: c.Jitter, DiskSync: c.DiskSync, Retries: c.Retries, Settings: c.Settings, Policy: node.Policy(c.Policy),
		Counter: c.Counter, Sides: c.Sides, Leaving: c.Leaving,
	}
	for _, r := range c.Replicas {
		links := make([]node.Link, len(r.Links))
		for j, l := range r.Links {
			links[j] = node.Link(l)
		}
		to.Names = append(to.Names, r.Name)
		to.Budgets = append(to.Budgets, r.Budget)
		to.Links = append(to.Links, links)
	}
	return to
}
