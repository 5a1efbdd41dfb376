package tables_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/advise"
	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/output/chart"
	"github.com/escrowsim/escrowsim/internal/output/tables"
	"github.com/escrowsim/escrowsim/internal/output/terminal"
	"github.com/escrowsim/escrowsim/internal/testutil/sharedtest"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

var update = flag.Bool("update", false, "rewrite the generated tables and charts of the docs")

const (
	root       = "../../.."
	chartDir   = "docs/charts"
	docSeeds   = 10
	regenerate = "go test ./internal/output/tables -update"
)

// A block's opening comment says what fills it, such as "table busy-region all".
var block = regexp.MustCompile(`(?s)(<!-- generated: (.*?) -->\n)(.*?)(<!-- end -->)`)

// TestDocsAreFresh also holds the figures to what the prose around them says.
func TestDocsAreFresh(t *testing.T) {
	g := &generator{reports: map[string]*compare.Report{}}
	for _, doc := range []string{"AVAILABILITY.md", "docs/COMPARISON.md"} {
		text, err := os.ReadFile(filepath.Join(root, doc))
		if err != nil {
			t.Fatal(err)
		}
		keepFresh(t, doc, block.ReplaceAllStringFunc(string(text), func(old string) string {
			parts := block.FindStringSubmatch(old)
			body := parts[3] // it stays if its data is not at hand
			t.Run(parts[2], func(t *testing.T) { body = g.fill(t, doc, strings.Fields(parts[2])) })
			return parts[1] + body + parts[4]
		}))
	}
	for _, c := range claims {
		if r := g.reports[c.scenario]; r != nil && !c.holds(func(name string) compare.Row { return r.Rows[rowIndex(t, r, name)] }) {
			t.Errorf("the docs say of %s that %s, which is no longer so; rewrite that", c.scenario, c.says)
		}
	}
	for name, hinge := range map[string]string{"retail-day": "One order is 86.2% of all demand", "retail-year": "london 33.3%"} {
		if r := g.reports[name]; r != nil && !strings.Contains(strings.Join(r.Hinges, " "), hinge) {
			t.Errorf("%s hinges on %q", name, r.Hinges)
		}
	}
}

type rows func(name string) compare.Row

func (r rows) lost(name string) float64 { return r(name).Shares.Lost.Share }

// beats reports that a row's interval lies below those of all the others.
func (r rows) beats(name string, others ...string) bool {
	bound := func(name string, side int) float64 {
		lost := r(name).Shares.Lost
		return cmp.Or(lost.Interval, &[2]float64{lost.Share, lost.Share})[side]
	}
	return !slices.ContainsFunc(others, func(other string) bool { return bound(other, 0) <= bound(name, 1) })
}

const byDemand = "escrow/on-demand:split=demand"

var claims = []struct {
	scenario, says string
	holds          func(rows) bool
}{
	{"sixty-sixty", "escrow serves neither spend, the leader one, and optimistic both", func(r rows) bool {
		return r("escrow/diffuse").Spends.Served.Count == 0 && r("leader").Shares.Served.Share == 0.5 && r("optimistic").Shares.Served.Share == 1
	}},
	{"busy-region", "escrow wins if the budget is in east, by diffuse or by the first split, and else loses to a leader there", func(r rows) bool {
		return r.beats("escrow/diffuse", "leader", "raft", "lease") && r.beats(byDemand, "leader") &&
			r.lost("escrow/on-demand") > r.lost("leader")
	}},
	{"demand-moves", "diffuse does worse than on-demand and every safe rival", func(r rows) bool {
		return r.lost("escrow/diffuse") > max(r.lost("escrow/on-demand"), r.lost("leader"), r.lost("raft"), r.lost("lease"))
	}},
	{"leader-lost", "raft wins, and escrow does worst with its budget where the demand was", func(r rows) bool {
		return r.beats("raft", "lease", "leader", "escrow/on-demand") && r.beats("escrow/on-demand", "escrow/diffuse", byDemand)
	}},
	{"api-quota", "lease wins, and raft serves nothing", func(r rows) bool {
		return r.beats("lease", "leader", "escrow/static", "escrow/on-demand", "escrow/diffuse", "escrow/threshold", byDemand) &&
			r("raft").Spends.Served.Count == 0
	}},
	{"flash-sale", "diffuse, lease and the leaders lose under 1%, and the unsafe rows oversell", func(r rows) bool {
		return r("optimistic").Oversold > 0 && r("leader-async").Oversold > 0 &&
			max(r.lost("escrow/diffuse"), r.lost("lease"), r.lost("leader"), r.lost("raft")) < 0.01
	}},
	{"one-region", "the leader loses under 2%, with far fewer messages than any escrow", func(r rows) bool {
		return 2*r("leader").Messages < r("escrow/static").Messages && r.lost("leader") < 0.02
	}},
	{"retail-day", "no safe row clearly beats the leader, which sends under a tenth of escrow's messages", func(r rows) bool {
		return !r.beats("escrow/diffuse", "leader") && !r.beats(byDemand, "leader") && !r.beats("raft", "leader") &&
			r("leader").Baskets.Whole >= r("escrow/diffuse").Baskets.Whole && 10*r("leader").Messages < min(r("escrow/on-demand").Messages, r("escrow/diffuse").Messages)
	}},
	{"llm-quota", "escrow loses less than its safe rivals, by under two points", func(r rows) bool {
		best := min(r.lost("raft"), r.lost("lease"), r.lost("leader"))
		return r.lost("escrow/diffuse") < best && best < r.lost("escrow/diffuse")+0.02
	}},
	{"retail-year", "the leader and diffuse lose under 1%, and raft and lease over 10%", func(r rows) bool {
		return max(r.lost("leader"), r.lost("escrow/diffuse")) < 0.01 && min(r.lost("raft"), r.lost("lease")) > 0.1
	}},
}

