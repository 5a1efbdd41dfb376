package netfile

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/input"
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
}

// scope is what an element inherits from those around it.
type scope struct {
	depth    int
	directed bool
	// node and edge count from 1; 0 is outside any.
	node, edge    int
	keyID, keyFor string
}

func readGraphML(data []byte, options Options) (*Network, *input.Mistake) {
	g := &graphML{graph: newGraph(options), decoder: xml.NewDecoder(input.Text(bytes.NewReader(data))), keyNames: map[string]string{}}
	// The text is decoded already, whatever the file declares.
	g.decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	g.decoder.Entity = xml.HTMLEntity
	if _, mistake := g.readContent(scope{}); mistake != nil {
		return nil, mistake
	}
	return g.network(GraphML)
}

// readContent reads to the end of the current element, and returns its own text.
func (g *graphML) readContent(around scope) (string, *input.Mistake) {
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

func (g *graphML) syntaxMistake(err error) *input.Mistake {
	message := err.Error()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		message = syntax.Msg
	}
	return input.Wrong("not valid XML: "+wording.Shorten(message, 120), "mend it here, or export the graph again").At(g.decoder.InputPos())
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return strings.TrimSpace(attr.Value)
		}
	}
	return ""
}

func (g *graphML) readElement(element xml.StartElement, s scope) *input.Mistake {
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
	case "NodeLabel": // as yEd draws it
		g.owner(s).set("name", text)
	case "default":
		if s.keyFor != "edge" && s.keyFor != "graph" {
			g.nodeDefaults.set(g.keyNames[s.keyID], text)
		}
		if s.keyFor != "node" && s.keyFor != "graph" {
			g.edgeDefaults.set(g.keyNames[s.keyID], text)
		}
	}
	return nil
}

// enter handles a start tag, and updates the scope for what it encloses.
func (g *graphML) enter(element xml.StartElement, s *scope) *input.Mistake {
	line, _ := g.decoder.InputPos()
	if s.depth++; s.depth > maxDepth {
		return input.Wrong(fmt.Sprintf("elements nest deeper than the limit of %d", maxDepth), "flatten the graph").At(line, 0)
	}
	switch name := element.Name.Local; {
	case s.depth == 1 && name != "graphml":
		return input.Wrong("this XML is "+wording.Quote(name)+", not GraphML", "export the graph as GraphML").At(line, 0)
	case name == "key":
		s.keyID, s.keyFor = attribute(element, "id"), attribute(element, "for")
		g.keyNames[s.keyID] = cmp.Or(attribute(element, "attr.name"), s.keyID)
	case name == "graph":
		if g.graphs++; g.graphs > 1 && s.depth == 2 {
			return input.Wrong("a second graph starts here", "keep one graph in a file").At(line, 0)
		}
		s.directed, s.node, s.edge = attribute(element, "edgedefault") == "directed", 0, 0
	case name == "node":
		s.node, s.edge = len(g.nodes)+1, 0
		if attribute(element, "id") == "" {
			return input.Wrong("a node has no id", "give it one").At(line, 0)
		}
		return g.addNode(graphNode{g.nodeDefaults, attribute(element, "id"), line})
	case name == "edge":
		s.node, s.edge = 0, len(g.edges)+1
		directed := attribute(element, "directed")
		return g.addEdge(graphEdge{
			g.edgeDefaults, attribute(element, "source"), attribute(element, "target"),
			directed == "true" || directed == "" && s.directed, line,
		})
	case name == "hyperedge":
		return input.Wrong("a hyperedge is no link between two nodes", "replace it with edges").At(line, 0)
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
