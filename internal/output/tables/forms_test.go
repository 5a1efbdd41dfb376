package tables

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/output/chart"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func mustRun(t *testing.T, sc *scenario.Scenario, rows ...string) *compare.Report {
	t.Helper()
	own, err := designs.Find(sc.Design.Name)
	if err != nil {
		t.Fatal(err)
	}
	r, err := compare.Run(t.Context(), sc, own.Design, compare.Options{Compare: rows, Sweep: sim.SweepOptions{First: 1, Seeds: 1, Jobs: 1}})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

var unsafeInFiles = regexp.MustCompile(`[^a-z0-9.-]`)

func TestNamesStayText(t *testing.T) {
	const name = `=1+1|<b>[x](y)&"`
	r := mustRun(t, simtest.Parse(t, fmt.Sprintf(`
		name: %q
		initial: 10
		replicas: [%[1]q, b]
		duration: 2s
		script: [{at: 1s, replica: %[1]q, spend: 6}]`, name)), "static", "leader:primary="+name, "leader:primary=b")

	var file bytes.Buffer
	if err := WriteCSV(&file, r); err != nil {
		t.Fatal(err)
	}
	lines, err := csv.NewReader(&file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, column := range []string{"scenario", "worst_replica"} {
		if cell := lines[1][slices.Index(lines[0], column)]; cell != "'"+name {
			t.Errorf("the CSV has %q as %s", cell, column)
		}
	}

	charts, err := chart.All(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	if text := Markdown(r, charts, "my (charts)"); strings.Contains(text, "<b>") || strings.Contains(text, "1|") ||
		!strings.Contains(text, `| =1+1\|\<b\>\[x\](y)\&" 0% |`) || !strings.Contains(text, "](my%20%28charts%29/budgets-escrow-static.svg)") {
		t.Errorf("the Markdown is\n%s", text)
	}
	for _, c := range charts {
		if text := textOf(t, c.SVG); !strings.Contains(text, name) || unsafeInFiles.MatchString(c.File) {
			t.Errorf("%s says %s", c.File, text)
		}
	}
}

func textOf(t *testing.T, svg []byte) (text string) {
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return text
		} else if err != nil {
			t.Fatal(err)
		}
		if letters, isText := token.(xml.CharData); isText {
			text += string(letters)
		}
	}
}

func TestChartsOfOddWorldsAreWellFormed(t *testing.T) {
	for _, text := range []string{
		"{initial: 0, replicas: 1}",
		"{initial: 5, replicas: 2, duration: 7ns}",
		"{initial: 9007199254740991, replicas: 12, duration: 18250d, network: {links: []}}",
		"{initial: 5, replicas: 2, script: [{at: 1s, replica: r0, spend: 5}, {at: 1s, replica: r1, spend: 5}, {at: 1s, partition: [[r0]]}]}",
	} {
		charts, err := chart.All(t.Context(), mustRun(t, simtest.Parse(t, text), "escrow", "optimistic"))
		if err != nil || len(charts) < 2 {
			t.Fatalf("%s: %d charts, %v", text, len(charts), err)
		}
		for _, c := range charts {
			if textOf(t, c.SVG); bytes.Contains(c.SVG, []byte("9223372036")) || len(c.SVG) > 20_000 {
				t.Errorf("%s: %s is\n%s", text, c.File, c.SVG)
			}
		}
	}
}

func TestChartsKeepNamesWhole(t *testing.T) {
	names := []string{"production-" + strings.Repeat("x", 40) + "-eu-west-1-" + strings.Repeat("y", 50), "production-eu-west-2-warehouse-cluster"}
	r := mustRun(t, simtest.Parse(t, "{initial: 4, duration: 1s, replicas: ["+strings.Join(names, ", ")+"]}"), "leader:primary="+names[0], "raft")
	charts, err := chart.All(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range charts {
		_, drawn, _ := bytes.Cut(c.SVG, []byte("</title>"))
		text := strings.ReplaceAll(textOf(t, append([]byte("<svg>"), drawn...)), "\n", "")
		isPooled := strings.Contains(c.Title, "raft")
		if !strings.Contains(text, c.Title) || !strings.Contains(text, names[0]) || !strings.Contains(text, names[1]) || strings.Contains(text, "no replica holds a budget") != isPooled {
			t.Errorf("%s says %s", c.File, text)
		}
	}
}
