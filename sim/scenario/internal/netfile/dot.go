package netfile

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/graph/formats/dot"
	"gonum.org/v1/gonum/graph/formats/dot/ast"

	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/input"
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

// dotDefaults is what node [...] and edge [...] have set, until the closing brace.
type dotDefaults struct{ node, edge attributes }

func readDOT(data []byte, options Options) (*Network, *input.Mistake) {
	tree, mistake := parseDOT(data)
	if mistake != nil {
		return nil, mistake
	}
	g := &dotGraph{graph: newGraph(options), strict: tree.Strict, joined: map[[2]string]int{}}
	if _, mistake := g.walk(tree.Stmts, dotDefaults{}); mistake != nil {
		return nil, mistake
	}
	return g.network(DOT)
}

func parseDOT(data []byte) (*ast.Graph, *input.Mistake) {
	if len(data) > maxDOTBytes {
		return nil, input.TooLarge(maxDOTBytes)
	}
	text, err := io.ReadAll(input.Text(bytes.NewReader(data)))
	if err != nil {
		return nil, input.Unreadable(err)
	}
	depth := 0
	for _, c := range text {
		switch c {
		case '}':
			depth = max(depth-1, 0)
		case '{':
			if depth++; depth > maxDepth {
				return nil, input.Wrong(fmt.Sprintf("braces nest deeper than the limit of %d", maxDepth), "flatten the graph")
			}
		}
	}
	file, err := dot.ParseBytes(append(text, '\n')) // a comment must end in a newline
	if err != nil {
		return nil, dotSyntaxMistake(err)
	}
	if len(file.Graphs) != 1 {
		return nil, input.Wrong(fmt.Sprintf("the file holds %d graphs", len(file.Graphs)), "keep one graph in a file")
	}
	return file.Graphs[0], nil
}

// dotErrorPlace reads the place from the message: the error's type is not exported.
var dotErrorPlace = regexp.MustCompile(`(?s)^(\d+):(\d+): error: (.*)`)

func dotSyntaxMistake(err error) *input.Mistake {
	message, line, column := err.Error(), 0, 0
	if parts := dotErrorPlace.FindStringSubmatch(message); parts != nil {
		line, _ = strconv.Atoi(parts[1])
		column, _ = strconv.Atoi(parts[2])
		message = parts[3]
	}
	message = strings.ReplaceAll(strings.Join(strings.Fields(wording.Shorten(message, 160)), " "), ";", ",")
	return input.Wrong("not valid DOT: "+message, `put quotes around values such as "10ms" and "eu-west"`).At(line, column)
}

// walk returns the ids of the nodes that the statements name, each once.
func (g *dotGraph) walk(statements []ast.Stmt, defaults dotDefaults) (ids []string, mistake *input.Mistake) {
	seen := map[string]bool{}
	for _, statement := range statements {
		var named []string
		switch s := statement.(type) {
		case *ast.AttrStmt:
			switch s.Kind {
			case ast.NodeKind:
				setAll(&defaults.node, s.Attrs)
			case ast.EdgeKind:
				setAll(&defaults.edge, s.Attrs)
			}
		case *ast.NodeStmt:
			if named, mistake = g.vertex(s.Node, defaults); mistake == nil {
				setAll(&g.nodes[g.indexes[named[0]]].attributes, s.Attrs)
			}
		case *ast.EdgeStmt:
			named, mistake = g.chain(s, defaults)
		case *ast.Subgraph:
			named, mistake = g.walk(s.Stmts, defaults)
		}
		if mistake != nil {
			return nil, mistake
		}
		for _, id := range named {
			if !seen[id] {
				ids, seen[id] = append(ids, id), true
			}
		}
	}
	return ids, nil
}

func (g *dotGraph) vertex(v ast.Vertex, defaults dotDefaults) (ids []string, mistake *input.Mistake) {
	switch v := v.(type) {
	case *ast.Subgraph:
		return g.walk(v.Stmts, defaults)
	case *ast.Node:
		id := unquote(v.ID)
		if _, known := g.indexes[id]; !known {
			mistake = g.addNode(graphNode{attributes: defaults.node, id: id})
		}
		ids = []string{id}
	}
	return ids, mistake
}

// chain adds the edges of a statement such as a -- b -- {c d}.
func (g *dotGraph) chain(s *ast.EdgeStmt, defaults dotDefaults) (ids []string, mistake *input.Mistake) {
	tails, mistake := g.vertex(s.From, defaults)
	ids = slices.Clone(tails)
	for hop := s.To; hop != nil && mistake == nil; hop = hop.To {
		var heads []string
		heads, mistake = g.vertex(hop.Vertex, defaults)
		for i := 0; i < len(tails)*len(heads) && mistake == nil; i++ {
			edge := graphEdge{attributes: defaults.edge, from: tails[i/len(heads)], to: heads[i%len(heads)], directed: hop.Directed}
			mistake = g.join(edge, s.Attrs)
		}
		ids, tails = append(ids, heads...), heads
	}
	return ids, mistake
}

// join adds an edge or, in a strict graph that has it, updates it.
func (g *dotGraph) join(edge graphEdge, attrs []*ast.Attr) *input.Mistake {
	if g.spelled++; g.spelled > g.MaxLinks {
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
