package scenario

import (
	"fmt"
	"strings"
	"testing"
)

func TestListOfLinks(t *testing.T) {
	const clean = "from,to,rtt\na,b,12.5\na,c,5\nb,a,20\nc,a,6\n"
	for name, data := range map[string]string{
		"clean":         clean,
		"gzip":          gzipped(clean),
		"semicolons":    strings.NewReplacer(",", ";", ".", ",").Replace(clean),
		"spaces":        strings.ReplaceAll(clean, ",", " "),
		"gaps and sums": "Probes, March\n" + clean + "a,a,0\nb,c,n/a\nfrom,to,rtt\nAverage,,10.9\n(6 rows)\n",
		"other headers": "loss,Source Region,dest_region,Avg RTT (s)\n0,a,b,0.0125\n0,B,A,20 ms\n0,c,a,0.006\n0,a,c,0.005\n",
		"one way":       "src,dst,latency_us\na,b,6250\na,c,2500\nb,a,10000\nc,a,3000\n",
		"JSON lines":    `{"from":"a","to":"b","rtt":12.5}` + "\n" + `{"from":"a","to":"c","rtt":5}` + "\n" + `{"from":"b","to":"a","rtt":20}` + "\n" + `{"from":"c","to":"a","rtt":6}`,
	} {
		t.Run(name, func(t *testing.T) {
			s := mustLoadWith(t, allOfTheFile, data)
			equal(t, s.Replicas, []Replica{{"a", 3}, {"b", 3}, {"c", 3}})
			equal(t, s.Network.Links, mustLoadWith(t, allOfTheFile, cleanMatrix).Network.Links)
			equal(t, s.Sources[0].Kind, "list")
		})
	}
	for data, want := range map[string]string{
		"from,rtt\na,1\n":                    "data:1: the header names only one end",
		"from,to,rtt\n":                      "…the list holds no link",
		",a,b\n,0,1\n,1,0\n":                 "…the row has no label",
		"from,to,km\na,b,1\n":                "data:1: this list of links has no column rtt among from, to, km; name the one to read in network.columns",
		"from,to,rtt_min,rtt_max\na,b,1,2\n": `data:1: "rtt_min" and "rtt_max" may both be the column rtt`,
		"from,to,rtt\na,b,fast\n":            `data:2: …"fast" is not a latency`,
		"from,to,rtt\na,,1\n":                "data:2: the row lacks one end",
		"from;to;rtt\na;b;1.234\n":           "data:2: …may hold thousands",
		"a,b,1\na,c,2\nb,c,3\n":              "…give a list of links the header from,to,rtt",
		`[{"from": "a", "to": "b"}]`:         "…this is a JSON array",
	} {
		_, err := loadWith(t, allOfTheFile, data)
		refused(t, err, want)
	}
}

func TestASlipInAListGetsANote(t *testing.T) {
	s := mustLoadWith(t, allOfTheFile, "from,to,rtt\nNew\u00a0York,b,1\nb,new york,1\nNew York.,b,1\n")
	equal(t, s.Replicas, []Replica{{"New York", 3}, {"b", 3}, {"New York.", 3}})
	hasNotes(t, s, `"New York" and "New York." differ only in punctuation`)
}

func TestNetworkInAnotherEncoding(t *testing.T) {
	for _, data := range []string{"from,to,rtt\nK\xf6ln,b,2\n", ",K\xf6ln,b\nK\xf6ln,0,2\nb,2,0\n", "graph { K\xf6ln -- b }"} {
		equal(t, mustLoadWith(t, "{initial: 2, network: {file: data, encoding: latin1}}", data).Replicas[0].Name, "Köln")
	}
}

func TestSumsInAMatrixAreNoReplicas(t *testing.T) {
	const both = ",a,b,Average\na,0,2,1\nb,2,0,1\nAverage,1,1,1\n"
	for _, data := range []string{both, ",a,b\na,0,2\nb,2,0\nMedian (ms),1,1\n", ",MAX,a,b\na,2,0,2\nb,2,2,0\n"} {
		s := mustLoadWith(t, allOfTheFile, data)
		equal(t, s.Network.Links, []Link{{0, 1, ms, ms}})
		hasNotes(t, s, "that sum up the others, which are left out")
	}
	equal(t, len(mustLoadWith(t, allOfTheFile+"replicas: [a, b, average]", both).Network.Links), 3)
	for _, label := range []string{"p50", "P95", "p99.9", "rtt_p95", "p95 (ms)", "95th percentile", "median", "stddev", "std_dev", "Standard deviation"} {
		s := mustLoadWith(t, allOfTheFile, strings.ReplaceAll(both, "Average", label))
		equal(t, len(s.Replicas), 2)
		hasNotes(t, s, "that sum up the others, which are left out")
	}
	equal(t, len(mustLoadWith(t, allOfTheFile, ",p49,p50\np49,0,2\np50,2,0\n").Replicas), 2)
}

