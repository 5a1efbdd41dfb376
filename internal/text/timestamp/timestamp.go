// Package timestamp reads a column of times, and refuses those that it could misread.
package timestamp

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// Style settles what a column's cells leave open.
type Style uint8

// The styles: the orders of a date such as 03/04/11, and the units of a number.
// ShortYearFirst is YearFirst where a date that is all digits has only two for its year.
const (
	Unknown Style = iota
	DayFirst
	MonthFirst
	YearFirst
	ShortYearFirst
	Days
	Seconds
	Milliseconds
	Microseconds
	Nanoseconds
)

// StyleNames spells each Style.
var StyleNames = []string{"", "day-first", "month-first", "year-first", "yymmdd", "days", "seconds", "milliseconds", "microseconds", "nanoseconds"}

const maxBytes = 100

// Column reads the cells of one column in turn.
type Column struct {
	// Style is as given, or the order of day and month that a cell has proved.
	Style Style
	Mark  quantity.Mark
	// Zone, if set, is that of the times that have no offset.
	Zone *time.Location

	// guessed says that a cell was read as month-first with nothing to go by.
	guessed bool
	// proved says that Style was not given. Then firsts and lasts hold the outer
	// numbers of dates such as 24/03/01, since days vary more than years.
	proved        bool
	firsts, lasts twoDigits
	// dateLike is by how many the numbers that may be dates outnumber those that may not.
	dateLike int
	// runTogether says what the numbers so far could be instead of Unix times.
	runTogether runTogether
	// longYear says what the dates that are all digits have shown of their years.
	longYear evidence
	// offsets are those that cells have had.
	offsets offsets
	// unknownZone is a name such as PST that the cells have, with no Zone to say what it means.
	unknownZone string
	// kind is what the first cell was, which all must be.
	kind     string
	lastText string
	last     int64
	// isLastLocal says that the last cell had no offset, and was read in Zone.
	isLastLocal bool
}

// InDoubt reports that the times so far may mean something else than they were read as.
func (c *Column) InDoubt() bool {
	return c.mayBeDates() || c.guessed && c.Style == Unknown || c.Style == DayFirst && c.lasts.count > c.firsts.count
}

// Misread reports that a guess has proved wrong: read the column again, with its Style.
func (c *Column) Misread() bool {
	return c.guessed && c.Style == DayFirst || c.longYear != unseen && c.Style == ShortYearFirst
}

// Doubt is the mistake of the cell that left a column in doubt.
func (c *Column) Doubt(text string) *wording.Mistake {
	if c.mayBeDates() {
		return numberDoubt(text)
	}
	if c.proved {
		return yearDoubt(text)
	}
	return wording.Wrong(wording.Quote(text)+" may have the day or the month first, and no other row tells", "add times: day-first or times: month-first")
}

func yearDoubt(text string) *wording.Mistake {
	return wording.Wrong(wording.Quote(text)+" may have the year first or last", "add times: year-first, day-first or month-first")
}

// Notes tells of another way in which the times so far could be read.
func (c *Column) Notes() []string {
	if c.longYear != possible {
		return nil
	}
	return []string{"times such as " + c.lastText + " are read with a year of four digits; if it has two, add times: yymmdd"}
}

// noTimes starts what programs write for a time that is not set.
var noTimes = []string{"0000-00-00", "0001-01-01", "9999-12-31"}

// IsNone reports a cell that says that there is no time, as of an order that is not paid.
func IsNone(cell string) bool {
	if len(cell) >= len(time.DateOnly) {
		return slices.Contains(noTimes, cell[:len(time.DateOnly)])
	}
	return quantity.IsGap(cell) || strings.EqualFold(cell, "NaT") || strings.EqualFold(cell, "None")
}

// Read returns nanoseconds from an origin that the column's cells share.
func (c *Column) Read(text string) (int64, *wording.Mistake) {
	if text == c.lastText && text != "" {
		return c.last, nil
	}
	c.isLastLocal = false
	nanos, kind, mistake := c.parse(text)
	if mistake != nil {
		return 0, mistake
	}
	if c.kind != "" && kind != c.kind {
		return 0, wording.Wrong(fmt.Sprintf("%s is %s, and the rows above hold %s", wording.Quote(text), kind, c.kind),
			"write all times one way; for summer and winter time add their zone, as in zone: America/Los_Angeles, and write other zones as offsets")
	}
	c.kind = kind
	c.lastText = text
	c.last = nanos
	return nanos, nil
}

// The kinds of cell. Unix times and dates share an origin.
const (
	calendar = "a date"
	elapsed  = "an elapsed time"
)

func notATime(text string) *wording.Mistake {
	return wording.Wrong(wording.Quote(text)+" is not a time", "write it like 2011-12-09 08:39:00, or as a Unix time")
}

func (c *Column) parse(text string) (nanos int64, kind string, mistake *wording.Mistake) {
	if text == "" || len(text) > maxBytes {
		return 0, "", notATime(text)
	}
	if c.Style >= Days {
		nanos, mistake = c.count(text, quantity.Unit(StyleNames[c.Style]))
		return nanos, elapsed, mistake
	}
	if t, ok := parseISO(text); ok {
		if text[len(time.DateOnly)] != 'T' { // the other spelling has an offset
			t = c.inZone(t)
		} else {
			_, offset := t.Zone()
			c.offsets.add(offset)
		}
		return t.UnixNano(), calendar, nil
	}
	if t, kind, ok := c.yearFirstDigits(text); ok {
		return c.inZone(t).UnixNano(), kind, nil
	}
	if !strings.ContainsAny(text, ":/") {
		if _, isNumber := quantity.ParseDecimal(strings.Replace(text, ",", ".", 1)); isNumber && !isCompactDate(text) {
			return c.number(text)
		}
		if d, err := quantity.ParseDuration(text); err == nil {
			return int64(d), elapsed, nil
		}
	}
	return c.date(text)
}
