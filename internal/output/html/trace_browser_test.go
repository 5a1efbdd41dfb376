package html

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// panel is what the inspector says of one event. A row of a table is its first and its true figure, as in "a = 5".
type panel struct {
	Step                          int64
	Time, Title, Lead, Text       string
	Holdings, Places, Peers, Path []string
}

// panels presses a button until it has no effect, or so many times, and reads the inspector each time.
func (p *tab) panels(button string, most int) []panel {
	p.Helper()
	return ask[[]panel](p, `(() => {
		const panels = [], aside = document.getElementById("inspector");
		const all = (selector, read) => [...aside.querySelectorAll(selector)].map(read);
		const rows = (selector, column) => all(selector, row => row.cells[0].textContent + " = " + row.cells[Math.min(column, row.cells.length - 1)].textContent);
		document.body.style.display = "none"; // laying it out would take most of the time
		for (let before; before !== aside.firstChild && panels.length < %d;) {
			before = aside.firstChild;
			document.getElementById(%q).click();
			if (before === aside.firstChild) break;
			const [, step, time] = aside.querySelector("p").textContent.match(/^step (\d+) · ([^·]*)/);
			panels.push({
				Step: +step, Time: time.replaceAll(" ", ""), Title: aside.querySelector("h2").textContent, Text: aside.textContent,
				Lead: aside.querySelector(".lead")?.textContent ?? "",
				Holdings: rows(".beliefs tbody tr", 2), Places: all(".places tr", row => row.className + "|" + row.cells[0].textContent + " = " + row.cells[1].textContent),
				Peers: all(".peer:not(.earlier *) > summary", e => e.textContent),
				Path: all(".course li", e => e.lastChild.textContent.split(" · ")[0] + " at " + e.querySelector("bdi").textContent + " " + e.childNodes[3].textContent.match(/\w+/)[0]),
			});
		}
		document.body.style.display = "";
		return panels;
	})()`, most, button)
}