func TestGraphsAsTheirToolsReadThem(t *testing.T) {
	const twoNodes = `<node id="a"/><node id="b"/>`
	for data, want := range map[string]string{
		`graph { subgraph s {a b} c -- subgraph s {} }`:                      "a b c: c-a 20/20, c-b 20/20, ",
		`graph { subgraph s {{a}} c -- subgraph "s" {b} }`:                   "a c b: c-a 20/20, c-b 20/20, ",
		`graph { subgraph t { subgraph s {a} } c -- subgraph s {b} }`:        "a c b: c-b 20/20, ",
		`graph { subgraph s { edge [delay=1] } a -- b subgraph s {b -- c} }`: "a b c: a-b 20/20, b-c 1/1, ",
		graphML(`<graph><node id="g"><data key="d0">Europe</data><graph>` + twoNodes + `</graph></node>
			<node id="empty" yfiles.foldertype="folder"/><edge source="a" target="b"/></graph>`): "a b: a-b 20/20, ",
		graphML(`<graph><node id="g"><graph><node id="a"/></graph></node><edge source="a" target="g"/></graph>`): "g a: a-g 20/20, ",
		graphML(`<key id="k" for="graphml" attr.name="name"><default>map</default></key><key id="l" for="port" attr.name="delay"><default>1</default></key>
			<graph><node id="a"><port name="p"><data key="d0">eth0</data></port></node><node id="b"/><edge source="a" target="b"/></graph>`): "a b: a-b 20/20, ",
		graphML(`<key id="k" for="node" attr.name="name"><default>x</default></key><graph><node id="a"><data key="k">y</data></node><node id="b"/></graph>`): "y x: ",
		graphML(`<graph>` + twoNodes + `<edge source="a" target="b" directed="1"><data key="d3">1</data></edge>
			<edge source="b" target="a" directed="True"><data key="d3">2</data></edge></graph>`): "a b: a-b 1/2, ",
	} {
		s := mustLoadWith(t, allOfTheFile, data)
		var names []string
		for _, replica := range s.Replicas {
			names = append(names, replica.Name)
		}
		got := strings.Join(names, " ") + ": "
		for _, l := range s.Network.Links {
			got += fmt.Sprintf("%s-%s %d/%d, ", names[l.A], names[l.B], l.AToB/ms, l.BToA/ms)
		}
		equal(t, got, want)
	}
}

func TestSettingsNameReplicasByAWord(t *testing.T) {
	const london, east = "EU (London) eu-west-2", "US East us-east-1"
	s := mustLoadWith(t, allOfTheFile+"design: {name: raft, leader: us-east-1, voters: [london, us-east-1], window: paris}\n"+
		"policy: {name: diffuse, weights: {eu-west-2: 3, mars: 1}}", regions)
	equal(t, s.Design.Settings, map[string]string{"leader": east, "voters": london + "+" + east, "window": "paris"})
	equal(t, s.Policy.Settings, map[string]string{"weights." + london: "3", "weights.mars": "1"})
	for more, want := range map[string]string{
		"design: {name: leader, primary: EU}":                         `s.yaml:3:9: "EU" matches`,
		"policy: {name: diffuse, weights: {London: 1, eu-west-2: 2}}": "s.yaml:3:9: the setting…is given twice",
	} {
		_, err := loadWith(t, allOfTheFile+more, regions)
		refused(t, err, want)
	}
}

func TestTheColumnsOfAListCanBeNamed(t *testing.T) {
	const data = "Probes\nsrc,dst,mean,std,Here,There,max_us\na,b,12,1,b,c,8000\n"
	load := func(columns, data string) (*Scenario, error) {
		return loadWith(t, "initial: 2\nnetwork: {file: data, columns: "+columns+"}", data)
	}
	for columns, want := range map[string]string{
		"{rtt: mean}": "a b 6ms", "{latency: MEAN}": "a b 12ms", "{from: here, to: there, rtt: max_us}": "b c 4ms",
	} {
		s, err := load(columns, data)
		equal(t, err, nil)
		equal(t, fmt.Sprint(s.Replicas[0].Name, " ", s.Replicas[1].Name, " ", s.Network.Links[0].AToB), want)
	}
	for _, c := range [][3]string{
		{"{rtt: maen}", data, `data:2: …has no column "maen"; did you mean "mean"?`},
		{"{rtt: mean, latency: std}", data, "s.yaml:2:…latency cannot be given together with rtt"},
		{"{from: dst, rtt: mean}", data, `data:2: the column "dst" would be read twice`},
		{"{rtt: mean}", "graph { a -- b }", "s.yaml:2:…this is a graph"},
	} {
		_, err := load(c[0], c[1])
		refused(t, err, c[2])
	}
}

func TestALabelWithOnlyARowOrAColumnMattersOnlyAsAReplica(t *testing.T) {
	const data = "Source,Chile,East US,East US 2,West US 2,Oslo\n" +
		"East US,90,,10,60,100\nEast US 2,91,12,,62,102\nWest US,92,70,72,20,150\nOslo,200,104,106,160,\nEast,1,1,1,1,1\n"
	s := mustLoadWith(t, allOfTheFile+"replicas: [East US, East US 2, Oslo]", data)
	equal(t, s.Network.Links, []Link{{0, 1, 5 * ms, 6 * ms}, {0, 2, 50 * ms, 52 * ms}, {1, 2, 51 * ms, 53 * ms}})
	hasNotes(t, s, `only a column, which are left out: "West US", East, Chile, "West US 2"`)
	for replicas, want := range map[string]string{
		"replicas: [Oslo, Chile]":     `data:1: the column "Chile" has no row; give it both`,
		"replicas: [Oslo, West US 2]": `data:1: the column "West US 2" has no row`,
		"replicas: [Oslo, West US]":   `data:4:1: the row "West US" has no column of its own`,
		"":                            `data:4:1: the row "West US" has no column of its own; …list the replicas that you need`,
	} {
		_, err := loadWith(t, allOfTheFile+replicas, data)
		refused(t, err, want)
	}
}
