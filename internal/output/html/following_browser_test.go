package html

import (
	"io"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/escrowsim/escrowsim/sim"
)

// stepTo steps forward until the panel has a phrase.
func (p *tab) stepTo(phrase string) {
	p.Helper()
	const search = `Array.from({length: 500}).some(() => (forward.click(), inspector.textContent.includes(%q)))`
	if !ask[bool](p, search, phrase) {
		p.Fatalf("no step says %q", phrase)
	}
	p.do()
}

func TestALostReplicaIsAPlaceOfItsOwn(t *testing.T) {
	t.Parallel()
	p := openTimeline(t, `
		initial: 100
		replicas: {a: 70, b: 30}
		script:
		  - {at: 1s, lose: a}
		  - {at: 2s, replica: a, spend: 1}
		  - {at: 3s, replica: b, spend: 50}`)
	p.press("r")
	p.shows(".places", "With it, while it was down 70 a · lost for good 70 Elsewhere 30 b 30 True value 100")
	p.press("r")
	p.shows(".places", "Within its reach 30 b 30 Out of its reach 70 a · lost for good 70 True value 100")
}

// longHolds has holds that fail over from a, and last while much else happens.
const longHolds = `
	initial: 1000
	replicas: [a, b]
	duration: 12s
	clients: {retries: 2, failover: nearest}
	workload:
	  - {replicas: [a], rate: 2/s, until: 2s, spend: 7, hold: {lasts: 9s, released: 100%}}
	  - {replicas: [b], rate: 6/s, spend: 1}
	script: [{at: 0s, crash: a, lasts: 5s}]`

func TestAHoldIsFollowedFromItsFirstAttemptToItsRelease(t *testing.T) {
	t.Parallel()
	timeline := timelineOf(t, longHolds)
	const course = "spend 7, attempt 1 at a · refused: down spend 7, attempt 2 at b · served release 7 at a · served"
	follow := func(p *tab) {
		p.Helper()
		ask[bool](p, `document.querySelectorAll(".course small").forEach(e => (e.hidden = true)); true`)
		p.shows(".course", course)
		p.click(".course li:last-child button")
		p.shows("#inspector", "a answers that the deposit of 7 is served", "It is held for 9s")
		p.click(".course li:first-child button")
		p.shows("#inspector", "Why was this refused?")
		if strings.Contains(p.offered(), "order:") {
			p.Errorf("the page has the whole order, but offers %s", p.offered())
		}
	}
	t.Run("on one page", func(t *testing.T) {
		p := open(t, timeline.html(t, pageCapacity))
		p.stepTo("This hold")
		follow(p)
	})

	var windows []string
	for _, times := range []string{"0s..3s", "8s.."} {
		t.Run(times, func(t *testing.T) {
			p := open(t, timeline.within(t, times).html(t, pageCapacity))
			p.stepTo("This hold")
			windows = append(windows, p.offered())
		})
	}
	for i, room := range []int{pageCapacity.count, 100} {
		t.Run(windows[i], func(t *testing.T) {
			p := open(t, timeline.within(t, windows[i]).html(t, holding(room)))
			follow(p)
			if room == 100 {
				p.shows("#left-out", "only the requests of one order")
			}
		})
	}
	if _, err := timeline.within(t, "order:99999").Write(t.Context(), io.Discard); err == nil || !strings.Contains(err.Error(), "names no request") {
		t.Errorf("an op that does not exist gave %v", err)
	}
}

func TestWhatWasChargedTwiceIsTold(t *testing.T) {
	t.Parallel()
	p := openTimeline(t, `
		initial: 100
		replicas: [a, b]
		clients: {retries: 2, failover: nearest}
		script:
		  - {at: 1s, replica: a, spend: 7}
		  - {at: 1.0005s, crash: a, unsynced: kept}`)
	p.shows("#inspector", "served 1 7 1 unanswered 0 0 1 requested 1 7 2", "at the end 93", "charged twice for 7")
}

func TestAChangeOfLeaderIsMarked(t *testing.T) {
	t.Parallel()
	timeline := timelineOfRun(t, shipped(t, "leader-lost", "raft"), sim.Options{Seed: 1, MaxEvents: 1500})
	p := open(t, timeline.within(t, "9s..").html(t, pageCapacity))
	p.shows("#legend", "takes the lead", "leads, as far as it knows")
	p.shows("#inspector", "The leader changed once east from 0s")
	successor := p.text(".leaders li:last-child bdi")
	p.press(kb.ArrowRight)
	p.shows(".beliefs", "east · leads") // from before the window
	p.press(kb.Escape)
	p.click(".leaders li:last-child button")
	p.shows("#inspector", successor+" now leads", successor+" · leads", "east · down")
}
