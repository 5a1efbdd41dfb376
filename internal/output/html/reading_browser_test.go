package html

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestPlacesAddUpToTheTrueValue(t *testing.T) {
	t.Parallel()
	p := openTimeline(t, `
		initial: 14
		floor: 10
		replicas: [a, b]
		design: leader
		script:
		  - {at: 1s, replica: b, spend: 4}
		  - {at: 1030ms, crash: b, lasts: 1s}
		  - {at: 5s, replica: a, spend: 1}`)
	p.press("r")
	p.shows("#inspector", "nothing was left to spend anywhere", "The true value counts 4 more")
	p.shows(".places", "Within its reach 0 Out of its reach 0 Awaiting an answer 4 taken for spends", "The floor 10 True value 14")
	p.shows(".beliefs", "All balances 0 In no balance 4 The floor 10 True value 14")
}

func TestEveryLaneShowsItsBalanceAndANameOfItsOwn(t *testing.T) {
	t.Parallel()
	const long = "production-checkout-inventory-"
	numbered := func(format string, count int) (names []string) {
		for i := range count {
			names = append(names, fmt.Sprintf(long+format, i))
		}
		return names
	}
	for name, c := range map[string]struct {
		each           int64
		names, telling []string
	}{
		"short":  {1000, []string{"virginia", "oregon", "sao-paulo"}, []string{"virginia", "oregon", "sao-paulo"}},
		"middle": {1000, []string{long + "A-" + long, long + "B-" + long}, []string{"-A-", "-B-"}},
		"twice":  {1000, []string{long + "A" + long + "1", long + "A" + long + "2", long + "B" + long + "1", long + "B" + long + "2"}, []string{"A", "B"}},
		"zones": {
			1000,
			[]string{"production-cluster-eu-west-1a", "production-cluster-eu-west-1b", "production-cluster-us-west-1a", "production-cluster-us-west-1b", "staging-cluster-us-west-1b"},
			[]string{"-eu", "-us", "1a", "1b", "staging"},
		},
		"just": {20, []string{"northamerica-northeast1-montreal-a", "northamerica-northeast2-toronto-bb", "eu"}, []string{"1", "2"}},
		"end":  {10_000, numbered("replica-%d", 30), []string{"-29"}},
		"huge": {400_000_000_000_000, numbered("%03d", 20), nil},
	} {
		t.Run(name, func(t *testing.T) {
			p := openTimeline(t, fmt.Sprintf("initial: %d\nreplicas: [%s]", c.each*int64(len(c.names)), strings.Join(c.names, ", ")))
			for _, width := range []int64{1280, 800, 420, 360} {
				p.do(chromedp.EmulateViewport(width, 800))
				p.do()
				if width > 360 {
					p.shows("#names bdi", c.telling...)
				}
				checkNames(p, width, c.names)
				checkBalances(p, width, c.each)
			}
		})
	}
}

func checkNames(p *tab, width int64, names []string) {
	p.Helper()
	shown := ask[[]string](p, `[...document.querySelectorAll("#names bdi")].filter(e => e.scrollWidth <= e.clientWidth).map(e => e.innerText)`)
	if len(slices.Compact(slices.Sorted(slices.Values(shown)))) != len(names) {
		p.Fatalf("at %d px, only these are not clipped, or some are alike: %q", width, shown)
	}
	for lane, name := range names {
		// An ellipsis is as wide as two letters.
		pattern := strings.ReplaceAll(strings.TrimPrefix(shown[lane], fmt.Sprint(lane+1, ": ")), "…", "..+")
		if !regexp.MustCompile("^" + pattern + "$").MatchString(name) {
			p.Errorf("at %d px, %s is shown as %s", width, name, shown[lane])
		}
	}
}

// checkBalances leaves out the lanes that are scrolled out of sight, which get theirs as they come into it.
func checkBalances(p *tab, width, each int64) {
	p.Helper()
	shown := ask[[]string](p, `[...document.querySelectorAll("#names li")].filter(row => row.offsetTop < scroller.clientHeight).map(row => {
		const [text, bounds] = [new Range(), row.getBoundingClientRect()];
		text.selectNodeContents(row.lastChild);
		const {width, right, bottom} = text.getBoundingClientRect();
		return width > 0 && right <= bounds.right && bottom <= bounds.bottom + 1 ? row.lastChild.innerText.replace("holds ", "") : "hidden";
	})`)
	if !slices.Equal(slices.Compact(shown), []string{spelled(each)}) {
		p.Errorf("at %d px, the lanes show %q", width, shown)
	}
}

func TestThePanelClosesOnAPhone(t *testing.T) {
	t.Parallel()
	p := openTimeline(t, fourRefusals)
	p.do(chromedp.EmulateViewport(390, 700))
	p.click("#next-refusal")
	ask[int](p, "inspector.scrollTop = 300")
	button := ask[box](p, `(({x: X, y: Y, width: Width, height: Height}) => ({X, Y, Width, Height}))(document.querySelector("aside .close").getBoundingClientRect())`)
	p.do(chromedp.MouseClickXY(button.centre()))
	if p.shows("#inspector", "This run"); ask[bool](p, `inspector.getBoundingClientRect().top < legend.getBoundingClientRect().bottom - 1`) {
		t.Error("the panel still lies over the drawing")
	}
}

func TestTheAnswerToAClickIsInSight(t *testing.T) {
	t.Parallel()
	p := openTimeline(t, strings.Replace(fourRefusals, "[a, b]", "[b, c, d, e, a]", 1))
	for _, size := range [][2]int64{{420, 800}, {420, 640}, {800, 600}, {1400, 800}} {
		p.do(chromedp.EmulateViewport(size[0], size[1]))
		p.press("0r")
		mark := p.box("#cursor")
		p.press(kb.Escape)
		p.do(chromedp.MouseClickXY(mark.centre()))
		p.shows("#inspector .lead", "Sold out")
		const isInSight = `(e => {
			const {x, y, width, height} = e.getBoundingClientRect();
			return document.elementFromPoint(x + width / 2, y + height - 2)?.closest(%q) != null;
		})(document.querySelector(%q))`
		if answer, mark := ask[bool](p, isInSight, "aside", "#inspector .lead"), ask[bool](p, isInSight, "#lanes", "#cursor"); !answer || !mark {
			t.Errorf("at %v px, is the answer in sight? %v. Is its mark? %v", size, answer, mark)
		}
		p.press(kb.Escape)
	}
}
