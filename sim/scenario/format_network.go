package scenario

import (
	"fmt"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/netfile"
)

type topology uint8

const (
	mesh topology = iota
	ring
	line
	star
)

var topologyNames = []string{"mesh", "ring", "line", "star"}

// links joins count replicas. The first is the centre of a star.
func (t topology) links(count int, latency time.Duration) (links []Link) {
	join := func(a, b int) { links = append(links, Link{a, b, latency, latency}) }
	for a := range count - 1 {
		switch t {
		case mesh:
			for b := a + 1; b < count; b++ {
				join(a, b)
			}
		case star:
			join(0, a+1)
		default:
			join(a, a+1)
		}
	}
	if t == ring && count > 2 {
		join(count-1, 0)
	}
	return links
}

// fits reports whether the links among count replicas are within the limit.
func (t topology) fits(count int) bool { return t != mesh || count <= maxMeshReplicas }

// networkSpec is the network as a file gives it. Links is nil unless they are listed.
type networkSpec struct {
	Network
	topology topology
	latency  time.Duration
	file     *node
	columns  netfile.Columns
	decimal  quantity.Mark
	encoding input.Encoding
}

var defaultNetwork = networkSpec{latency: 20 * time.Millisecond}

var networkKeys = mapping[networkSpec]{
	field("topology", oneOf[topology](topologyNames...), func(n *networkSpec) *topology { return &n.topology }, "how the replicas are joined; the first is the centre of a star"),
	field("file", nodeForm.writtenIf(never), func(n *networkSpec) **node { return &n.file }, "a matrix of round trips in ms, a list of from,to,rtt, or a graph in GraphML or DOT"),
	field("columns", linkColumnKeys.form(netfile.Columns{}).writtenIf(never), func(n *networkSpec) *netfile.Columns { return &n.columns },
		"the headers of a list's columns, such as {rtt: mean}"),
	field("decimal", markForm, func(n *networkSpec) *quantity.Mark { return &n.decimal }, "the decimal mark of the file, where it is in doubt"),
	field("encoding", encodingForm.writtenIf(never), func(n *networkSpec) *input.Encoding { return &n.encoding }, encodingDoc),
	field("latency", durationForm, func(n *networkSpec) *time.Duration { return &n.latency }, "one way, for links that state none"),
	field("jitter", durationForm, func(n *networkSpec) *time.Duration { return &n.Jitter }, "the most that is added to a latency, uniformly from 0"),
	field("margin", durationForm, func(n *networkSpec) *time.Duration { return &n.Margin }, "delay that replicas allow for in their timeouts, beyond jitter"),
	field("loss", chanceForm, func(n *networkSpec) *Chance { return &n.Loss }, "the share of messages that are lost"),
	field("duplicate", chanceForm, func(n *networkSpec) *Chance { return &n.Duplicate }, "the share of messages that arrive twice"),
	field("encode", boolForm, func(n *networkSpec) *bool { return &n.Encode }, "carry each message as bytes, to test the design's encoding"),
	section("links", form[networkSpec]{arrayOf(linkKeys.schema()), readLinks, writeLinks}, "each link, in place of a topology"),
}

var linkColumnKeys = mapping[netfile.Columns]{
	field("from", textForm, func(c *netfile.Columns) *string { return &c.From }, "the column of the places where links start"),
	field("to", textForm, func(c *netfile.Columns) *string { return &c.To }, "the column of the places where they end"),
	field("rtt", textForm, func(c *netfile.Columns) *string { return &c.RTT }, "the column of round trips"),
	field("latency", textForm, func(c *netfile.Columns) *string { return &c.Latency }, "the column of one-way times, in place of rtt"),
}

func never[T any](*T) bool { return false }

var markForm = oneOf[quantity.Mark]("", "point", "comma")

var networkForm = form[Scenario]{networkKeys.schema(), readNetwork, writeNetwork}

func readNetwork(r *reader, n *node, s *Scenario) {
	spec := defaultNetwork
	before := r.mistakes
	networkKeys.read(r, n, &spec)
	s.Network = spec.Network
	if columns := n.Get("columns"); columns != nil {
		r.atMostOne(columns, "rtt", "latency")
		if n.Get("file") == nil {
			r.fail(columns, "columns needs a file", "add file, which names a list of links")
		}
	}
	switch given := r.atMostOne(n, "topology", "links", "file"); {
	case given == "file" && spec.file != nil:
		r.readNetworkFile(&spec)
	case given != "links":
		r.layOut(n, &spec)
	}
	r.linksUnknown = r.mistakes > before
	if parts := new(reach).components(s); parts > 1 && !r.linksUnknown {
		r.note("the network is disconnected: no budget can move between its %d parts", parts)
	}
}

