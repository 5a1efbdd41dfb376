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
	const hintsAreTrue = `[...document.querySelectorAll(".wide")].every(e => e.previousElementSibling.checkVisibility() === e.scrollWidth > e.clientWidth + 1)`
	const inView = `(e => (({top, bottom, left, right}) => top >= 0 && left >= 0 && bottom <= innerHeight && right <= innerWidth)(e.getBoundingClientRect()))`
	holds("the recommendation is in view", inView+`(conclusion)`)
	holds("no table says that it goes on, unless it does", hintsAreTrue)
	p.do(chromedp.EmulateViewport(1366, 660))
	p.click("#charts figure:last-child")
	holds("an enlarged chart is whole in view", inView+`(enlarged.querySelector("svg"))`)
	before := ask[float64](p, "scrollY")
	for _, key := range []string{kb.ArrowUp, kb.PageUp, kb.Home, kb.ArrowRight} {
		p.press(key)
	}
	if after := ask[float64](p, "new Promise(done => setTimeout(() => done(scrollY), 300))"); after != before {
		t.Errorf("keys moved the page behind a chart from %v to %v", before, after)
	}
	p.press(kb.Escape)

	p.do(chromedp.EmulateViewport(390, 800))
	holds("the page fits a phone", `document.documentElement.scrollWidth <= 390`)
	holds("a table says that it goes on", hintsAreTrue+` && document.querySelector(".more").checkVisibility()`)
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
	holds("no title of a column breaks inside a word", `[...document.querySelectorAll("thead th:not(.name) button")].every(({firstChild: text}) =>
		[...text.data.matchAll(/[^ ]+/g)].every(word => {
			const range = new Range();
			range.setStart(text, word.index);
			range.setEnd(text, word.index + word[0].length);
			return range.getClientRects().length === 1;
		}))`)
	holds("the bars stay with their heading", `getComputedStyle(bars.parentElement).breakInside === "avoid"`)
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
	p.shows("#conclusion", "Recommended: escrow/on-demand", strings.Join(r.Recommended.Reasons, " "), r.Recommended.Unless[0], r.Recommended.Server.Why)
	p.shows("#hinges", "no outage")
	p.shows("#bars", "escrow/on-demand recommended 0% escrow/static 66.7% optimistic oversold -33.3%")
	p.shows("#rows", r.Rows[0].About)
	for _, table := range append(tables.Of(r), tables.Summary(r)) {
		p.shows(".terms", strings.Join(strings.Fields(table.Terms), " "))
		for i, row := range table.Rows {
			p.shows(".figures", strings.TrimSpace(row[0]+" "+string(table.Marks[i]))+" "+strings.Join(row[1:], " "))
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

	for _, order := range []string{"optimistic (oversold) escrow/on-demand", "escrow/static escrow/on-demand", "escrow/on-demand recommended escrow/static"} {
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

func TestTheCountersThatLostMostSortByTheirUnits(t *testing.T) {
	sc := simtest.Parse(t, "{initial: 20, replicas: [a, b], duration: 1s}")
	sc.Counters = []scenario.Counter{{Name: "mug (99)", Initial: 20}}
	sc.Orders = []scenario.Order{{Amount: 12}, {Amount: 7}}
	_, _, p := openReport(t, sc, "static", "on-demand", "static:split=1+3")
	const table = "section:has([data-key])"
	for _, order := range []string{"- mug (99) (12) mug (99) (19)", "mug (99) (19) mug (99) (12) -"} {
		p.click(table + " button")
		if got := p.text(table + " td"); got != order {
			t.Errorf("the cells are %s; want %s", got, order)
		}
	}
}
