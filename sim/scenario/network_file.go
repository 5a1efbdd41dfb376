package scenario

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/charset"
	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/netfile"
)

// readNetworkFile takes the links from a file and, if the scenario names none, the replicas.
func (r *reader) readNetworkFile(spec *networkSpec) {
	path := r.dataPath(spec.file)
	data, mistake := input.ReadFile(path, maxNetworkBytes)
	if mistake != nil {
		r.failInData(spec.file, mistake)
		return
	}
	text, err := io.ReadAll(charset.Text(spec.encoding.Decode(bytes.NewReader(data))))
	if err != nil {
		r.failInData(spec.file, input.Unreadable(err))
		return
	}
	network, mistake := netfile.Read(path, text, netfile.Options{
		Replicas: r.names, Columns: spec.columns,
		Latency: spec.latency, Mark: spec.decimal, MaxColumns: maxMeshReplicas, MaxNodes: maxReplicas, MaxLinks: maxLinks, MaxLatency: maxLatency,
	})
	if mistake != nil {
		r.failInData(spec.file, mistake)
		return
	}
	if r.root.Get("replicas") == nil {
		r.setReplicas(spec.file, network.Labels)
		r.labels = input.NewLabels(network.Labels)
		r.spellOutSettings(&r.s.Design)
		r.spellOutSettings(&r.s.Policy)
	}
	r.s.Network.Links = linksAmong(network, r.matchReplicas(network.Labels, spec.file))
	r.recordNetwork(spec, network)
}

// matchReplicas returns the replica for each label, or -1.
func (r *reader) matchReplicas(labels []string, file *node) []int {
	index := input.NewLabels(labels)
	replicas := slices.Repeat([]int{-1}, len(labels))
	for replica, name := range r.names {
		at := file
		if replica < len(r.nodes[inReplicas]) {
			at = r.nodes[inReplicas][replica]
		}
		switch matches := index.Match(name); {
		case len(matches) == 1 && replicas[matches[0]] < 0:
			replicas[matches[0]] = replica
		case r.errors.overflowed():
			r.failQuietly()
		case len(matches) == 0:
			r.fail(at, "no label in "+file.Text+" matches "+wording.Quote(name), suggestLabel(name, labels))
		case len(matches) > 1:
			r.fail(at, wording.Quote(name)+" matches "+wording.List(pick(labels, matches))+" in "+file.Text, "use a name that matches one")
		default:
			r.fail(at, wording.Quote(r.names[replicas[matches[0]]])+" and "+wording.Quote(name)+" both match "+wording.Quote(labels[matches[0]]),
				"give each replica a label of its own")
		}
	}
	return replicas
}

// suggestLabel also offers the words of labels, since one will do for a name.
func suggestLabel(name string, labels []string) string {
	if word, ok := wording.Nearest(name, input.Words(strings.Join(labels, " "))); ok {
		return wording.Suggest(name, []string{word})
	}
	return wording.Suggest(name, labels)
}

// linksAmong keeps the links between replicas. Those of a table come in the order
// of a mesh, so that the order of its rows and columns changes nothing.
func linksAmong(network *netfile.Network, replicas []int) (links []Link) {
	isTable := network.Kind == netfile.Matrix || network.Kind == netfile.List
	for _, link := range network.Links {
		switch a, b := replicas[link.A], replicas[link.B]; {
		case a < 0 || b < 0:
		case isTable && a > b:
			links = append(links, Link{b, a, link.BToA, link.AToB})
		default:
			links = append(links, Link{a, b, link.AToB, link.BToA})
		}
	}
	if isTable {
		slices.SortStableFunc(links, func(x, y Link) int { return cmp.Or(cmp.Compare(x.A, y.A), cmp.Compare(x.B, y.B)) })
	}
	return links
}

func (r *reader) recordNetwork(spec *networkSpec, network *netfile.Network) {
	source := Source{File: spec.file.Text, Kind: network.Kind, Nodes: len(network.Labels), Links: len(r.s.Network.Links)}
	r.noteAbout(source.File, network.Notes)
	source.RowsKept, source.RowsSkipped = network.KeptRows, network.SkippedRows
	unused := len(network.Labels) - len(r.names)
	if network.Kind == netfile.Matrix {
		source.RowsKept = len(r.names)
		source.RowsSkipped = unused + network.SkippedRows
	} else if unused > 0 {
		r.note("%s: nodes that are no replica, and are left out with their links: %d", source.File, unused)
	}
	r.s.Sources = append(r.s.Sources, source)
}