// layOut gives the scenario the links of a topology, which the file chooses at n.
func (r *reader) layOut(n *node, spec *networkSpec) {
	count := len(r.s.Replicas)
	if !spec.topology.fits(count) {
		r.fail(n, fmt.Sprintf("a mesh is limited to %d replicas, and there are %d", maxMeshReplicas, count),
			"set network.topology to ring, line or star, or give links or a graph")
		r.linksUnknown = true
		return
	}
	r.s.Network.Links = spec.topology.links(count, spec.latency)
}

func writeNetwork(_, s *Scenario) string {
	if s.Replicas == nil {
		return ""
	}
	spec := defaultNetwork
	spec.Network = s.Network
	if len(spec.Links) > 0 && !slices.ContainsFunc(spec.Links, func(l Link) bool { return l.AToB != spec.Links[0].AToB || l.BToA != l.AToB }) {
		spec.latency = spec.Links[0].AToB
	}
	for t := range topology(len(topologyNames)) {
		if t.fits(len(s.Replicas)) && slices.Equal(spec.Links, t.links(len(s.Replicas), spec.latency)) {
			spec.topology, spec.Links = t, nil
			pairs := networkKeys.pairs(s, &spec, &defaultNetwork)
			if len(pairs) == 0 {
				return ""
			}
			if t == mesh {
				pairs = slices.Insert(pairs, 0, "topology: mesh")
			}
			return braces(pairs)
		}
	}
	spec.Links = append([]Link{}, spec.Links...)
	return indented("  ", networkKeys.pairs(s, &spec, &defaultNetwork))
}

var linkKeys = mapping[Link]{
	section("between", form[Link]{pairOf(replicaForm.schema), readEnds, writeEnds}, "the two replicas, such as [a, b]").must(),
	section("latency", form[Link]{anyOf(durationForm.schema, pairOf(durationForm.schema)), readLatency, writeLatency}, "one way, or [there, back]"),
}

func pairOf(item schema) schema {
	return schema{"type": "array", "items": item, "minItems": 2, "maxItems": 2}
}

func readLinks(r *reader, n *node, spec *networkSpec) {
	for _, item := range r.items(n) {
		link := Link{AToB: spec.latency, BToA: spec.latency}
		if r.try(item, func() { linkKeys.read(r, item, &link) }) {
			spec.Links = append(spec.Links, link)
			r.nodes[inLinks] = append(r.nodes[inLinks], item)
		}
	}
}

func writeLinks(s *Scenario, spec *networkSpec) string {
	if spec.Links != nil && len(spec.Links) == 0 {
		return "[]"
	}
	lines := make([]string, len(spec.Links))
	for i := range lines {
		lines[i] = braces(linkKeys.pairs(s, &spec.Links[i], &Link{AToB: spec.latency, BToA: spec.latency}))
	}
	return indented("    - ", lines)
}

func readEnds(r *reader, n *node, link *Link) {
	if len(n.Items) != 2 {
		r.fail(n, "a link is between two replicas", "write it like [a, b]")
		return
	}
	r.readReplica(n.Items[0], &link.A)
	r.readReplica(n.Items[1], &link.B)
}

func writeEnds(s *Scenario, link *Link) string {
	return brackets([]string{replicaForm.write(s, &link.A), replicaForm.write(s, &link.B)})
}

func readLatency(r *reader, n *node, link *Link) {
	switch {
	case n.Kind != yamltree.List:
		durationForm.read(r, n, &link.AToB)
		link.BToA = link.AToB
	case len(n.Items) == 2:
		durationForm.read(r, n.Items[0], &link.AToB)
		durationForm.read(r, n.Items[1], &link.BToA)
	default:
		r.fail(n, "a link has two directions", "write its latency like 10ms or [10ms, 12ms]")
	}
}

func writeLatency(_ *Scenario, link *Link) string {
	if link.AToB == link.BToA {
		return quantity.FormatDuration(link.AToB)
	}
	return brackets([]string{quantity.FormatDuration(link.AToB), quantity.FormatDuration(link.BToA)})
}