func shipped(t *testing.T, name, design string) *scenario.Scenario {
	t.Helper()
	sc, err := scenario.Load(filepath.Join("..", "..", "..", "scenarios", name+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	sc.Design = scenario.Choice{Name: design}
	return sc
}

// troubled has a little of everything: holds, retries, lost and repeated messages, and each kind of outage.
const troubled = `
	initial: 36
	replicas: [a, b, c]
	duration: 12s
	timeout: 1s
	network: {latency: 30ms, jitter: 20ms, loss: 5%, duplicate: 10%}
	clients: {retries: 2, failover: nearest}
	workload:
	  - {replicas: [a], rate: 1/s, spend: 1..9, hold: {lasts: 1s..3s, released: 70%}}
	  - {replicas: [b, c], rate: 0.5/s, spend: 1..6}
	script:
	  - {at: 1s, partition: [[a]]}
	  - {at: 1.5s, replica: a, spend: 20}
	  - {at: 4s, heal: true}
	  - {at: 5s, replica: b, deposit: 7}
	  - {at: 5s, crash: b, lasts: 1s}
	  - {at: 7s, pause: c}
	  - {at: 7.5s, resume: c}
	  - {at: 8s, corrupt: c}
	  - {at: 10s, lose: a}
	  - {at: 11s, replica: a, spend: 1}
	  - {at: 11s, replica: c, spend: 1}`

func TestEveryPanelAgreesWithTheTrace(t *testing.T) {
	t.Parallel()
	for _, design := range []string{"escrow", "escrowd", "raft", "lease", "leader-async", "reservation", "naive-lww"} {
		t.Run(design, func(t *testing.T) {
			timeline := timelineOfRun(t, simtest.Parse(t, troubled+"\n\tdesign: "+design), sim.Options{Seed: 1})
			o, p := oracleOf(t, timeline), open(t, timeline.html(t, pageCapacity))
			p.press("\u001b0")
			checkSummary(p, o)
			panels := p.panels("forward", 1<<20)
			checkStates(t, o, panels, timeline.heading().Names)
			checkCourses(t, o, panels)
			checkRefusals(t, o, o.refusals(), slices.DeleteFunc(panels, func(one panel) bool { return len(one.Places) == 0 }))
		})
	}
}

// A panel takes time for each moment before it, so each page is cut to a spell of one cause.
func TestRefusalsOfShippedScenariosAgreeWithTheTrace(t *testing.T) {
	t.Parallel()
	for name, spells := range map[string][]string{"flash-sale": {"partition", "late"}, "leader-lost": {"down"}} {
		timeline := timelineOfRun(t, shipped(t, name, "escrow"), sim.Options{Seed: 1})
		o := oracleOf(t, timeline)
		for _, cause := range spells {
			t.Run(name+"/"+cause, func(t *testing.T) {
				first := slices.IndexFunc(o, func(l traceLine) bool { return l.Cause == cause })
				from, to := o[o.requestOf(first)].Time-time.Second, o[first].Time+2*time.Second
				refusals := slices.DeleteFunc(o.refusals(), func(i int) bool { return o[i].Time < from || o[i].Time > to })
				p := open(t, timeline.within(t, fmt.Sprint(from, "..", to)).html(t, pageCapacity))
				checkSummary(p, o)
				panels := p.panels("next-refusal", len(refusals))
				checkStates(t, o, panels, timeline.heading().Names)
				checkRefusals(t, o, refusals, panels)
			})
		}
	}
}

func (o oracle) refusals() (lines []int) {
	for i := range o {
		if o[i].Cause != "" {
			lines = append(lines, i)
		}
	}
	return lines
}

// checkStates finds each panel's time, balances and value at some line of its step.
func checkStates(t *testing.T, o oracle, panels []panel, names []string) {
	t.Helper()
	for _, p := range panels {
		shown := slices.DeleteFunc(slices.Clone(p.Holdings), func(row string) bool {
			return strings.HasPrefix(row, "All balances") || strings.HasPrefix(row, "In no") || strings.HasPrefix(row, "Less")
		})
		i, _ := slices.BinarySearchFunc(o, p.Step, func(l traceLine, step int64) int { return int(l.Step - step) })
		if at, err := time.ParseDuration(p.Time); err != nil || (at-o[i].Time).Abs() > time.Microsecond {
			t.Fatalf("step %d is at %s on the page, and at %s in the trace", p.Step, p.Time, o[i].Time)
		}
		for ; !slices.Equal(o[i].holdings(names), shown); i++ {
			if i+1 == len(o) || o[i+1].Step != p.Step {
				t.Fatalf("%q at step %d shows %q; the trace has %q", p.Title, p.Step, shown, o[i].holdings(names))
			}
		}
	}
}

// checkCourses takes the panels of all events.
func checkCourses(t *testing.T, o oracle, panels []panel) {
	t.Helper()
	var want, got []string
	courses := o.courses()
	for _, l := range o {
		if course := courses[l.Op]; course != nil {
			want = append(want, fmt.Sprint("step ", l.Step, ": ", course))
		}
	}
	for _, p := range panels {
		if len(p.Path) > 0 {
			got = append(got, fmt.Sprint("step ", p.Step, ": ", p.Path))
		}
	}
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("the orders on the page are\n%s\nand in the trace\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// checkRefusals takes some lines of the trace, and the panel of each.
func checkRefusals(t *testing.T, o oracle, refusals []int, panels []panel) {
	t.Helper()
	if len(refusals) == 0 || len(panels) != len(refusals) {
		t.Fatalf("the page has %d refusals, and the trace %d", len(panels), len(refusals))
	}
	leads := map[string]string{"sold_out": "Sold out.", "down": "Down.", "partition": "Out of reach.", "late": "Late."}
	for n, i := range refusals {
		p, l := panels[n], &o[i]
		held := fmt.Sprintf("%s held %s when the spend of %s came", l.Replica, spelled(o[o.requestOf(i)].balances[l.Replica]), spelled(l.Amount))
		if p.Step != l.Step || !strings.HasPrefix(p.Lead, leads[l.Cause]) || !strings.Contains(p.Text, held) {
			t.Fatalf("step %d is %s, and %s; the page says:\n%s", l.Step, l.Cause, held, p.Text)
		}
		// A peer whose every message was lost on its way here is listed too.
		peers := slices.DeleteFunc(p.Peers, func(tally string) bool { return strings.HasSuffix(tally, "sent 0, heard nothing") })
		want := o.exchanges(i)
		saysNobody := strings.Contains(p.Text, "Nobody")
		if !slices.Equal(slices.Sorted(slices.Values(peers)), want) || saysNobody == slices.ContainsFunc(want, func(tally string) bool { return !strings.Contains(tally, "sent 0") }) {
			t.Fatalf("at step %d, the trace has %q, and the page:\n%s", l.Step, want, p.Text)
		}
		checkPlaces(t, l, p.Places)
	}
}

func checkPlaces(t *testing.T, l *traceLine, rows []string) {
	t.Helper()
	var sum, sign int64
	unlisted := 0
	for _, balance := range l.balances {
		unlisted += int(min(max(balance, 0), 1))
	}
	for _, row := range rows {
		class, rest, _ := strings.Cut(row, "|")
		label, figure, _ := strings.Cut(rest, " = ")
		name, note, _ := strings.Cut(label, " · ")
		units, err := strconv.ParseInt(strings.ReplaceAll(figure, ",", ""), 10, 64)
		balance, isReplica := l.balances[name]
		switch {
		case class == "total":
			if figure != spelled(l.value) || sum != l.value || unlisted > 0 {
				t.Fatalf("at step %d, the value is %d and the balances are %v, but the places are %q", l.Step, l.value, l.balances, rows)
			}
		case err != nil:
			t.Fatalf("at step %d, a place is negative: %q", l.Step, rows)
		case class == "" && strings.HasPrefix(label, "Less"):
			sign = -1
		case class == "":
			sign = 1
		default:
			sum += sign * units
			if isReplica && sign*units == balance && balance > 0 {
				unlisted--
			} else if isReplica && sign*units != balance && note != "lost for good" && note != "halted" {
				t.Fatalf("at step %d, %s holds %d, but the places are %q", l.Step, name, balance, rows)
			}
		}
	}
}

func checkSummary(p *tab, o oracle) {
	p.Helper()
	type tally struct{ orders, units, attempts int64 }
	tallies := map[string]*tally{}
	count := func(row string, l *traceLine, isOrder bool) {
		if tallies[row] == nil {
			tallies[row] = &tally{}
		}
		tallies[row].attempts++
		if isOrder {
			tallies[row].orders++
			tallies[row].units += l.Amount
		}
	}
	var released int64
	var leaders []string
	for i, l := range o {
		switch {
		case l.Kind == "lead" && (leaders == nil || leaders[len(leaders)-1] != l.Replica):
			leaders = append(leaders, l.Replica)
		case l.Hold > 0:
			released += l.value - o[i-1].value
		case l.Type != "spend" || strings.HasPrefix(l.Kind, "probe"):
		case l.asks():
			count("requested", &l, l.Kind == "request" && (l.Order == 0 || l.Order == l.Op))
		case l.Outcome == "served":
			count("served", &l, !l.Superseded)
		}
	}
	retried := tallies["requested"].attempts > tallies["requested"].orders
	for row, n := range tallies {
		want := fmt.Sprint(row, " ", spelled(n.orders), " ", spelled(n.units))
		if retried {
			want += " " + spelled(n.attempts)
			p.shows(".orders", "Spends orders units attempts")
		}
		p.shows(".orders", want)
	}
	p.shows(".value", "at the end "+spelled(o[len(o)-1].value))
	if released > 0 {
		p.shows(".value", "released from holds +"+spelled(released))
	}
	if got, want := p.text(".leaders bdi"), strings.Join(leaders[:min(len(leaders), maxLeaders)], " "); got != want {
		p.Errorf("the leaders are %q on the page, and %q in the trace", got, want)
	}
}
