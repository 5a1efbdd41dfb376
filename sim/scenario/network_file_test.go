package scenario

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const (
	us           = time.Microsecond
	allOfTheFile = "initial: 9\nnetwork: {file: data}\n"
	cleanMatrix  = ",a,b,c\na,1.5,12.5,5\nb,20,2,\nc,6,,3\n"
)

func TestMatrixAsPeopleSaveIt(t *testing.T) {
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanMatrix) }
	for name, data := range map[string]string{
		"clean":                 cleanMatrix,
		"semicolons":            swap(",", ";", ".", ","),
		"tabs":                  swap(",", "\t"),
		"quoted commas":         swap("12.5", `"12,5"`, "1.5", `"1,5"`),
		"Markdown":              "| | a | b | c |\n|---|--:|--:|--:|\n| a | 1 | 12.5 | 5 |\n| b | 20 | 2 | |\n| c | 6 | | 3 |\n",
		"byte-order mark":       "\uFEFF" + swap("\n", "\r\n"),
		"UTF-16":                utf16LE(swap(",", "\t")),
		"CR":                    swap("\n", "\r"),
		"blank rows":            swap("\n", "\n\n,,,\n"),
		"title and note":        "Round trips, in ms\n\n" + cleanMatrix + "Source: our probes,,,\n",
		"sep line":              "sep=;\n" + swap(",", ";"),
		"case and spaces":       swap("\na,", "\n A ,", "20", " 20 ", ",b,", ", b\u00a0,"),
		"units":                 swap("12.5", "12.5 ms", "20", "0.02s", ",5\n", ",5.0ms\n"),
		"three places":          swap(",", "\t", "12.5", "12.500", "1.5", "0.125"),
		"words for no link":     swap("2,\n", "2,N/A\n", "6,,", "6,-,"),
		"rows out of order":     ",a,b,c\nc,6,,3\na,1,12.5,5\nb,20,2,\n",
		"from to":               "From/To" + cleanMatrix,
		"to from":               "To \\ From,a,b,c\na,,20,6\nb,12.5,,\nc,5,,\n",
		"no corner":             cleanMatrix[1:],
		"margins":               ",,,,,\n," + swap("\n", ",\n,"),
		"labels last":           "a,b,c,\n1.5,12.5,5,a\n20,2,,b\n6,,3,c\n",
		"remarks":               ",a,b,c,Remarks\na,1.5,12.5,5,checked\nb,20,2,,\nc,6,,3,as of May 2\n",
		"full names":            "Code,Region,a,b,c\na,Asia,1.5,12.5,5\nb,Brazil,20,2,\nc,Canada,6,,3\n",
		"code fence":            "```csv\n" + cleanMatrix + "```\n",
		"unit in the corner":    "RTT (s),a,b,c\na,,0.0125,5 ms\nb,0.02,,\nc,0.006,,\n",
		"country in the corner": "Regions (US)" + cleanMatrix,
		"plural in the corner":  "Region(s)" + cleanMatrix,
		"unit in the title":     "Median latency by region, in seconds\n,a,b,c\na,,0.0125,0.005\nb,0.02,,\nc,0.006,,\n",
		"ms in the title":       "Round trips (ms), with a timeout in seconds\n" + cleanMatrix,
		"one way in the title":  "One-way delay (µs), half the RTT\n,a,b,c\na,,6250,2500\nb,10000,,\nc,3000,,\n",
		"one way in the corner": "one way,a,b,c\na,,6.25,2.5\nb,10,,\nc,3,,\n",
		"not one way":           "RTT (twice the one-way delay)\n" + cleanMatrix,
		"title with commas":     "Latency, by region, median, March, all probes\n" + swap(",", "\t"),
		"spaces":                "a b c\na 1.5 12.5 5\nb 20 2 -\nc 6 - 3\n",
		"aligned":               "Round trips\n\nFrom / To  a    b        c\na          1.5  12.5 ms  5\nb          20   2        NaN\nc          6    -        3\n",
		"accents":               swap("\na,", "\ná,"),
		"text diagonal":         swap("1.5", "x"),
	} {
		t.Run(name, func(t *testing.T) {
			s := mustLoadWith(t, allOfTheFile, data)
			equal(t, s.Replicas, []Replica{{"a", 3}, {"b", 3}, {"c", 3}})
			equal(t, s.Network.Links, []Link{{0, 1, 6250 * us, 10 * ms}, {0, 2, 2500 * us, 3 * ms}})
		})
	}
}

