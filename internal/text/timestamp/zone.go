package timestamp

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // for a machine that has no rules of its own

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// ParseZone returns the zone with a name such as Europe/Paris.
func ParseZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(strings.ReplaceAll(name, " ", "_"))
	if err != nil || name == "" || name == "Local" {
		return nil, wording.Wrong("unknown zone "+wording.Quote(name), "name it by a city, such as America/Los_Angeles or Europe/Paris")
	}
	return zone, nil
}

// inZone returns the moment at which the zone's clocks showed a time, which is given as UTC.
func (c *Column) inZone(wall time.Time) time.Time {
	if c.Zone == nil {
		return wall
	}
	c.isLastLocal = true
	year, month, day := wall.Date()
	hour, minute, second := wall.Clock()
	return time.Date(year, month, day, hour, minute, second, wall.Nanosecond(), c.Zone)
}

// Leeway returns how much earlier or later the last cell may be meant, if it is in the hour that repeats in autumn.
func (c *Column) Leeway() (earlier, later time.Duration) {
	if !c.isLastLocal {
		return 0, 0
	}
	date, _ := c.Date(c.last)
	offsetAt := func(shift time.Duration) time.Duration {
		_, seconds := date.Add(shift).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offsetAt(-quantity.Day), offsetAt(quantity.Day)
	switch repeated := before - after; {
	case repeated <= 0:
	case offsetAt(0) == after && offsetAt(-repeated) == before:
		earlier = repeated
	case offsetAt(0) == before && offsetAt(repeated) == after:
		later = repeated
	}
	return earlier, later
}

// inNamedZone is like inZone for a cell that names its zone, which tells apart the hour that repeats in autumn.
func (c *Column) inNamedZone(text string, wall time.Time, name string) (time.Time, *wording.Mistake) {
	const layout = "2006-01-02 15:04:05.999999999 "
	abbreviation := name
	anySeason := len(name) == 2
	if anySeason { // PT
		abbreviation = name[:1] + "ST"
	}
	t, err := time.ParseInLocation(layout+"MST", wall.Format(layout)+abbreviation, c.Zone)
	switch known := err == nil && t.Location() == c.Zone; {
	case known && anySeason, name == c.Zone.String():
		return c.inZone(wall), nil
	case known:
		return t, nil
	}
	return t, wording.Wrong(fmt.Sprintf("%s is in %s, which is no time of the zone %s", wording.Quote(text), name, c.Zone),
		"correct zone, or write times of several zones with offsets such as -05:00")
}

// offsets sums up those from UTC that cells have, in seconds.
type offsets struct {
	first        int
	seen, differ bool
}

func (o *offsets) add(offset int) {
	if !o.seen {
		o.first = offset
		o.seen = true
	}
	o.differ = o.differ || offset != o.first
}

// LacksZone reports that the cells have several offsets, and no Zone says whose calendar counts.
func (c *Column) LacksZone() bool { return c.Zone == nil && c.offsets.differ }

// Offset returns the one that the cells have, or nil if they have none or several.
func (c *Column) Offset() *time.Location {
	switch o := c.offsets; {
	case !o.seen || o.differ:
		return nil
	case o.first == 0:
		return time.UTC
	default:
		return time.FixedZone("", o.first)
	}
}

// Date returns the moment that a result of Read stands for, unless the column holds elapsed times.
// It is in the column's Zone, or else at the offset that its cells share, or else in UTC, under the name that they give it.
func (c *Column) Date(nanos int64) (date time.Time, ok bool) {
	// Smaller numbers count from the start of a trace. These are March 1973 and June 1968.
	const leastUnix, leastDays = int64(1e8 * time.Second), int64(25_000 * quantity.Day)
	switch {
	case c.Style == Days:
		date = spreadsheetEpoch.Add(time.Duration(nanos))
		ok = nanos >= leastDays
	case c.Style > Days:
		date = time.Unix(0, nanos)
		ok = nanos >= leastUnix
	default:
		date = time.Unix(0, nanos)
		ok = c.kind != elapsed
	}
	if !ok {
		return time.Time{}, false
	}
	if c.unknownZone != "" {
		return date.In(time.FixedZone(c.unknownZone, 0)), true
	}
	return date.In(cmp.Or(c.Zone, c.Offset(), time.UTC)), true
}

// Format writes a date for people, with its zone.
func Format(date time.Time) string {
	if date.Second() == 0 {
		return date.Format("2006-01-02 15:04 MST")
	}
	return date.Format("2006-01-02 15:04:05 MST")
}
