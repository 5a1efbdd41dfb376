package netfile

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/graph/formats/dot"
	"gonum.org/v1/gonum/graph/formats/dot/ast"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// maxDOTBytes is lower than for other files: the parser keeps a whole tree, and
// recurses along a chain of edges.
const maxDOTBytes = 4 << 20

// dotGraph walks gonum's syntax tree. Its graph decoder takes a and "a" for two
// nodes, applies no default attributes, and misses known nodes in a -- {b c}.
type dotGraph struct {
	graph
	strict bool
	// joined gives the edge between two nodes of a strict graph.
	joined map[[2]string]int
	// spelled counts edges before a strict graph merges them, to bound the work.
	spelled int
}

func readDOT(data []byte, options Options) (*Network, *wording.Mistake) {
	tree, mistake := parseDOT(data)
	if mistake != nil {
		return nil, mistake
	}
	g := &dotGraph{graph: newGraph(options), strict: tree.Strict, joined: map[[2]string]int{}}
	if mistake := g.walk(tree.Stmts, newSubgraph(nil)); mistake != nil {
		return nil, mistake
	}
	return g.network(DOT)
}

func parseDOT(text []byte) (*ast.Graph, *wording.Mistake) {
	if len(text) > maxDOTBytes {
		return nil, input.TooLarge(maxDOTBytes)
	}
	depth := 0
	for _, c := range text {
		switch c {
		case '}':
			depth = max(depth-1, 0)
		case '{':
			depth++
			if depth > maxDepth {
				return nil, wording.Wrong(fmt.Sprintf("braces nest deeper than the limit of %d", maxDepth), "flatten the graph")
			}
		}
	}
	file, err := dot.ParseBytes(append(slices.Clip(text), '\n')) // a comment must end in a newline
	if err != nil {
		return nil, dotSyntaxMistake(err)
	}
	if len(file.Graphs) != 1 {
		return nil, wording.Wrong(fmt.Sprintf("the file holds %d graphs", len(file.Graphs)), "keep one graph in a file")
	}
	return file.Graphs[0], nil
}

// dotErrorPlace reads the place from the message: the error's type is not exported.
var dotErrorPlace = regexp.MustCompile(`(?s)^(\d+):(\d+): error: (.*)`)

func dotSyntaxMistake(err error) *wording.Mistake {
	message := err.Error()
	line := 0
	column := 0
	if parts := dotErrorPlace.FindStringSubmatch(message); parts != nil {
		line, _ = strconv.Atoi(parts[1])
		column, _ = strconv.Atoi(parts[2])
		message = parts[3]
	}
	message = strings.ReplaceAll(strings.Join(strings.Fields(wording.Shorten(message, 160)), " "), ";", ",")
	return wording.Wrong("not valid DOT: "+message, `put quotes around values such as "10ms" and "eu-west"`).At(line, column)
}

func (g *dotGraph) walk(statements []ast.Stmt, in *subgraph) (mistake *wording.Mistake) {
	for _, statement := range statements {
		switch s := statement.(type) {
		case *ast.AttrStmt:
			switch s.Kind {
			case ast.NodeKind:
				setAll(&in.own.node, s.Attrs)
				setAll(&in.defaults.node, s.Attrs)
			case ast.EdgeKind:
				setAll(&in.own.edge, s.Attrs)
				setAll(&in.defaults.edge, s.Attrs)
			}
		case *ast.NodeStmt:
			if _, mistake = g.vertex(s.Node, in); mistake == nil {
				setAll(&g.nodes[g.indexes[unquote(s.Node.ID)]].attributes, s.Attrs)
			}
		case *ast.EdgeStmt:
			mistake = g.chain(s, in)
		case *ast.Subgraph:
			_, mistake = g.vertex(s, in)
		}
		if mistake != nil {
			return mistake
		}
	}
	return nil
}

// vertex returns the nodes that one end of an edge stands for. A subgraph's may yet grow.
func (g *dotGraph) vertex(v ast.Vertex, in *subgraph) (ids *[]string, mistake *wording.Mistake) {
	switch v := v.(type) {
	case *ast.Subgraph:
		inner := in.open(unquote(v.ID))
		return &inner.ids, g.walk(v.Stmts, inner)
	case *ast.Node:
		id := unquote(v.ID)
		if _, known := g.indexes[id]; !known {
			mistake = g.addNode(graphNode{attributes: in.defaults.node, id: id})
		}
		in.add(id)
		ids = &[]string{id}
	}
	return ids, mistake
}

// chain adds the edges of a statement such as a -- b -- {c d}, once all of it is read, as Graphviz does.
func (g *dotGraph) chain(s *ast.EdgeStmt, in *subgraph) *wording.Mistake {
	end, mistake := g.vertex(s.From, in)
	ends := []*[]string{end}
	for hop := s.To; hop != nil && mistake == nil; hop = hop.To {
		end, mistake = g.vertex(hop.Vertex, in)
		ends = append(ends, end)
	}
	for hop := 1; hop < len(ends); hop++ {
		tails, heads := *ends[hop-1], *ends[hop]
		for i := 0; i < len(tails)*len(heads) && mistake == nil; i++ {
			edge := graphEdge{attributes: in.defaults.edge, from: tails[i/len(heads)], to: heads[i%len(heads)], directed: s.To.Directed}
			mistake = g.join(edge, s.Attrs)
		}
	}
	return mistake
}

// join adds an edge or, in a strict graph that has it, updates it.
func (g *dotGraph) join(edge graphEdge, attrs []*ast.Attr) *wording.Mistake {
	g.spelled++
	if g.spelled > g.MaxLinks {
		return tooMany("edges", g.MaxLinks)
	}
	if g.strict {
		ends := [2]string{edge.from, edge.to}
		if !edge.directed {
			slices.Sort(ends[:])
		}
		if index, ok := g.joined[ends]; ok {
			setAll(&g.edges[index].attributes, attrs)
			return nil
		}
		g.joined[ends] = len(g.edges)
	}
	setAll(&edge.attributes, attrs)
	return g.addEdge(edge)
}

func setAll(a *attributes, attrs []*ast.Attr) {
	for _, attr := range attrs {
		value := unquote(attr.Val)
		if value == `\N` || strings.HasPrefix(attr.Val, "<") { // the id itself, or markup
			value = ""
		}
		a.set(unquote(attr.Key), lineBreaks.Replace(value))
	}
}

var (
	escapes    = strings.NewReplacer(`\"`, `"`, "\\\r\n", "", "\\\n", "")
	lineBreaks = strings.NewReplacer(`\n`, " ", `\l`, " ", `\r`, " ")
)

func unquote(id string) string {
	if len(id) >= 2 && id[0] == '"' {
		return escapes.Replace(id[1 : len(id)-1])
	}
	return id
}
