package clusterfile

import (
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/escrowsim/escrowsim/mesh"
	"github.com/escrowsim/escrowsim/model/node"
)

const least = `version: 1
cluster: shop
secret_file: mesh.key
members:
  - {name: us, mesh: "127.0.0.1:7001", http: "127.0.0.1:8001"}
  - {name: no, slot: 5, mesh: "127.0.0.1:7002", http: "127.0.0.1:8002"}
`

var usual = Draft{Cluster: "shop", Names: []string{"us", "eu", "asia"}, MeshPort: 7001, HTTPPort: 8001}

func inNewSite(t testing.TB) {
	t.Chdir(t.TempDir())
	if _, err := usual.Create(); err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, name, text string) {
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func load(t testing.TB, text string) (*Cluster, error) {
	write(t, "c.yaml", text)
	return Load("c.yaml")
}

func TestEveryKey(t *testing.T) {
	inNewSite(t)
	c, err := load(t, least+`token_file: api.token
policy: {name: diffuse, every: 1s, weights: {us: 3}}
timeout: &t 1.5s
gossip: {every: *t}
disk: {sync: 0s}
key_lifetime: 7d
peer_wait: forever
limits: {counters: 10_000, waiting: 5, connections: 6}
network:
  latency: 30ms
  jitter: 2ms
  links:
    - {between: [us, no], latency: [10ms, 12ms]}
`)
	if err != nil {
		t.Fatal(err)
	}
	const ms = time.Millisecond
	if l := c.Config.Latency; l("us", "no") != 10*ms || l("no", "us") != 12*ms || l("us", "later") != 30*ms {
		t.Errorf("the latencies are %v, %v and %v", l("us", "no"), l("no", "us"), l("us", "later"))
	}
	c.Config.Latency = nil
	want := mesh.Config{
		Cluster: "shop", Members: map[string]int{"us": 0, "no": 5},
		Policy:  node.Policy{Name: "diffuse", Settings: map[string]string{"every": "1s", "weights.us": "3"}},
		Timeout: 1500 * ms, GossipEvery: 1500 * ms, Jitter: 2 * ms, DiskSync: 1, KeyLifetime: 7 * 24 * time.Hour, PeerWait: mesh.Forever,
		MaxCounters: 10_000, MaxWaiting: 5,
	}
	if !reflect.DeepEqual(c.Config, want) || c.MaxConnections != 6 || len(c.Secret) != 32 || len(c.Tokens) != 1 || len(c.Tokens[0]) != 26 {
		t.Errorf("got %+v", c)
	}
}

func TestAFileHoldsOneOrTwoSecretsOrTokens(t *testing.T) {
	inNewSite(t)
	zeros, ones := strings.Repeat("A", 43)+"=", strings.Repeat("/", 42)+"8="
	for text, want := range map[string]int{
		zeros: 1, zeros[:20] + "\n" + zeros[20:]: 1, zeros + "\r\n\r\n" + ones + "\r\n": 2,
		"": 0, zeros + "\n" + ones[:20]: 0, zeros + ones: 0, zeros + "\n" + ones + "\n" + ones: 0,
	} {
		write(t, "mesh.key", text)
		c, err := load(t, least)
		if (err != nil) != (want == 0) || err == nil && (c.Secret[0] != 0 || len(c.Secret)+len(c.SecondSecret) != 32*want) {
			t.Errorf("%q gave %v, want %d secrets", text, err, want)
		}
	}
	write(t, "mesh.key", zeros)
	for text, want := range map[string]string{"a\n": "a", "a\r\n\r\n b\r\n": "a b", "\n": "", "a\nb\nc": "", "a\nb c": ""} {
		write(t, "api.token", text)
		c, err := load(t, least+"token_file: api.token")
		if (err != nil) != (want == "") || err == nil && strings.Join(c.Tokens, " ") != want {
			t.Errorf("%q gave %v, want the tokens %q", text, err, want)
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	inNewSite(t)
	want, err := Load("cluster.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"cluster.yaml", "mesh.key", "api.token"} {
		text, _ := readText(name)
		text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.NewReplacer("\n", "\r\n", ": ", ":\u00a0").Replace(text))
		write(t, name, text)
	}
	got, err := Load("cluster.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if got.Config.Latency, want.Config.Latency = nil, nil; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestMistakesAreToldByLineAndCause(t *testing.T) {
	inNewSite(t)
	write(t, "short.key", "c2hvcnQtc2VjcmV0")
	write(t, "two.token", "open sesame")
	with := func(old, replacement string) string { return strings.Replace(least, old, replacement, 1) }
	for text, want := range map[string]string{
		"":                                                        "c.yaml: the file is empty",
		"- a":                                                     "c.yaml:1:1: expected keys and values",
		least + "---\na: 1":                                       "c.yaml:8:1: a second document",
		least + "cluster: other":                                  `c.yaml:7:1: "cluster" is given twice, first on line 2; keep one of them`,
		least + "gossip: 50ms":                                    "write it like {every: 50ms}",
		least + "gossip: {scope: all}":                            `unknown key "scope"; the only key here is "every"`,
		least + "policy: threshold":                               "c.yaml:7:9: threshold needs low",
		least + "gossip:\n\tevery: 1s":                            "not valid YAML",
		with("n: 1", "n: 2\nnew: key"):                            "c.yaml:1:10: the file is of version 2",
		with("cluster: shop\n", ""):                               "c.yaml:1:1: cluster is missing",
		with(" shop", ""):                                         "c.yaml:2:1: the value is empty; give one",
		with("shop", `""`):                                        `c.yaml:2:10: "" cannot be a name; give 1 to`,
		with("shop", "~"):                                         "the value is empty; give one",
		"```\n" + least + "```\n":                                 "c.yaml:1:1: not valid YAML: a code fence",
		"# from the wiki\n```yaml\n" + least:                      "c.yaml:2:1: not valid YAML: a code fence stands here; remove the fence",
		least + "```\n":                                           "c.yaml:7:1: not valid YAML: a code fence stands here; remove the fence",
		"~~~yaml\n" + least + "~~~\n":                             "c.yaml:1:1: not valid YAML: a code fence",
		with("cluster:", "clutser:"):                              `c.yaml:2:1: unknown key "clutser"; did you mean "cluster"?`,
		with("mesh.key", "c2hvcnQtc2VjcmV0"):                      "c.yaml:3:14: the file named here cannot be read",
		with("mesh.key", "short.key"):                             "c.yaml:3:14: the file does not hold 32 bytes in base64",
		least + "token_file: two.token":                           "c.yaml:7:13: the file must hold one word",
		least + "token_file:":                                     "c.yaml:7:1: the value is empty",
		least + "token: *sesame":                                  "c.yaml:7:8: no anchor",
		least + "token: !sesame x":                                "c.yaml:7:8: this tag means nothing",
		"```yaml\n" + least + "```":                               "c.yaml:1:1: not valid YAML: a code fence stands here; remove the fence",
		strings.Repeat("[", 100_000):                              "nest deeper than the limit",
		least + "token: open sesame":                              `c.yaml:7:1: unknown key "token"`,
		with("name: no", "name: us"):                              `c.yaml:6:5: two members are called "us"`,
		with("slot: 5", "slot: 0"):                                `c.yaml:6:5: "us" and "no" both have slot 0`,
		with("slot: 5", "slot: 64"):                               "c.yaml:6:22: 64 is out of range; give 0 to 63",
		with("7002", "7001"):                                      "both have the mesh address",
		with("8002", "7002"):                                      "mesh and http are both",
		with(":7002", ""):                                         `c.yaml:6:31: "127.0.0.1" is not a host and a port`,
		with("127.0.0.1:7002", "0.0.0.0:7002"):                    "other members cannot send to",
		least + "timeout: 2":                                      "c.yaml:7:10: ",
		least + "timeout: 400d":                                   "c.yaml:7:10: 400d is out of range",
		least + "key_lifetime: 0s":                                "c.yaml:7:15: keys would be forgotten",
		least + "policy: difuse":                                  `c.yaml:7:9: unknown policy "difuse"`,
		least + "policy: {name: static, a: 1}":                    `c.yaml:7:9: policy static has no setting "a"`,
		least + "policy: {every: 1s}":                             "c.yaml:7:9: name is missing",
		least + "network: {loss: 1%}":                             `c.yaml:7:11: unknown key "loss"`,
		least + "tls: {cert_file: mesh.key}":                      "key_file is missing",
		least + "network: {links: [{between: [us, uk]}]}":         `c.yaml:7:34: no member is called "uk"`,
		least + "network: {links: [{between: [us, us]}]}":         "a link is between two members",
		least + "tls: {cert_file: mesh.key, key_file: two.token}": "both in PEM",
		least + strings.Repeat("#", maxFileBytes):                 "larger than the limit",
	} {
		_, err := load(t, text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.400s\ngave %v\nwant one line with %s", text, err, want)
		} else if strings.Contains(err.Error(), "sesame") || strings.Contains(err.Error(), "c2hvcnQ") {
			t.Errorf("the message shows a secret: %v", err)
		}
	}
}

func TestCreateWritesAllOrNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "api.token", "mine")
	_, err := usual.Create()
	if left, _ := os.ReadDir("."); err == nil || len(left) != 1 {
		t.Errorf("got %v, and left %v", err, left)
	}
}

func FuzzLoad(f *testing.F) {
	for _, text := range []string{least, least + "policy: &a {name: *a}", "a: &x [*x]\nmembers: *x", "? [a]\n: b", "members: [~, !!str a]", "<<: {a: 1}"} {
		f.Add(text)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "/") { // which could name any file
			t.Skip()
		}
		write(t, dir+"/c.yaml", text)
		if _, err := Load(dir + "/c.yaml"); err == nil {
			t.Error("a file was taken though its secret is missing")
		}
	})
}
