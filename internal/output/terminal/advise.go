package terminal

import (
	"fmt"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/advise"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
)

func (t *Text) moment(h advise.Header, finding string) {
	when := "at the start"
	if h.At > 0 {
		when = fmt.Sprintf("at %s of seed %d", quantity.FormatDuration(h.At), h.Seed)
	}
	if part := h.Part.String(); part != "" {
		when += ", in " + part
	}
	t.Linef("%s (%s, %s) %s: %s\n", h.Scenario, h.Design, h.Policy, when, finding)
}

// Advice adds what a partition leaves to spend.
func (t *Text) Advice(a *advise.Advice) {
	if len(a.Groups) == 1 {
		t.moment(a.Header, "no replica is cut off; name some with --isolate")
	} else {
		t.moment(a.Header, "split into "+figures.Count(int64(len(a.Groups)), "group"))
	}
	members := make([][][]string, len(a.Groups))
	for _, r := range a.Replicas {
		name := r.Name
		if r.Down {
			name += " (down)"
		}
		members[r.Group] = append(members[r.Group], []string{
			name, fmt.Sprint(r.Group + 1), figures.Grouped.Sprint(r.Guaranteed), lifetime(r.GuaranteedLasts), figures.Grouped.Sprint(r.Ceiling), lifetime(r.CeilingLasts),
		})
	}
	rows := [][]string{{"", "group", "guaranteed", "lasts", "ceiling", "lasts"}}
	for _, group := range members {
		rows = append(rows, group...)
	}
	t.table(rows)
	t.Linef("")
	for i, group := range a.Groups {
		if group.Hearsay > 0 {
			t.Linef("in flight   %d of the ceiling of group %d; %d of that is hearsay, which may never reach its receiver", group.InFlight, i+1, group.Hearsay)
		} else if group.InFlight > 0 {
			t.Linef("in flight   %d of the ceiling of group %d", group.InFlight, i+1)
		}
	}
	t.Linef("guaranteed  the replica's own balance; it lasts until its own demand exceeds that")
	t.Linef("ceiling     the most that its whole group can spend, without deposits; it lasts at the group's demand")
	if a.Part.Period > 0 {
		t.Linef("always      until this period ends")
	}
}

// lifetime keeps two units of a time.
func lifetime(d *time.Duration) string {
	if d == nil {
		return "always"
	}
	for _, size := range [...]struct{ from, precision time.Duration }{
		{quantity.Day, time.Hour}, {time.Hour, time.Minute}, {time.Minute, time.Second}, {time.Second, 100 * time.Millisecond},
	} {
		if *d >= size.from {
			return quantity.FormatDuration(d.Round(size.precision))
		}
	}
	return quantity.FormatDuration(d.Round(time.Millisecond))
}

// maxCutRows keeps the cuts on one screen.
const maxCutRows = 15

// Cuts adds the sets of links that matter most.
func (t *Text) Cuts(c *advise.Cuts) {
	t.moment(c.Header, figures.Grouped.Sprintf("%d of %s of %s would disconnect the network",
		c.Disconnecting, figures.Count(c.Examined, "set"), figures.Count(int64(c.Links), "link")))
	if c.Disconnecting == 0 {
		return
	}
	rows := [][]string{{"links", "cut off", "demand", "budget", "short"}}
	for _, cut := range c.Cuts[:min(len(c.Cuts), maxCutRows)] {
		var links []string
		for _, link := range cut.Links {
			links = append(links, link[0]+" – "+link[1])
		}
		cutOff := strings.Join(cut.CutOff, ", ")
		if len(cut.CutOff) > 2 {
			cutOff = figures.Grouped.Sprintf("%s and %d more", cut.CutOff[0], len(cut.CutOff)-1)
		}
		rows = append(rows, []string{strings.Join(links, ", "), cutOff, figures.Grouped.Sprint(cut.Demand), figures.Grouped.Sprint(cut.Budget), figures.Grouped.Sprint(cut.Short)})
	}
	t.table(rows)
	t.Linef("")
	if len(c.Cuts) > maxCutRows {
		t.Linef("These %d strand the most demand; --json lists %d.", maxCutRows, len(c.Cuts))
	}
	t.Linef("demand  the units asked of the replicas that are cut off, in the rest of the run")
	t.Linef("short   how much of that their own budget cannot cover")
}
