package tune

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// adopted writes a file into a folder with data files, and returns it with diffuse and a split of 3 to 1.
func adopted(t *testing.T, text, to string) string {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, data := range map[string]string{"in/s.yaml": text, "in/my orders.csv": "time,file\n2024-01-05T10:00:00Z,2\n", "out/deep/.keep": ""} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(data), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	sc, err := scenario.Load("in/s.yaml")
	if err = errors.Join(err, os.Symlink("out/deep", "link")); err != nil {
		t.Fatal(err)
	}
	draft, err := NewDraft("in/s.yaml", to)
	if err != nil {
		t.Fatal(err)
	}
	picked := sc.SplitBy([]int64{3, 1})
	picked.Policy = scenario.Choice{Name: "diffuse", Settings: map[string]string{"reserve": "5%"}}
	bench := compare.NewBench(sc, designOf(t, sc))
	pick, err := bench.Parse(t.Context(), "static:split=3+1")
	if err != nil {
		t.Fatal(err)
	}
	s := &search{Options: Options{File: "in/s.yaml"}, pick: &candidate{Candidate: pick}}
	written, err := draft.Adopt(&Result{Outcome: Better, advised: picked, Changes: s.changes(sc)})
	if err != nil {
		t.Fatal(err)
	}
	return string(written)
}

func TestOnlyTheChangedValuesAreRewritten(t *testing.T) {
	const policy, split = "policy: {name: diffuse, reserve: 5%}", "split: {a: 3, b: 1}"
	for name, c := range map[string][2]string{
		"new keys": {
			"# top\ninitial: 1_000\nreplicas: [a, b]  # two\n\n# end",
			"# top\ninitial: 1_000\nreplicas: [a, b]  # two\n" + policy + "\n" + split + "\n\n# end",
		},
		"comments beside and within": {
			"initial: 8\npolicy: # why\n  name: threshold # é\n  low: 3 # last\n# of split\nsplit: even   # fair\nreplicas:\n- a\n- b\n",
			"initial: 8\n# why\n# é\n" + policy + " # last\n# of split\n" + split + "   # fair\nreplicas:\n- a\n- b\n",
		},
		"budgets": {
			"initial: 8\nreplicas:\n  São: 4 # east\n  'file': 4 # west\n",
			"initial: 8\nreplicas:\n  São: 6 # east\n  'file': 2 # west\n" + policy + "\n",
		},
		"saved on Windows": {
			"\ufeff---\r\n  name: \"a \\\"b\\\" \\u00e9 policy: x\"\r\n  initial: !!int 8\r\n  \"policy\": 'static'\r\n  replicas: &all [a, b]\r\n",
			"---\r\n  name: \"a \\\"b\\\" \\u00e9 policy: x\"\r\n  initial: !!int 8\r\n  \"policy\"" + policy[6:] + "\r\n  replicas: &all [a, b]\r\n  " + split + "\r\n",
		},
		"an anchor on a budget": {
			"initial: 8\nreplicas: {a: &n 4, b: *n}\nscript: [{at: 1s, replica: b, deposit: *n}]\n",
			"initial: 8\nreplicas: {a: &n 6, b: 2}\n" + policy + "\nscript: [{at: 1s, replica: b, deposit: 4}]\n",
		},
		"anchors within a policy": {
			"initial: 8\npolicy: {name: diffuse, window: &n 32, weights: &w {a: 4, b: 4}}\nreplicas: *w\nscript: [{at: 1s, replica: b, deposit: *n}, {at: &n 2s, heal: true}, {at: *n, crash: a}]\n",
			"initial: 8\n" + policy + "\nreplicas: {a: 6, b: 2}\nscript: [{at: 1s, replica: b, deposit: 32}, {at: &n 2s, heal: true}, {at: *n, crash: a}]\n",
		},
		"an empty value comes last": {
			"<<: {initial: 8, replicas: [a, b]}\nscript: # none\n",
			"<<: {initial: 8, replicas: [a, b]}\nscript: # none\n" + policy + "\n" + split + "\n",
		},
		"merged budgets": {
			"<<: {initial: 8, replicas: {a: 4, b: 4}}\n",
			"<<: {initial: 8, replicas: {a: 4, b: 4}}\n" + policy + "\nreplicas: {a: 6, b: 2}\n",
		},
		"merged and folded": {
			"<<: {initial: 8, policy: static}\nreplicas: [a, b]\nsplit: >\n  even\ntimeout: 1s\n",
			"<<: {initial: 8, policy: static}\nreplicas: [a, b]\n" + policy + "\n" + split + "\ntimeout: 1s\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := adopted(t, c[0], "out/t.yaml"); got != c[1] {
				t.Errorf("got\n%s\nin place of\n%s", got, c[1])
			}
		})
	}
}

func TestJSONStaysJSON(t *testing.T) {
	for _, text := range []string{`{"initial":8,"replicas":["a","b"]}`, "{\n  \"replicas\": {\"a\": 4, \"b\": 4},\n  \"policy\": \"static\",\n  \"initial\": 8\n}\n"} {
		if got := adopted(t, text, "out/t.json"); !json.Valid([]byte(got)) {
			t.Errorf("got %s", got)
		}
	}
}

func TestPathsLeadFromTheNewFolder(t *testing.T) {
	const text = "initial: 8\nreplicas: [a, b]\nworkload:\n- &o {file: my orders.csv, columns: {time: time, amount: file}}\n- <<: *o\n  file: '.\\my orders.csv' # again\n"
	for to, path := range map[string]string{"in/t.yaml": "file: my orders.csv,", "t.yaml": `"in/my orders.csv" # again`, "out/deep/t.yaml": `"../../in/my orders.csv",`, "link/t.yaml": `file: "/`} {
		if got := adopted(t, text, to); !strings.Contains(got, path) {
			t.Errorf("%s lacks %s:\n%s", to, path, got)
		}
	}
}

func TestAnAliasedPathMovesAndANameDoesNot(t *testing.T) {
	const columns = "columns: {time: time, amount: file}"
	got := adopted(t, "initial: 8\nreplicas: [a, b]\nworkload:\n- {file: &f my orders.csv, "+columns+"}\n- {file: *f, "+columns+"}\nname: *f\n", "t.yaml")
	if strings.Count(got, `"in/my orders.csv"`) != 2 || !strings.Contains(got, "name: my orders.csv") {
		t.Errorf("got\n%s", got)
	}
}

func TestOnlyWhatIsAdvisedIsWritten(t *testing.T) {
	const text = "initial: 8\nreplicas: [a, b]\nscript: [{at: 1s, replica: a, deposit: 4}]\n"
	sc, err := scenario.Parse("t.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	draft := &Draft{"t.yaml", []byte(text), sc}
	if got, err := draft.Adopt(&Result{Outcome: Unconfirmed, advised: sc, Changes: []compare.Change{{Key: splitKey, Value: "demand"}}}); string(got) != text {
		t.Errorf("an unconfirmed pick gives %s: %v", got, err)
	}
	draft.text = []byte(strings.Replace(text, "4", "5", 1))
	if got, err := draft.Adopt(&Result{Outcome: Better, advised: sc}); err == nil {
		t.Errorf("another script was let through: %s", got)
	}
}
