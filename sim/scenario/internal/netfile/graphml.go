package netfile

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// maxDepth is how deep the elements of GraphML, or the braces of DOT, may nest.
const maxDepth = 100

// graphML is the state of reading a file, element by element.
type graphML struct {
	graph
	decoder *xml.Decoder
	// keyNames gives the attribute for a key's id.
	keyNames                   map[string]string
	nodeDefaults, edgeDefaults attributes
	graphs                     int
	// groups has the ids of the nodes that are boxes around others.
	groups map[string]bool
}

// scope is what an element inherits from those around it.
type scope struct {
	depth    int
	directed bool
	// node and edge count from 1; 0 is outside any.
	node, edge    int
	keyID, keyFor string
}

func readGraphML(data []byte, options Options) (*Network, *wording.Mistake) {
	g := &graphML{graph: newGraph(options), decoder: xml.NewDecoder(bytes.NewReader(data)), keyNames: map[string]string{}}
	g.groups = map[string]bool{}
	// The text is decoded already, whatever the file declares.
	g.decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	g.decoder.Entity = xml.HTMLEntity
	if _, mistake := g.readContent(scope{}); mistake != nil {
		return nil, mistake
	}
	boxes, linked := g.dropGroups()
	n, mistake := g.network(GraphML)
	if mistake == nil {
		n.noteCount(boxes, "groups of nodes, which are no replicas themselves")
		n.noteCount(linked, "groups of nodes that are replicas themselves, as an edge ends at them")
	}
	return n, mistake
}

// dropGroups removes the groups at which no edge ends, and counts them and the others.
func (g *graphML) dropGroups() (dropped, kept int) {
	all := len(g.groups)
	for _, edge := range g.edges {
		delete(g.groups, edge.from)
		delete(g.groups, edge.to)
	}
	g.nodes = slices.DeleteFunc(g.nodes, func(node graphNode) bool { return g.groups[node.id] })
	for i, node := range g.nodes {
		g.indexes[node.id] = i
	}
	return len(g.groups), all - len(g.groups)
}

// readContent reads to the end of the current element, and returns its own text.
func (g *graphML) readContent(around scope) (string, *wording.Mistake) {
	var text strings.Builder
	for {
		token, err := g.decoder.Token()
		if errors.Is(err, io.EOF) {
			return "", nil
		}
		if err != nil {
			return "", g.syntaxMistake(err)
		}
		switch token := token.(type) {
		case xml.CharData:
			text.Write(token)
		case xml.EndElement:
			return text.String(), nil
		case xml.StartElement:
			if mistake := g.readElement(token, around); mistake != nil {
				return "", mistake
			}
		}
	}
}

func (g *graphML) syntaxMistake(err error) *wording.Mistake {
	message := err.Error()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		message = syntax.Msg
	}
	return wording.Wrong("not valid XML: "+wording.Shorten(message, 120), "mend it here, or export the graph again").At(g.decoder.InputPos())
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return strings.TrimSpace(attr.Value)
		}
	}
	return ""
}

func (g *graphML) readElement(element xml.StartElement, s scope) *wording.Mistake {
	if mistake := g.enter(element, &s); mistake != nil {
		return mistake
	}
	text, mistake := g.readContent(s)
	if mistake != nil {
		return mistake
	}
	switch element.Name.Local {
	case "data":
		id := attribute(element, "key")
		g.owner(s).set(cmp.Or(g.keyNames[id], id), text)
	case "NodeLabel": // as yEd draws it; a node may have several
		if owner := g.owner(s); s.node > 0 && (owner.name == "" || owner.name == g.nodeDefaults.name) {
			owner.set("name", text)
		}
	case "default":
		if s.keyFor == "node" || s.keyFor == "all" {
			g.nodeDefaults.set(g.keyNames[s.keyID], text)
		}
		if s.keyFor == "edge" || s.keyFor == "all" {
			g.edgeDefaults.set(g.keyNames[s.keyID], text)
		}
	}
	return nil
}

// enter handles a start tag, and updates the scope for what it encloses.
func (g *graphML) enter(element xml.StartElement, s *scope) *wording.Mistake {
	line, _ := g.decoder.InputPos()
	s.depth++
	if s.depth > maxDepth {
		return wording.Wrong(fmt.Sprintf("elements nest deeper than the limit of %d", maxDepth), "flatten the graph").At(line, 0)
	}
	switch name := element.Name.Local; {
	case s.depth == 1 && name != "graphml":
		return wording.Wrong("this XML is "+wording.Quote(name)+", not GraphML", "export the graph as GraphML").At(line, 0)
	case name == "key":
		s.keyID = attribute(element, "id")
		s.keyFor = cmp.Or(attribute(element, "for"), "all")
		g.keyNames[s.keyID] = cmp.Or(attribute(element, "attr.name"), s.keyID)
	case name == "graph":
		g.graphs++
		if g.graphs > 1 && s.depth == 2 {
			return wording.Wrong("a second graph starts here", "keep one graph in a file").At(line, 0)
		}
		if s.node > 0 {
			g.groups[g.nodes[s.node-1].id] = true
		}
		if edges := attribute(element, "edgedefault"); edges != "" {
			s.directed = strings.EqualFold(edges, "directed")
		}
		s.node, s.edge = 0, 0
	case name == "port": // its data is its own
		s.node = 0
	case name == "node":
		s.node = len(g.nodes) + 1
		s.edge = 0
		if attribute(element, "id") == "" {
			return wording.Wrong("a node has no id", "give it one").At(line, 0)
		}
		if attribute(element, "yfiles.foldertype") != "" {
			g.groups[attribute(element, "id")] = true
		}
		return g.addNode(graphNode{g.nodeDefaults, attribute(element, "id"), line})
	case name == "edge":
		s.node = 0
		s.edge = len(g.edges) + 1
		directed, err := strconv.ParseBool(cmp.Or(attribute(element, "directed"), strconv.FormatBool(s.directed)))
		if err != nil {
			return wording.Wrong("directed is "+wording.Quote(attribute(element, "directed")), "write true or false").At(line, 0)
		}
		return g.addEdge(graphEdge{g.edgeDefaults, attribute(element, "source"), attribute(element, "target"), directed, line})
	case name == "hyperedge":
		return wording.Wrong("a hyperedge is no link between two nodes", "replace it with edges").At(line, 0)
	}
	return nil
}

func (g *graphML) owner(s scope) *attributes {
	switch {
	case s.node > 0:
		return &g.nodes[s.node-1].attributes
	case s.edge > 0:
		return &g.edges[s.edge-1].attributes
	}
	return &attributes{}
}
