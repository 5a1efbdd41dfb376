package html

import (
	"bytes"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/output/chart"
	"github.com/escrowsim/escrowsim/internal/output/tables"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
)

func TestReportPage(t *testing.T) {
	sc := simtest.Parse(t, `
		name: "`+hostile+`"
		initial: 100
		replicas: ["`+hostile+`", b]
		duration: 10s
		script:
		  - {at: 1s, replica: "`+hostile+`", spend: 60}
		  - {at: 1s, replica: b, spend: 60}
		  - {at: 5s, replica: b, spend: 30}`)
	r, err := compare.Run(t.Context(), sc, replica.Design, compare.Options{
		Compare: []string{"escrow/static", "optimistic", "escrow/on-demand"}, Sweep: sim.SweepOptions{First: 1, Seeds: 2},
		Command: "escrowsim report '" + hostile + "'",
	})
	if err != nil {
		t.Fatal(err)
	}
	charts, err := chart.All(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	var html bytes.Buffer
	if err := WriteReport(&html, sc, r, charts); err != nil {
		t.Fatal(err)
	}

	p := open(t, html.Bytes())
	p.shows("h1", hostile)
	p.shows("#bars", "escrow/static 80.0%", "optimistic oversells")
	for _, table := range tables.Of(r) {
		for _, row := range table.Rows {
			p.shows(".figures", strings.Join(row, " "))
		}
	}
	p.shows("main", append(r.Assumptions, "starts at 100, and must not fall below 0", "150 units requested", r.Command+" --format html")...)
	if ask[int](p, `document.querySelectorAll("b, script").length`) != 1 {
		t.Error("a name became an element")
	}
	if file := ask[string](p, `document.querySelector("pre").textContent`); simtest.Parse(t, file).Replicas[0].Name != hostile {
		t.Errorf("the scenario in the page is not the one that ran:\n%s", file)
	}

	// By the share served: 20%, 60% and 80%.
	for _, order := range []string{"escrow/static escrow/on-demand optimistic", "optimistic escrow/on-demand escrow/static", "escrow/static optimistic escrow/on-demand"} {
		p.click(".figures button")
		if got := p.text(".figures tbody th"); !strings.HasPrefix(got, order) {
			t.Errorf("the rows are %s; want %s", got, order)
		}
	}

	small := p.box("#charts figure:last-child svg")
	p.click("#charts figure:last-child")
	if large := p.box("#enlarged svg"); large.Width < 1.5*small.Width {
		t.Errorf("a click took the chart from %v to %v pixels", small.Width, large.Width)
	}
	for _, c := range []chart.Chart{charts[len(charts)-1], charts[len(charts)-2]} {
		if text := ask[string](p, `enlarged.querySelector("svg").textContent`); !strings.Contains(text, c.Title) || !strings.Contains(text, hostile) {
			t.Errorf("the enlarged chart lacks %q or a name:\n%s", c.Title, text)
		}
		p.press(kb.ArrowLeft)
	}
}
