package timestamp

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // for a machine that has no rules of its own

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
	year, month, day := wall.Date()
	hour, minute, second := wall.Clock()
	return time.Date(year, month, day, hour, minute, second, wall.Nanosecond(), c.Zone)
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
