package clusterfile

import (
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/yamltree"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
)

// The keys in this file are spelt as in a scenario.

func (r *reader) readPolicy(n *yamltree.Node, c *Cluster) {
	policy := &c.Config.Policy
	before := len(r.mistakes)
	policy.Settings = map[string]string{}
	set := func(name string, value *yamltree.Node) {
		r.scalar(func(text string) error { policy.Settings[name] = text; return nil })(value)
	}
	if n.Kind != yamltree.Map {
		r.text(&policy.Name)(n)
	} else {
		for _, entry := range n.Entries {
			switch name := entry.Key.Text; {
			case name == "name":
				r.text(&policy.Name)(entry.Value)
			case entry.Value.Kind == yamltree.Map:
				for _, inner := range entry.Value.Entries {
					set(name+"."+inner.Key.Text, inner.Value)
				}
			default:
				set(name, entry.Value)
			}
		}
	}
	if len(r.mistakes) > before {
		return
	}
	count := len(c.Members)
	_, err := replica.Design(&node.Config{
		Names: c.names(), Budgets: make([]int64, count), Links: make([][]node.Link, count),
		Timeout: time.Second, GossipEvery: time.Second, Policy: *policy,
	})
	switch {
	case policy.Name == "":
		r.fail(n, "name is missing; write it like {name: diffuse, every: 1s}")
	case err != nil:
		r.fail(n, "%v", err)
	case strings.EqualFold(policy.Name, "threshold") && policy.Settings["low"] == "":
		r.fail(n, "threshold needs low, as a real counter has no first budgets to take it from; write it like {name: threshold, low: 10}")
	}
}

func (r *reader) readNetwork(n *yamltree.Node, c *Cluster) {
	usual := 20 * time.Millisecond
	var links []*yamltree.Node
	r.mapping(n, keys{
		"latency": r.duration(&usual, time.Hour),
		"jitter":  r.duration(&c.Config.Jitter, time.Hour),
		"links":   func(n *yamltree.Node) { links = r.items(n) },
	})
	latencies := map[[2]string]time.Duration{}
	for _, link := range links {
		var ends [2]string
		there, back := usual, usual
		r.mapping(link, keys{
			"between": func(n *yamltree.Node) { r.pair(n, "[us, eu]", r.member(c, &ends[0]), r.member(c, &ends[1])) },
			"latency": func(n *yamltree.Node) {
				if n.Kind == yamltree.List {
					r.pair(n, "10ms or [10ms, 12ms]", r.duration(&there, time.Hour), r.duration(&back, time.Hour))
				} else {
					r.duration(&there, time.Hour)(n)
					back = there
				}
			},
		}, "between")
		if _, repeated := latencies[ends]; ends[0] != "" && (repeated || ends[0] == ends[1]) {
			r.fail(link, "a link is between two members, and is listed once; remove this one")
		}
		latencies[ends], latencies[[2]string{ends[1], ends[0]}] = there, back
	}
	c.Config.Latency = func(from, to string) time.Duration {
		if latency, listed := latencies[[2]string{from, to}]; listed {
			return latency
		}
		return usual
	}
}

func (r *reader) pair(n *yamltree.Node, example string, first, second func(*yamltree.Node)) {
	if len(n.Items) == 2 {
		first(n.Items[0])
		second(n.Items[1])
	} else {
		r.fail(n, "expected two values; write it like %s", example)
	}
}

func (r *reader) member(c *Cluster, into *string) func(*yamltree.Node) {
	return r.scalar(func(name string) error {
		m, err := c.Find(name)
		*into = m.Name
		return err
	})
}