func TestTriangularMatrixIsMirrored(t *testing.T) {
	s := mustLoadWith(t, allOfTheFile, ",1,2,3\n1\n2,2\n3,4,6\n")
	equal(t, s.Network.Links, []Link{{0, 1, ms, ms}, {0, 2, 2 * ms, 2 * ms}, {1, 2, 3 * ms, 3 * ms}})
	equal(t, s.Notes, []string{"data: pairs with one direction empty, which takes the other's value: 3"})
}

func TestABlankInAnAlignedMatrixIsRefused(t *testing.T) {
	_, err := loadWith(t, allOfTheFile, "   a  b  c\na  0  1  2\nb     0  3\nc  2  3  0\n")
	refused(t, err, "data:3:…the row has 2 values for 3 columns; …with -")
}

func TestDecimalSettlesAMatrix(t *testing.T) {
	const data = ";a;b\na;;1.234\nb;;\n"
	_, err := loadWith(t, allOfTheFile, data)
	refused(t, err, `data:2:4: "1.234" may hold thousands or a fraction; …decimal: point`)
	for mark, want := range map[string]time.Duration{"point": 617 * us, "comma": 617 * ms} {
		equal(t, mustLoadWith(t, "{initial: 1, network: {file: data, decimal: "+mark+"}}", data).Network.Links[0].AToB, want)
	}
}

const regions = ",EU (London) eu-west-2,EU (Paris) eu-west-3,US East us-east-1\n" +
	"EU (London) eu-west-2,1,2,4\nEU (Paris) eu-west-3,6,1,8\nUS East us-east-1,10,12,1\n"

func TestReplicasMatchWordsOfLabels(t *testing.T) {
	s := mustLoadWith(t, allOfTheFile+"replicas: [us east, eu-west-2]", regions)
	equal(t, s.Network.Links, []Link{{0, 1, 5 * ms, 2 * ms}})
	equal(t, s.Sources, []Source{{File: "data", Kind: "matrix", Nodes: 3, Links: 1, RowsKept: 2, RowsSkipped: 1}})
	equal(t, mustLoadWith(t, allOfTheFile+"script: [{at: 0s, crash: paris}]", regions).Script[0].Replica, 1)
	for more, want := range map[string]string{
		"replicas: [EU]":                `3:12: "EU" matches "EU (London) eu-west-2", "EU (Paris) eu-west-3" in data`,
		"replicas: [eu-west]":           `3:12: no label in data matches "eu-west"; did you mean "eu-west-2"?`,
		"replicas: [London, eu-west-2]": `3:20: "London" and "eu-west-2" both match`,
		"script: [{at: 0s, crash: EU}]": `3:26: "EU" matches`,
	} {
		_, err := loadWith(t, allOfTheFile+more, regions)
		refused(t, err, "s.yaml:"+want)
	}
}

func graphML(body string) string {
	return `<?xml version="1.0" encoding="UTF-8"?><graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="d0" for="node" attr.name="label"/><key id="d1" for="node" attr.name="Latitude"/><key id="d2" for="node" attr.name="Longitude"/>
<key id="d3" for="edge" attr.name="latency"/>
` + body + `</graphml>`
}