func keepFresh(t *testing.T, name, want string) {
	t.Helper()
	path := filepath.Join(root, name)
	if got, _ := os.ReadFile(path); string(got) == want {
		return
	}
	if !*update {
		t.Errorf("%s is stale; run %s", name, regenerate)
	} else if err := os.WriteFile(path, []byte(want), 0o666); err != nil {
		t.Fatal(err)
	}
}

type generator struct{ reports map[string]*compare.Report }

// fill reads KIND SCENARIO ARGUMENT...
func (g *generator) fill(t *testing.T, doc string, words []string) string {
	kind, name, args := words[0], words[1], words[2:]
	if kind == "advise" {
		return adviceText(t, name, args[0], args[1])
	}
	r := g.report(t, name)
	var drawn chart.Chart
	switch kind {
	case "table":
		return tableText(t, r, args[0], args[1:])
	case "budgets":
		drawn = must(chart.Budgets(t.Context(), r, rowIndex(t, r, args[0])))(t)
	default:
		t.Fatalf("unknown kind of block %q", kind)
	}
	drawn.File = name + "-" + drawn.File
	keepFresh(t, filepath.Join(chartDir, drawn.File), string(drawn.SVG))
	return tables.MarkdownImage(drawn, filepath.ToSlash(must(filepath.Rel(filepath.Dir(doc), chartDir))(t)))
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func rowIndex(t *testing.T, r *compare.Report, name string) int {
	i := slices.IndexFunc(r.Rows, func(row compare.Row) bool { return row.Name == name })
	if i < 0 {
		t.Fatalf("%s has no row %s", r.Scenario, name)
	}
	return i
}

var withRealData = []string{"retail-year", "retail-day", "llm-quota"}

func load(t *testing.T, name string) (sc *scenario.Scenario, path string) {
	if path = "scenarios/" + name + ".yaml"; !slices.Contains(withRealData, name) {
		return must(scenario.Load(filepath.Join(root, path)))(t), path
	}
	// It is read as if it lay beside its data.
	path = "docs/" + name + ".yaml"
	return must(scenario.Parse(sharedtest.Path(t, "data/"+name+".yaml"), must(os.ReadFile(filepath.Join(root, path)))(t)))(t), path
}

func (g *generator) report(t *testing.T, name string) *compare.Report {
	if g.reports[name] == nil {
		sc, path := load(t, name)
		seeds := int64(docSeeds)
		if len(sc.Orders) > 0 { // a year takes long
			seeds /= 2
		}
		g.reports[name] = must(compare.Run(t.Context(), sc, replica.Design, compare.Options{Sweep: sim.SweepOptions{First: 1, Seeds: seeds}}))(t)
		g.reports[name].Command = fmt.Sprintf("escrowsim report %s --seeds %d", path, seeds)
	}
	return g.reports[name]
}

var (
	// Every table has these columns, of which the first is the row's label.
	commonColumns = []string{"", "lost", "(95% interval)", "wait p50", "wait p99", "if cut off", "if lost"}
	// A table of the "main" rows leaves these out, unless one is the pick.
	minorRows = []string{"escrow/static", "escrow/threshold", "escrow/refuse-then-ask"}
)

// tableText shows "all" rows or the "main" ones. moreColumns are titles, with hyphens for spaces.
func tableText(t *testing.T, r *compare.Report, which string, moreColumns []string) string {
	shown := tables.Table{Header: slices.Clone(commonColumns)}
	for _, title := range moreColumns {
		shown.Header = append(shown.Header, strings.ReplaceAll(title, "-", " "))
	}
	all := append(tables.Of(r), tables.Summary(r))
	for i, row := range r.Ranked() {
		if which == "main" && i > 0 && slices.Contains(minorRows, row.Name) {
			continue
		}
		var cells []string
		for _, title := range shown.Header {
			cells = append(cells, cell(t, all, i, title))
		}
		shown.Rows = append(shown.Rows, cells)
		shown.Marks = append(shown.Marks, tables.MarkOf(r, row))
	}
	return "\n" + shown.Markdown() + "\nFrom `" + r.Command + "`.\n"
}

// cell reads a row of the first table that has a column of this title.
func cell(t *testing.T, all []tables.Table, row int, title string) string {
	for _, table := range all {
		if column := slices.Index(table.Header, title); column >= 0 {
			return table.Rows[row][column]
		}
	}
	t.Fatalf("a report has no column %q", title)
	return ""
}

func adviceText(t *testing.T, name, isolate, at string) string {
	sc, path := load(t, name)
	text := &terminal.Text{}
	for _, policy := range []string{"on-demand", "diffuse"} {
		sc.Policy = scenario.Choice{Name: policy}
		moment := advise.Subject{Scenario: sc, Design: replica.Design, Options: sim.Options{Seed: 1}, At: must(time.ParseDuration(at))(t)}
		one := &terminal.Text{}
		one.Advice(must(advise.Partition(t.Context(), moment, must(advise.ParseSides(sc, []string{isolate}))(t)))(t))
		table := strings.Split(one.String(), "\n\n")[1]
		text.Linef("$ escrowsim advise %s --isolate %s --at %s --policy %s\n%s\n", path, isolate, at, policy, table)
	}
	return "```\n" + strings.TrimSpace(text.String()) + "\n```\n"
}
