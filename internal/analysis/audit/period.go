package audit

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Period is how often a counter begins anew: a length, or calendar months. The zero value is never.
type Period struct {
	Length time.Duration
	Months int
}

// MaxLength bounds a period, a hold and the skew.
const MaxLength = 366 * quantity.Day

const mostMonths = 12

// ParsePeriod reads spellings such as 1m, 1d and 1mo.
func ParsePeriod(text string) (Period, error) {
	if number, isMonths := strings.CutSuffix(strings.ToLower(text), "mo"); isMonths {
		if months, err := strconv.Atoi(strings.TrimSpace(number)); err == nil && months > 0 && months <= mostMonths {
			return Period{Months: months}, nil
		}
	} else if length, err := quantity.ParseDuration(text); err == nil && length > 0 && length <= MaxLength {
		return Period{Length: length}, nil
	}
	return Period{}, wording.Wrong(wording.Quote(text)+" is no period", "write it like 1m, 1d or 1mo, and up to a year")
}

// String spells it as [ParsePeriod] reads it, or is empty.
func (p Period) String() string {
	switch {
	case p.Months > 0:
		return strconv.Itoa(p.Months) + "mo"
	case p.Length > 0:
		return quantity.FormatDuration(p.Length)
	}
	return ""
}

// span is one period, from its start until before its end.
type span struct{ start, end time.Duration }

func (s span) has(t time.Duration) bool { return s.start <= t && (t < s.end || s.end == math.MaxInt64) }

// calendar cuts time into periods, as a scenario does whose time 0 is origin. Without a period, all time is one.
type calendar struct {
	Period
	periods scenario.Scenario
	origin  time.Duration
	last    span
}

// calendarOf returns one that reaches back over the whole of the first period that any clock may have been in.
func (a *auditor) calendarOf(c *account) *calendar {
	period := a.counters[c.counter].period
	if a.calendars[period] == nil {
		a.calendars[period] = a.calendarFrom(a.whole.start-a.Skew-2*MaxLength, period)
	}
	return a.calendars[period]
}

// calendarFrom takes the period of a quota, or none for that of the rules.
func (a *auditor) calendarFrom(origin time.Duration, quota Period) *calendar {
	c := &calendar{Period: quota, origin: origin}
	zone, start := time.UTC, (*time.Duration)(nil)
	if quota == (Period{}) {
		c.Period = a.Period
		zone, start = cmp.Or(a.Zone, time.UTC), a.PeriodStart
	}
	if c.Period == (Period{}) {
		return c
	}
	c.periods.Period = cmp.Or(c.Length, time.Duration(c.Months)*scenario.Month)
	dates := &c.periods.Calendar
	dates.Months = c.Months
	wall := func(t time.Duration) time.Duration { return t }
	if a.Dated {
		dates.Date = time.Unix(0, int64(origin)).In(zone)
		wall = func(t time.Duration) time.Duration {
			_, offset := time.Unix(0, int64(t)).In(zone).Zone()
			return t + time.Duration(offset)*time.Second
		}
	}
	switch {
	case start != nil:
		dates.Start = wall(*start) - wall(origin)
	case a.Dated:
		dates.Start = c.usualStart(dates.Date) - wall(origin)
	default:
		dates.Start = -origin
	}
	if c.Months == 0 {
		dates.Start %= c.Length
	}
	return c
}

// usualStart returns what clocks show as some period begins. They count from the epoch, as the server's do, and weeks from a Monday.
func (p Period) usualStart(near time.Time) time.Duration {
	const week, firstMonday = 7 * quantity.Day, 4 * quantity.Day
	switch {
	case p.Months > 0:
		sinceYear0 := (near.Year()*12 + int(near.Month()) - 1) / p.Months * p.Months
		return time.Duration(time.Date(0, time.Month(sinceYear0+1), 1, 0, 0, 0, 0, time.UTC).UnixNano())
	case p.Length%week == 0:
		return firstMonday
	}
	return 0
}

// around returns the period in which a time lies.
func (c *calendar) around(t time.Duration) span {
	switch {
	case c.last.has(t):
	case c.Period == Period{}:
		c.last = span{math.MinInt64, math.MaxInt64}
	default:
		start, end := c.periods.PeriodSpan(c.periods.PeriodAt(t - c.origin))
		c.last = span{c.origin + start, plus(c.origin, end)}
	}
	return c.last
}

// mostPeriods is how many periods one operation is followed through. Of more, it gets the benefit of the doubt.
const mostPeriods = 100

// touched appends the periods from one time to another, and reports false if there are too many.
func (c *calendar) touched(periods []span, from, to time.Duration) (_ []span, isWhole bool) {
	p := c.around(from)
	for range mostPeriods {
		periods = append(periods, p)
		if p.has(to) {
			return periods, true
		}
		p = c.around(p.end)
	}
	return periods, false
}