const cleanDOT = `graph net {
	0 [label="London", lat=51.5, lon=-0.13]; 1 [label="New York", lat=40.7, lon=-74]
	2 [label=None]; 3 [label=None]; 4
	0 -- 1; "1" -- 2; 1 -- 2 [latency="3 ms"]; 3 -- 3
}`

var cleanGraphML = graphML(`<graph edgedefault="undirected"><data key="d0">a name</data>
<node id="0"><data key="d0">London</data><data key="d1">51.5</data><data key="d2">-0.13</data></node>
<edge source="0" target="1"/>
<node id="1"><data key="d0"> New
York </data><data key="d1">40.7</data><data key="d2">-74</data></node>
<node id="2"><data key="d0">None</data></node><node id="3"><data key="d0">None</data></node><node id="4"/>
<edge source="1" target="2"/><edge source="1" target="2"><data key="d3">3</data></edge><edge source="3" target="3"/></graph>`)

func TestGraphs(t *testing.T) {
	for _, data := range []string{cleanGraphML, "\uFEFF" + cleanGraphML, cleanDOT, "// a map\r\n" + strings.ReplaceAll(cleanDOT, "\n", "\r\n") + "// end"} {
		s := mustLoadWith(t, "{initial: 5, network: {file: data, latency: 7ms}}", data)
		equal(t, s.Replicas, []Replica{{"London", 1}, {"New York", 1}, {"None 2", 1}, {"None 3", 1}, {"4", 1}})
		equal(t, s.Network.Links, []Link{{0, 1, 27_873 * us, 27_873 * us}, {1, 2, 7 * ms, 7 * ms}, {1, 2, 3 * ms, 3 * ms}})
		equal(t, s.Notes, []string{
			"data: nodes whose label repeats, and is followed by their id: 2",
			"data: links whose latency is taken from coordinates: 1",
			"data: links with neither a latency nor coordinates, which take network.latency of 7ms: 1",
			"data: edges from a node to itself, which are left out: 1",
			"the network is disconnected: no budget can move between its 3 parts",
		})
	}
}

func TestEdges(t *testing.T) {
	for data, want := range map[string]string{
		`graph { a; b; c; a -- {b c} }`:                                        "a-b 20/20, a-c 20/20, ",
		`graph { a -- b -- c [rtt=4] }`:                                        "a-b 2/2, b-c 2/2, ",
		`graph { edge [delay=1]; { edge [delay=2]; a -- b } b -- c }`:          "a-b 2/2, b-c 1/1, ",
		`graph { node [label="\N"]; a -- b [label="5ms"]; a -- b [label=10] }`: "a-b 5/5, a-b 20/20, ",
		`strict graph { a -- b; b -- a [latency=1] }`:                          "a-b 1/1, ",
		`digraph { a -> b [latency=1]; b -> a [latency=2]; b -> c }`:           "a-b 1/2, b-c 20/20, ",
		`digraph { a -> b; b -> a [latency=2] }`:                               "a-b 2/2, ",
		`graph { "São Paulo":n -- Köln }`:                                      "São Paulo-Köln 20/20, ",
		graphML(`<key id="d4" for="edge" attr.name="rtt"><default>8</default></key><graph edgedefault="directed"><node id="a"/>
			<node id="n1"><data key="d9"><y:ShapeNode xmlns:y="y"><y:NodeLabel>b<y:LabelModel/></y:NodeLabel></y:ShapeNode></data></node>
			<edge source="a" target="n1"/><edge source="n1" target="a"><data key="d3">1</data></edge></graph>`): "a-b 4/1, ",
	} {
		s, got := mustLoadWith(t, allOfTheFile, data), ""
		for _, l := range s.Network.Links {
			got += fmt.Sprintf("%s-%s %d/%d, ", s.Replicas[l.A].Name, s.Replicas[l.B].Name, l.AToB/ms, l.BToA/ms)
		}
		equal(t, got, want)
	}
}

