package html

import (
	"bytes"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/output/chart"
	"github.com/escrowsim/escrowsim/internal/output/tables"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func openReport(t *testing.T, sc *scenario.Scenario, rows ...string) (*compare.Report, []chart.Chart, *tab) {
	t.Helper()
	r, err := compare.Run(t.Context(), sc, replica.Design, compare.Options{
		Compare: rows, Sweep: sim.SweepOptions{First: 1, Seeds: 2},
	})
	if err != nil {
		t.Fatal(err)
	}
	r.Command = "escrowsim report '" + hostile + "'"
	charts, err := chart.All(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	var html bytes.Buffer
	if err := WriteReport(&html, sc, r, charts); err != nil {
		t.Fatal(err)
	}
	return r, charts, open(t, html.Bytes())
}

func TestReportOnPaperAPhoneAndALaptop(t *testing.T) {
	var names []string
	for _, letter := range "abcdefgh" {
		names = append(names, "fulfilment_centre_of_the_northern_district_"+string(letter))
	}
	_, _, p := openReport(t, simtest.Parse(t, "{initial: 80, duration: 2s, workload: [{rate: 5/s, spend: 2}], replicas: ["+strings.Join(names, ", ")+"]}"), "static", "raft")
	holds := func(what, expression string) {
		t.Helper()
		if !ask[bool](p, "%s", expression) {
			t.Errorf("it is not so that %s", what)
		}
	}
	const inView = `(e => (({top, bottom, left, right}) => top >= 0 && left >= 0 && bottom <= innerHeight && right <= innerWidth)(e.getBoundingClientRect()))`
	holds("the recommendation is in view", inView+`(conclusion)`)
	p.click("#charts figure:last-child")
	holds("an enlarged chart shows its title", inView+`(enlarged.querySelector("svg text"))`)
	p.press(kb.Escape)

	p.do(chromedp.EmulateViewport(390, 800))
	holds("the page fits a phone", `document.documentElement.scrollWidth <= 390`)
	holds("chart text keeps its size", `[...document.querySelectorAll("#charts svg")].every(e => e.getBoundingClientRect().width >= e.viewBox.baseVal.width)`)
	holds("a scrolled table keeps its row names", `(e => (e.scrollIntoView(), e.scrollLeft = 999, e.scrollLeft > 0 && `+inView+`(e.querySelector("tbody th"))))(document.querySelector(".wide"))`)
	small := p.box("#charts figure svg")
	p.click("#charts figure")
	if large := p.box("#enlarged svg"); large.Width <= small.Width {
		t.Errorf("a tap took the chart from %v to %v pixels", small.Width, large.Width)
	}
	p.press(kb.Escape)

	const a4WithinMargins = 718
	p.do(chromedp.EmulateViewport(a4WithinMargins, 1000), media("print"))
	defer p.do(media(""))
	holds("every cell is whole on paper", `matchMedia("print").matches &&
		[...document.querySelectorAll("td, th")].every(e => e.getBoundingClientRect().right <= innerWidth + 1 && e.scrollWidth <= e.clientWidth + 1)`)
}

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
	r, charts, p := openReport(t, sc, "escrow/static", "optimistic", "escrow/on-demand")
	p.shows("h1", hostile)
	p.shows("#conclusion", "Recommended: escrow/on-demand", r.Recommended.Why)
	p.shows("#bars", "optimistic oversold -20.0% escrow/on-demand 0% escrow/static 40.0%")
	p.shows("#rows", r.Rows[0].About)
	for _, table := range tables.Of(r) {
		p.shows(".terms", table.Terms)
		for _, row := range table.Rows {
			p.shows(".figures", strings.Join(row, " "))
		}
	}
	p.shows("#setting", append(r.Assumptions, "starts at 100, and must not fall below 0", "150 units requested")...)
	p.shows("main", r.Command+" --format html")
	if ask[int](p, `document.querySelectorAll("b, script").length`) != 1 {
		t.Error("a name became an element")
	}
	if file := ask[string](p, `document.querySelector("pre").textContent`); simtest.Parse(t, file).Replicas[0].Name != hostile {
		t.Errorf("the scenario in the page is not the one that ran:\n%s", file)
	}

	const ranked = "optimistic (oversold) escrow/on-demand escrow/static"
	for _, order := range []string{ranked, "escrow/static escrow/on-demand optimistic", ranked} {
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
