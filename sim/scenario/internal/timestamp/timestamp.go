// Package timestamp reads a column of times, and refuses those that it could misread.
package timestamp

import (
	"fmt"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/input"
)

// Style settles what a column's cells leave open.
type Style uint8

// The styles: three orders of a date such as 03/04/11, and the units of a number.
const (
	Unknown Style = iota
	DayFirst
	MonthFirst
	YearFirst
	Days
	Seconds
	Milliseconds
	Microseconds
	Nanoseconds
)

// StyleNames spells each Style.
var StyleNames = []string{"", "day-first", "month-first", "year-first", "days", "seconds", "milliseconds", "microseconds", "nanoseconds"}

const maxBytes = 100

// Column reads the cells of one column in turn.
type Column struct {
	// Style is as given, or the order of day and month that a cell has proved.
	Style Style
	Mark  quantity.Mark

	// guessed says that a cell was read as month-first with nothing to go by.
	guessed bool
	// proved says that Style was not given. Then firsts and lasts hold the outer
	// numbers of dates such as 24/03/01, since days vary more than years.
	proved        bool
	firsts, lasts twoDigits
	// kind is what the first cell was, which all must be.
	kind     string
	lastText string
	last     int64
}

// InDoubt reports that the dates so far may be in another order than they were read in.
func (c *Column) InDoubt() bool {
	return c.guessed && c.Style == Unknown || c.Style == DayFirst && c.lasts.count > c.firsts.count
}

// Misread reports that a guess has proved wrong: read the column again, with its Style.
func (c *Column) Misread() bool { return c.guessed && c.Style == DayFirst }

// Doubt is the mistake of the cell that left a column in doubt.
func (c *Column) Doubt(text string) *input.Mistake {
	if c.proved {
		return yearDoubt(text)
	}
	return input.Wrong(wording.Quote(text)+" may have the day or the month first, and no other row tells", "add times: day-first or times: month-first")
}

func yearDoubt(text string) *input.Mistake {
	return input.Wrong(wording.Quote(text)+" may have the year first or last", "add times: year-first, day-first or month-first")
}

// Read returns nanoseconds from an origin that the column's cells share.
func (c *Column) Read(text string) (int64, *input.Mistake) {
	if text == c.lastText && text != "" {
		return c.last, nil
	}
	nanos, kind, mistake := c.parse(text)
	if mistake != nil {
		return 0, mistake
	}
	if c.kind != "" && kind != c.kind {
		return 0, input.Wrong(fmt.Sprintf("%s is %s, and the rows above hold %s", wording.Quote(text), kind, c.kind),
			"write all times one way, with zones as offsets such as -05:00")
	}
	c.kind, c.lastText, c.last = kind, text, nanos
	return nanos, nil
}

// The kinds of cell. Unix times and dates share an origin.
const (
	calendar = "a date"
	elapsed  = "an elapsed time"
)

func notATime(text string) *input.Mistake {
	return input.Wrong(wording.Quote(text)+" is not a time", "write it like 2011-12-09 08:39:00, or as a Unix time")
}

func (c *Column) parse(text string) (nanos int64, kind string, mistake *input.Mistake) {
	if text == "" || len(text) > maxBytes {
		return 0, "", notATime(text)
	}
	if c.Style >= Days {
		nanos, mistake = c.count(text, quantity.Unit(StyleNames[c.Style]))
		return nanos, elapsed, mistake
	}
	if t, ok := parseISO(text); ok {
		return t.UnixNano(), calendar, nil
	}
	if !strings.ContainsAny(text, ":/") {
		if _, isNumber := quantity.ParseDecimal(strings.Replace(text, ",", ".", 1)); isNumber && !isCompactDate(text) {
			nanos, mistake = c.unixTime(text)
			return nanos, calendar, mistake
		}
		if d, err := quantity.ParseDuration(text); err == nil {
			return int64(d), elapsed, nil
		}
	}
	return c.date(text)
}

func (c *Column) count(text string, unit time.Duration) (int64, *input.Mistake) {
	number, err := quantity.ParseCell(text, c.Mark)
	if err != nil {
		return 0, input.From(err)
	}
	nanos, fit := number.Times(int64(unit))
	if fit == quantity.Overflow {
		return 0, input.Wrong(wording.Quote(text)+" is more than 292 years", "check the unit that times gives")
	}
	return nanos, nil
}

// unixTime tells the unit by the digits, which are the same from 2001 to 2286.
func (c *Column) unixTime(text string) (int64, *input.Mistake) {
	switch len(text) - len(strings.TrimLeft(text, "0123456789")) {
	case 9, 10:
		return c.count(text, time.Second)
	case 13:
		return c.count(text, time.Millisecond)
	case 16:
		return c.count(text, time.Microsecond)
	case 19:
		return c.count(text, time.Nanosecond)
	}
	return 0, input.Wrong(wording.Quote(text)+" is a number with no unit",
		"add times: seconds, milliseconds, microseconds or nanoseconds, or times: days for a spreadsheet's dates")
}