func TestPartOfAGraph(t *testing.T) {
	s := mustLoadWith(t, allOfTheFile+"replicas: {c: 1, b: 2}", "graph { a -- b -- c }")
	equal(t, s.Network.Links, []Link{{1, 0, 20 * ms, 20 * ms}})
	equal(t, s.Notes[1], "data: nodes that are no replica, and are left out with their links: 1")
}

func TestBadNetworkFiles(t *testing.T) {
	var many strings.Builder
	for i := range maxMeshReplicas + 1 {
		fmt.Fprintf(&many, " n%d", i)
	}
	for data, want := range map[string]string{
		"":                                 `data:1: the file is empty`,
		"a:b\na:1:2\nb:2:1\n":              `data:1: this is no matrix`,
		",a,b\na,0,1\nb,1,0\nOthers,1,1\n": `data:4:1: the row "Others" has no column of its own; remove the row`,
		",Oslo,b\nOlso,0,1\nb,1,0\n":       `data:2:1: …did you mean "Oslo"?`,
		",a,b\na,0,1\nb\x00,1,0\n":         `data:3: a NUL byte stands here`,
		",a,b\na,0,fast\nb,1,0\n":          `data:2:5: "fast" is not a latency`,
		"title\n,a,b\na,0,1\nb,-1,0\n":     `data:4:3: the latency "-1" is out of range`,
		",a,b\na,0,1e9\nb,1,0\n":           `data:2:5: the latency "1e9" is out of range`,
		",a,b\na,0,12,5\nb,1,0\n":          `data:2:8: the row has 4 cells, and the header 3`,
		",a,b,c\na,0,1\nb,1,0,1\n":         `data:2:5: the row has 2 values for 3 columns`,
		",a,b\na,0,1\n":                    `data:1: the column "b" has no row`,
		",a,b\na,0,1\nA,1,0\n":             `data:3:1: there are two rows for "a"`,
		",a,a\na,0,1\n":                    `data:1: the label of column 3, "a", is empty or repeated`,
		",S\xe3o,b\nb,0,1\n":               `data:1: …save the file as UTF-8`,
		",a,b\na,0,\"1\nb,1\n":             `data:2: a quoted cell of this row does not end at a quote`,

		strings.ReplaceAll(many.String(), " ", ",") + "\nn0,1": `data:1: the matrix has more columns than the limit of 2000`,
		"graph {\n a -- b [latency=\n}":                        `data:3:1: not valid DOT`,
		"graph { a -> b }":                                     `s.yaml:2:17: data: not valid DOT`,
		"graph {}":                                             `s.yaml:2:17: data: the graph has no node`,
		"graph { a } graph { b }":                              `s.yaml:2:17: data: the file holds 2 graphs`,
		"graph " + strings.Repeat("{", 200):                    `s.yaml:2:17: data: braces nest deeper than the limit`,
		"graph { a -- b [latency=slow] }":                      `s.yaml:2:17: data: the edge from "a" to "b": "slow" is not a latency`,
		"graph { a -- b [latency=10us] }":                      `data:1:…not valid DOT…put quotes around`,
		"graph { node [lat=91, lon=0]; a -- b }":               `s.yaml:2:17: data: the node "a" is at latitude "91"`,
		graphML(`<graph><node id="a"></graph>`):                `data:4:…not valid XML`,
		graphML(`<graph><node id="a"/><node id="a"/></graph>`): `data:4: two nodes have the id "a"`,
		graphML(`<node id="a"/><edge source="a" target="b"/>`): `data:4: an edge ends at "b"`,
		graphML(`<graph/><graph/>`):                            `data:4: a second graph`,
		graphML(`<graph><hyperedge/></graph>`):                 `data:4: a hyperedge`,
		graphML(strings.Repeat("<a>", 200)):                    `data:4: elements nest deeper than the limit`,
	} {
		t.Run(want, func(t *testing.T) {
			_, err := loadWith(t, allOfTheFile, data)
			refused(t, err, want)
		})
	}
}
