package html

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func (p *tab) pressShifted(keys string) {
	p.Helper()
	p.do(chromedp.KeyEvent(keys, chromedp.KeyModifiers(kb.ModifierShift)))
}

// offered returns the value of --window in the command that the panel gives, or "".
func (p *tab) offered() string {
	p.Helper()
	return strings.TrimPrefix(regexp.MustCompile(`--window \S+`).FindString(p.text("#inspector code")), "--window ")
}

// offeredAfter opens a page, presses some keys, and closes it again.
func offeredAfter(t *testing.T, page []byte, keys string) (window string) {
	t.Run("first page", func(t *testing.T) {
		p := open(t, page)
		p.press(keys)
		window = p.offered()
	})
	return window
}

// fourRefusals refuses a spend of 11 at 10s, of 12 at 20s, and so on.
const fourRefusals = `
	initial: 10
	replicas: [a, b]
	policy: static
	duration: 50s
	script:
	  - {at: 10s, replica: a, spend: 11}
	  - {at: 20s, replica: a, spend: 12}
	  - {at: 30s, replica: a, spend: 13}
	  - {at: 40s, replica: a, spend: 14}`

func TestKeysReachEverything(t *testing.T) {
	t.Parallel()
	p := openTimeline(t, fourRefusals)
	p.press("TG")
	if !ask[bool](p, `["to-scale", "gossip"].every(id => document.getElementById(id).checked)`) {
		t.Error("T and G did nothing in upper case")
	}
	p.press("++")
	middle := p.text("#span")
	if p.pressShifted(kb.ArrowRight); p.text("#span") == middle {
		t.Error("Shift and an arrow did not pan")
	}
	p.pressShifted(kb.ArrowLeft)
	p.shows("#span", middle)
	p.press(kb.Home)
	p.shows("#span", "0s to 1")

	if p.press("0" + kb.Tab); ask[string](p, "document.activeElement.id") != "overview-canvas" {
		t.Fatal("Tab did not reach the overview")
	}
	p.press(kb.Home + kb.End)
	p.shows("#slice", "true value 10")
	p.press(strings.Repeat(kb.ArrowLeft, 5))
	p.pressShifted(strings.Repeat(kb.ArrowLeft, 5))
	p.press(kb.Enter)
	if span := p.text("#span"); !regexp.MustCompile(`^4[01]\S* to 4[56]`).MatchString(span) {
		t.Errorf("the ninth tenth of the run is not %s", span)
	}
}

func TestNextRefusalGoesOnFromWhereTheReaderIs(t *testing.T) {
	t.Parallel()
	p := openTimeline(t, fourRefusals)
	p.press("tr")
	p.shows("#inspector", "The spend needed 11")
	p.press("0++" + kb.End + "r")
	p.shows("#inspector", "The spend needed 14")

	p.press("0")
	strip := p.box("#overview-canvas")
	_, y := strip.centre()
	p.do(chromedp.MouseClickXY(strip.X+0.65*strip.Width, y))
	p.click("#next-refusal")
	p.shows("#inspector", "The spend needed 13")
	p.pressShifted("R")
	p.shows("#inspector", "The spend needed 12")
	// Caps Lock gives a capital without Shift.
	ask[bool](p, `document.dispatchEvent(new KeyboardEvent("keydown", {key: "R"}))`)
	p.shows("#inspector", "The spend needed 13")
}

// crowded has one refusal, which waits for 2s while the other replicas are busy.
const crowded = `
	initial: 29_000
	replicas: 30
	duration: 4s
	gossip: {every: 1s}
	workload: [{replicas: [r1, r2, r3, r4, r5, r6], rate: 40/s, spend: 1}]
	script:
	  - {at: 1.5s, partition: [[r0]]}
	  - {at: 2s, replica: r0, spend: 2000}`

func TestOneCommandDrawsARefusalWhole(t *testing.T) {
	t.Parallel()
	timeline := timelineOf(t, crowded)
	window := offeredAfter(t, timeline.html(t, holding(400)), "r")
	if !strings.HasPrefix(window, "refusal:") {
		t.Fatalf("beyond the detail, the page offers %q", window)
	}
	_, all := unpack(t, timeline.within(t, window).html(t, pageCapacity))
	refused := all[slices.IndexFunc(all, func(m moment) bool { return m.Refusal != nil })]

	var want string
	for _, c := range []struct {
		window string
		room   int
		phrase string
	}{
		{window, pageCapacity.count, "While the spend waited"},
		{window, 400, "To fit, the detail has only the events of r0"},
		{window, 8, "than a page holds"},
		{(refused.Time - 1000).String() + "..", 400, "--window " + window},
	} {
		t.Run(c.phrase, func(t *testing.T) {
			p := open(t, timeline.within(t, c.window).html(t, holding(c.room)))
			if c.window != window {
				p.press("r")
			} else if p.offered() != "" {
				t.Errorf("the refusal's own page sends the reader on, to %s", p.offered())
			}
			p.shows("body", "Why was this refused?", c.phrase)
			// However little the page holds, the state at the refusal is the same.
			if want == "" {
				want = p.text("#inspector table")
			}
			p.shows("#inspector table", want)
		})
	}
	if _, err := timeline.within(t, "refusal:1").Write(t.Context(), io.Discard); err == nil || !strings.Contains(err.Error(), "names no spend") {
		t.Errorf("a spend that was served gave %v", err)
	}
}

const lateOverdraft = `
	initial: 200
	replicas: [a]
	design: reuse-identity
	duration: 20s
	workload: [{rate: 20/s, spend: 1}]
	script: [{at: 1s, wipe: a}]`

func TestEveryViolationIsExplained(t *testing.T) {
	t.Parallel()
	timeline := timelineOf(t, lateOverdraft)
	p := open(t, timeline.html(t, pageCapacity))
	var titles []string
	for range timeline.Result.Violations {
		p.shows("#inspector", "is counted twice", "Causal past")
		titles = append(titles, p.text("#inspector h2"))
		p.press("v")
	}
	if slices.Sort(titles); !slices.Equal(titles, []string{"floor breaks", "rights breaks", "total-avail breaks"}) {
		t.Errorf("V went to %q", titles)
	}
}

func TestOneCommandDrawsAViolationBeyondTheDetail(t *testing.T) {
	t.Parallel()
	timeline := timelineOf(t, lateOverdraft)
	window := offeredAfter(t, timeline.html(t, holding(100)), kb.Escape)
	open(t, timeline.within(t, window).html(t, holding(100))).shows("#inspector", "floor breaks", "Clients were served 201")
}
