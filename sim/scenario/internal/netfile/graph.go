package netfile

import (
	"cmp"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// attributes holds what a node or an edge says about itself, as the file spells it.
type attributes struct {
	label, name, latitude, longitude string
	oneWay, roundTrip                string
}

// set keeps the attribute if its name is one that matters.
func (a *attributes) set(name, value string) {
	value = strings.Join(strings.Fields(value), " ")
	switch strings.ToLower(name) {
	case "label":
		a.label = value
	case "name":
		a.name = value
	case "latitude", "lat":
		a.latitude = value
	case "longitude", "lon", "lng", "long":
		a.longitude = value
	case "latency", "latency_ms", "delay", "delay_ms":
		a.oneWay = value
	case "rtt", "rtt_ms":
		a.roundTrip = value
	}
}

// over returns a, with what it leaves unset taken from defaults.
func (a attributes) over(defaults attributes) attributes {
	return attributes{
		cmp.Or(a.label, defaults.label), cmp.Or(a.name, defaults.name), cmp.Or(a.latitude, defaults.latitude), cmp.Or(a.longitude, defaults.longitude),
		cmp.Or(a.oneWay, defaults.oneWay), cmp.Or(a.roundTrip, defaults.roundTrip),
	}
}

// graph is what GraphML, DOT and lists have in common. A line is 0 where it is not known.
type graph struct {
	Options
	nodes   []graphNode
	indexes map[string]int
	edges   []graphEdge
}

type graphNode struct {
	attributes
	id   string
	line int
}

type graphEdge struct {
	attributes
	from, to string
	directed bool
	line     int
}

func newGraph(options Options) graph {
	options.Mark = cmp.Or(options.Mark, quantity.LikelyPoint)
	return graph{Options: options, indexes: map[string]int{}}
}

func (g *graph) addNode(node graphNode) *wording.Mistake {
	if _, repeated := g.indexes[node.id]; repeated {
		return wording.Wrong("two nodes have the id "+wording.Quote(node.id), "give each its own").At(node.line, 0)
	}
	if len(g.nodes) == g.MaxNodes {
		return tooMany("nodes", g.MaxNodes)
	}
	g.indexes[node.id] = len(g.nodes)
	g.nodes = append(g.nodes, node)
	return nil
}

func (g *graph) addEdge(edge graphEdge) *wording.Mistake {
	if len(g.edges) == g.MaxLinks {
		return tooMany("edges", g.MaxLinks)
	}
	g.edges = append(g.edges, edge)
	return nil
}

func (g *graph) network(kind string) (*Network, *wording.Mistake) {
	if len(g.nodes) == 0 {
		return nil, wording.Wrong("the graph has no node", "check that this is the right file")
	}
	n := &Network{Kind: kind}
	if mistake := g.label(n); mistake != nil {
		return nil, mistake
	}
	return n, g.link(n)
}

// label names each node by its label, followed by its id where labels repeat.
func (g *graph) label(n *Network) *wording.Mistake {
	uses := map[string]int{}
	for _, node := range g.nodes {
		label := cmp.Or(node.label, node.name, node.id)
		if mistake := input.Garbled(label); mistake != nil {
			return mistake.At(node.line, 0)
		}
		n.Labels = append(n.Labels, label)
		uses[label]++
	}
	renamed := 0
	for i, label := range n.Labels {
		if uses[label] == 1 {
			continue
		}
		for uses[label] > 0 {
			label += " " + g.nodes[i].id
		}
		n.Labels[i] = label
		uses[label] = 1
		renamed++
	}
	n.noteCount(renamed, "nodes whose label repeats, and is followed by their id")
	return nil
}

// origin is where the latency of an edge comes from.
type origin uint8

const (
	stated origin = iota
	fromCoordinates
	fromDefault
)

// link makes a link of each edge, or of a directed edge and its opposite.
func (g *graph) link(n *Network) *wording.Mistake {
	var origins []origin
	unpaired := 0
	waiting := map[[2]int][]int{}
	loops := 0
	for _, edge := range g.edges {
		a, b, mistake := g.ends(edge)
		if mistake != nil {
			return mistake
		}
		if a == b {
			loops++
			continue
		}
		latency, source, mistake := g.latency(edge, g.nodes[a], g.nodes[b])
		if mistake != nil {
			return mistake
		}
		if opposites := waiting[[2]int{b, a}]; edge.directed && len(opposites) > 0 {
			pair(&n.Links[opposites[0]], &origins[opposites[0]], latency, source)
			waiting[[2]int{b, a}] = opposites[1:]
			unpaired--
			continue
		}
		if edge.directed {
			waiting[[2]int{a, b}] = append(waiting[[2]int{a, b}], len(n.Links))
			unpaired++
		}
		n.Links = append(n.Links, Link{a, b, latency, latency})
		origins = append(origins, source)
	}
	var counts [fromDefault + 1]int
	for _, source := range origins {
		counts[source]++
	}
	n.noteCount(counts[fromCoordinates], "links whose latency is taken from coordinates")
	n.noteCount(counts[fromDefault], "links with neither a latency nor coordinates, which take network.latency of "+quantity.FormatDuration(g.Latency))
	n.noteCount(unpaired, "directed edges with no opposite, which carry messages both ways")
	n.noteCount(loops, "edges from a node to itself, which are left out")
	return nil
}

// pair gives a link its way back. A latency that only one way states serves both.
func pair(link *Link, there *origin, latency time.Duration, back origin) {
	if back <= *there {
		link.BToA = latency
	}
	if back < *there {
		link.AToB, *there = latency, back
	}
}

func (g *graph) ends(edge graphEdge) (a, b int, mistake *wording.Mistake) {
	for _, id := range [...]string{edge.from, edge.to} {
		if _, ok := g.indexes[id]; !ok {
			return 0, 0, wording.Wrong("an edge ends at "+wording.Quote(id)+", which is no node's id", "add the node, or remove the edge").At(edge.line, 0)
		}
	}
	return g.indexes[edge.from], g.indexes[edge.to], nil
}

func (g *graph) latency(edge graphEdge, a, b graphNode) (time.Duration, origin, *wording.Mistake) {
	text := edge.oneWay
	ways := int64(1)
	if text == "" {
		text = edge.roundTrip
		ways = 2
	}
	edge.label = cmp.Or(edge.label, edge.name)
	if _, unit := cutUnit(edge.label); text == "" && strings.EqualFold(unit, "ms") && len(strings.Fields(edge.label)) <= 2 &&
		startsWithDigit(edge.label) {
		text = edge.label
		ways = 1
	}
	if text != "" {
		latency, mistake := g.parseLatency(text, time.Millisecond, g.Mark, ways)
		if mistake != nil {
			mistake.Cause = "the edge from " + wording.Quote(edge.from) + " to " + wording.Quote(edge.to) + ": " + mistake.Cause
			mistake.Line = edge.line
		}
		return latency, stated, mistake
	}
	if !a.located() || !b.located() {
		return g.Latency, fromDefault, nil
	}
	here, mistake := a.point()
	if mistake != nil {
		return 0, 0, mistake
	}
	there, mistake := b.point()
	return fibreLatency(here, there), fromCoordinates, mistake
}

func (n *graphNode) located() bool {
	return !quantity.IsGap(n.latitude) && !quantity.IsGap(n.longitude)
}

func (n *graphNode) point() (point, *wording.Mistake) {
	latitude, latitudeFits := parseDegrees(n.latitude, 90)
	longitude, longitudeFits := parseDegrees(n.longitude, 360)
	if !latitudeFits || !longitudeFits {
		cause := "the node " + wording.Quote(n.id) + " is at latitude " + wording.Quote(n.latitude) + " and longitude " + wording.Quote(n.longitude)
		return point{}, wording.Wrong(cause, "use decimal degrees, such as 51.5 and -0.13").At(n.line, 0)
	}
	return point{latitude, longitude}, nil
}

func parseDegrees(text string, limit int64) (angle int64, ok bool) {
	d, ok := quantity.ParseDecimal(strings.Replace(text, ",", ".", 1))
	angle, fit := d.Times(degree)
	return angle, ok && fit != quantity.Overflow && max(angle, -angle) <= limit*degree
}
