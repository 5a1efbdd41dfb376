package netfile

import (
	"regexp"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

const (
	measure = `(?i:latency|latencies|rtts?|round.?trips?|pings?|delays?|times?)`
	// unitName minds case, since US is a country.
	unitName = `(m?s|msec|secs?|[uµμ]s|ns|(?i:(?:milli|micro|nano)?seconds))`
)

var (
	// cornerUnit finds the unit of "RTT(s)", "rtt_us" or "Region (s)", but not of "Region(s)".
	cornerUnit = regexp.MustCompile(`(?:(?:^|\s|` + measure + `)[(\[]|_|\bin )` + unitName + `[)\]]?$`)
	// titleUnit finds that of "Latency in µs, by region". A title may speak of other times too.
	titleUnit = regexp.MustCompile(measure + `[^\n.;]*?(?:\s[(\[]|\bin )` + unitName + `\b[)\]]?`)
	trip      = regexp.MustCompile(`(?i)(\bone.?way)|round.?trip|\brtt`)
)

// readCaptions learns what the cells measure from the corner, or else from the title.
func (m *matrix) readCaptions(title string) {
	says := func(place, text string) string { return ", as the " + place + " says " + wording.Quote(text) }
	unit := cornerUnit.FindStringSubmatch(m.corner)
	source := says("corner", m.corner)
	if unit == nil {
		unit = titleUnit.FindStringSubmatch(title)
		if unit != nil {
			source = says("title", unit[0])
		}
	}
	if unit != nil {
		if named := quantity.Unit(unit[1]); named != m.unit {
			m.unit = named
			m.Notes = append(m.Notes, "cells are in "+unit[1]+source)
		}
	}
	if first := trip.FindStringSubmatch(m.corner + "\n" + title); first != nil && first[1] != "" {
		m.Notes = append(m.Notes, "cells are not halved"+says("table", first[1]))
		m.ways = 1
	}
}
