package html

import (
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/escrowsim/escrowsim/internal/text/figures"
)

func openTimeline(t *testing.T, text string) *tab {
	t.Helper()
	return open(t, timelineOf(t, text).html(t, pageCapacity))
}

func TestFailureOpensOnItsViolation(t *testing.T) {
	t.Parallel()
	timeline := timelineOf(t, `
		initial: 30
		replicas: {a: 0, b: 30, c: 0}
		design: naive-lww
		script:
		  - {at: 1s, replica: a, spend: 20}
		  - {at: 1s, replica: c, spend: 20}`)
	html := timeline.html(t, pageCapacity)
	h, _ := unpack(t, html)
	p := open(t, html)
	p.shows("#inspector", append(h.Explanations[len(h.Explanations)-1].Sentences, "floor breaks", "True value −10", "at 3 replicas")...)
	p.shows("#legend", "budget transfer", "concurrent write")

	p.press(kb.ArrowLeft)
	p.shows("#inspector h2", "spend of 20 is served")
	p.shows("#inspector", "does not report what a replica believes")
	served, title := p.box("#cursor"), p.text("#inspector h2")
	p.press(kb.ArrowRight)
	p.shows("#inspector h2", "floor breaks")
	p.press(kb.Escape)
	p.shows("#inspector", "This run", "served 2 40")
	dark := p.drawing()
	p.do(chromedp.MouseClickXY(served.centre()))
	p.shows("#inspector h2", title)
	if p.drawing() == dark {
		t.Error("a click lit nothing up")
	}

	whole := p.text("#span")
	p.press("++")
	if p.text("#span") == whole {
		t.Errorf("after zooming in, the page still shows %s", whole)
	}
	before := p.box("#cursor")
	p.do(chromedp.DragAndDropXY(before.X-200, before.Y-60, before.X-170, before.Y-60, 2))
	if moved := p.box("#cursor").X - before.X; moved < 29 || moved > 31 {
		t.Errorf("a drag of 30 pixels moved the selection by %v", moved)
	}
	p.click("#fit")
	p.shows("#span", whole)
}

func TestRefusalsAreExplained(t *testing.T) {
	t.Parallel()
	p := openTimeline(t, `
		name: "`+hostile+`"
		initial: 100
		replicas: {a: 10, "`+hostile+`": 70, c: 20}
		script:
		  - {at: 1s, partition: [[a]]}
		  - {at: 2s, replica: c, spend: 5}
		  - {at: 3s, replica: a, spend: 60}
		  - {at: 6s, heal: true}
		  - {at: 7s, crash: c}
		  - {at: 8s, replica: c, spend: 1}
		  - {at: 9s, restart: c}
		  - {at: 19s, replica: c, spend: 96}`)
	p.shows("h1", hostile)
	p.shows("#names", "a holds 10 "+hostile+" holds 70 c holds 20")

	p.press("r")
	refusal := p.box("#cursor")
	p.press(kb.Escape)
	p.do(chromedp.MouseClickXY(refusal.centre()))
	p.shows("#inspector", "Why was this refused?",
		"95 existed, enough for the spend of 60, but only 10 was within the reach of a",
		"a held 10 when the spend of 60 came", hostile+" · sent", "lost), heard nothing",
		"Within its reach 10 a 10 Out of its reach 85 "+hostile+" · across the partition 70 c · across the partition 15 True value 95",
		"c 20 15 +5") // a has not heard of c's spend
	p.press("r")
	p.shows("#inspector", "Down. 95 existed", "Nobody: it was not running", "With it, while it was down 15")
	p.press("r")
	p.shows("#inspector", "Sold out. The spend needed 96, and only 95 was left")
	if ask[bool](p, `[...document.querySelectorAll("b")].some(b => b.textContent.startsWith("x"))`) {
		t.Error("a name became an element")
	}

	p.press("0")
	quiet := p.drawing()
	p.click("#gossip")
	if p.drawing() == quiet {
		t.Error("showing gossip changed nothing")
	}
	p.click("#to-scale")
	p.shows("#inspector", "Sold out")
}

func TestCausalPastFollowsMessagesAndDisks(t *testing.T) {
	t.Parallel()
	p := openTimeline(t, `
		initial: 90
		replicas: [a, b, c]
		policy: static
		script:
		  - {at: 1s, replica: a, spend: 1}
		  - {at: 1s, replica: b, spend: 2}
		  - {at: 2s, partition: [[a], [b], [c]]}
		  - {at: 3s, replica: b, spend: 3}
		  - {at: 4s, replica: c, spend: 4}
		  - {at: 5s, wipe: c}
		  - {at: 6s, replica: c, deposit: 5}`)
	stepTo := func(title string) {
		for range 20 {
			if p.press(kb.ArrowRight); strings.Contains(p.text("#inspector h2"), title) {
				return
			}
		}
		t.Fatalf("no step says %q", title)
	}
	stepTo("b is asked to spend 2")
	p.shows("#inspector", "0 events at 1 replica")
	// Gossip brought it both first spends, each a request and an answer, but not the one behind the partition.
	stepTo("c is asked to spend 4")
	p.shows("#inspector", "4 events at 3 replicas", "b 28 25 +3")
	// Only its restart is left of all that.
	stepTo("c is asked to deposit 5")
	p.shows("#inspector", "1 event at 1 replica")
}

func TestHundredsOfReplicasAndHugeAmounts(t *testing.T) {
	t.Parallel()
	p := openTimeline(t, `
		initial: 9_007_199_254_740_991
		floor: 4_503_599_627_370_391
		replicas: 300
		policy: static
		gossip: {scope: neighbours}
		network: {topology: ring}
		script:
		  - {at: 1s, replica: r299, spend: 4_503_599_627_370_599}`)
	p.press("r")
	p.shows("#inspector", "Late. 4,503,599,627,370,600 was within the reach of r299, enough for the spend of 4,503,599,627,370,599",
		"Nobody, between this spend and its refusal", "295 other replicas", "True value 9,007,199,254,740,991", "Not listed: 276 replicas")
	lanes, cursor := ask[box](p, `({Y: lanes.offsetTop, Height: lanes.offsetHeight})`), ask[float64](p, `cursor.getBoundingClientRect().y`)
	if cursor < lanes.Y || cursor > lanes.Y+lanes.Height {
		t.Errorf("the selection is at %v, outside the lanes at %+v", cursor, lanes)
	}
}

func TestRunsWithNothingToShow(t *testing.T) {
	t.Parallel()
	idle := timelineOf(t, "initial: 0\nreplicas: 1")
	for _, timeline := range []*Timeline{idle, timelineOf(t, "initial: 5\nreplicas: 2\nduration: 9s").within(t, "4s..5s")} {
		t.Run(timeline.Window.String(), func(t *testing.T) {
			p := open(t, timeline.html(t, pageCapacity))
			p.press(kb.ArrowRight + kb.ArrowLeft + "rv+-0tg")
			p.click("#overview-canvas")
			if text := p.text("body"); strings.Contains(text, "NaN") || strings.Contains(text, "undefined") {
				t.Error(text)
			}
		})
	}
}

func TestOverviewGivesTheWindowToAskFor(t *testing.T) {
	t.Parallel()
	timeline := timelineOf(t, busy("40s"))
	p := open(t, timeline.html(t, holding(1000)))
	p.shows("#left-out", "Detail from 0s to", figures.Grouped.Sprintf("of %d events, all that fit", timeline.Result.Events), "only in the overview")

	strip := p.box("#overview-canvas")
	_, y := strip.centre()
	p.do(chromedp.DragAndDropXY(strip.X+0.70*strip.Width, y, strip.X+0.72*strip.Width, y, 2))
	command := regexp.MustCompile(`^escrowsim run test.yaml --html window.html --window (\S+)$`).FindStringSubmatch(p.text("#inspector code"))
	if command == nil {
		t.Fatalf("no command in %q", p.text("#inspector"))
	}
	h, moments := unpack(t, timeline.within(t, command[1]).html(t, pageCapacity))
	if from, to := h.Detail.From.Seconds(), h.Detail.To.Seconds(); from < 26 || to > 31 || to-from < 0.8 || len(moments) == 0 {
		t.Errorf("--window %s gave %d moments from %vs to %vs; want about a second near 28s", command[1], len(moments), from, to)
	}
}

// The policy is what holds even if a later change lets markup in. This also shows
// that the other tests would hear of a request or an error.
func TestPolicyForbidsLoadingAndOtherScripts(t *testing.T) {
	t.Parallel()
	p := openTimeline(t, "initial: 1\nreplicas: 1")
	refused := ask[[]string](p, `new Promise(done => {
		const refused = [];
		document.addEventListener("securitypolicyviolation", e => refused.push(e.effectiveDirective) === 3 && done(refused.sort()));
		document.body.append(Object.assign(document.createElement("script"), {text: "document.title = 'ran'"}));
		new Image().src = "beside.png";
		fetch("beside.json").catch(() => {});
	})`)
	if got := strings.Join(refused, " "); got != "connect-src img-src script-src-elem" {
		t.Errorf("the policy refused %s", got)
	}
	p.do()
	if complaints := p.takeComplaints(); len(complaints) < len(refused) {
		t.Errorf("the tab heard only %q", complaints)
	}
}

// BenchmarkOpenMillionEvents times a full page from the request to its first drawing.
func BenchmarkOpenMillionEvents(b *testing.B) {
	timeline := millionEvents(b)
	html := timeline.html(b, pageCapacity)
	p := open(b, html)
	address := ask[string](p, "location.href")
	for b.Loop() {
		p.do(chromedp.Navigate(address))
	}
	b.ReportMetric(float64(timeline.Result.Events), "events")
	b.ReportMetric(float64(len(html))/1e6, "MB")
}
