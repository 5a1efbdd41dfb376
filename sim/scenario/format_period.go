package scenario

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/timestamp"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

var monthsSpelling = regexp.MustCompile(`(?i)^(\d+) ?(mo|months?)$`)

var periodForm = form[Scenario]{
	schema: spelled("1d", "1mo"),
	read: func(r *reader, n *node, s *Scenario) {
		match := monthsSpelling.FindStringSubmatch(strings.TrimSpace(n.Text))
		if match == nil {
			periodLengthForm.read(r, n, &s.Period)
			return
		}
		const mostMonths = int(maxTime / Month)
		months, _ := strconv.Atoi(match[1])
		if months < 1 || months > mostMonths {
			r.fail(n, "period is "+wording.Quote(n.Text), fmt.Sprintf("use 1mo to %dmo", mostMonths))
			return
		}
		s.Calendar.Months = months
		s.Period = time.Duration(months) * Month
	},
	write: func(_, s *Scenario) string { return s.SpellPeriod() },
}

var periodLengthForm = scalar(nil, "1d", func(text string) (time.Duration, error) {
	length, err := quantity.ParseDuration(text)
	if err != nil {
		err = wording.Wrong(input.From(err).Cause, "write it like 1m, 1h, 1d, 1w, or 1mo for a month")
	}
	return length, err
}, nil)

// periodStartForm reads a time in the run. A date waits for the zone of the orders.
var periodStartForm = form[Scenario]{
	schema: spelled("2024-03-01 15:43", "0s"),
	read: func(r *reader, n *node, s *Scenario) {
		if !r.try(n, func() { nodeForm.read(r, n, &r.periodStart) }) {
			return
		}
		start, err := quantity.ParseDuration(n.Text)
		switch {
		case s.Period == 0 && !r.failed[r.root.Get("period")]:
			r.fail(n, "period_start needs a period", "add one, such as period: 1d")
		case err == nil && s.Calendar.Months == 0:
			s.Calendar.Start = start
			r.ignoresDates = true
		}
	},
	write: func(_, s *Scenario) string {
		switch c := &s.Calendar; {
		case s.Period > 0 && c.Months > 0:
			return yamltree.Quote(c.Date.Format(time.RFC3339Nano))
		case s.Period > 0 && c.Start != 0:
			return quantity.FormatDuration(c.Start)
		}
		return ""
	},
}

// followsCalendar reports that the dates of orders, if they have any, decide their periods.
func (r *reader) followsCalendar() bool { return r.s.Period > 0 && !r.ignoresDates }

// settleCalendar places the periods, once the orders have given time 0 its date, if any.
func (r *reader) settleCalendar() {
	s, c := r.s, &r.s.Calendar
	switch {
	case !r.followsCalendar():
	case r.periodStart != nil:
		r.startPeriodsAt(r.periodStart)
	case !c.Date.IsZero():
		c.Start = usualStart(wallClock(c.Date), s.Period, c.Months).Sub(wallClock(c.Date))
	case c.Months > 0:
		c.Date = time.Date(2001, time.January, 1, 0, 0, 0, 0, time.UTC)
		r.note("no order has a date, so the months count from %s; period_start gives another", timestamp.Format(c.Date))
	}
	if c.Months > 0 && c.Date.IsZero() { // after a mistake in period_start
		s.Period = 0
	}
}

// usualStart returns the midnight from which periods count: that of the first order's day, of the
// Monday before it for weeks, and of the first of its month, quarter or other part of the year for months.
func usualStart(first time.Time, period time.Duration, months int) time.Time {
	const week = 7 * quantity.Day
	year, month, day := first.Date()
	switch {
	case months > 0 && 12%months == 0:
		month = time.January
		day = 1
	case months > 0:
		day = 1
	case period%week == 0:
		day -= int(first.Weekday()+7-time.Monday) % 7
	}
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// startPeriodsAt takes a date in the zone of the orders, unless it has an offset, which periods then keep.
// With no dated orders, it is the date of time 0.
func (r *reader) startPeriodsAt(n *node) {
	c := &r.s.Calendar
	times := timestamp.Column{Zone: c.Date.Location()}
	nanos, mistake := times.Read(n.Text)
	start, isDate := times.Date(nanos)
	if mistake != nil || times.InDoubt() || !isDate {
		r.fail(n, "period_start is "+wording.Quote(n.Text)+", which is no date, or may be several", "write it like 2024-03-01 15:43")
		return
	}
	if zone := times.Offset(); zone != nil {
		start = start.In(zone)
	}
	if c.Date.IsZero() {
		c.Date = start
	}
	c.Date = c.Date.In(start.Location())
	c.Start = start.Sub(c.Date)
	if r.s.followsClocks() {
		c.Start = wallClock(start).Sub(wallClock(c.Date))
	}
}

// periodStartHasOffset reports a period_start that is the same moment in any zone.
func (r *reader) periodStartHasOffset() bool {
	if r.periodStart == nil {
		return false
	}
	var times timestamp.Column
	_, mistake := times.Read(r.periodStart.Text)
	return mistake == nil && times.Offset() != nil
}

// withPlainPeriods returns a scenario with the same periods, in terms that need no dated orders, if there is one.
func (s *Scenario) withPlainPeriods() (_ *Scenario, ok bool) {
	plain := *s
	c := &s.Calendar
	switch {
	case s.Period == 0 || *c == Calendar{}:
		return s, true
	case s.Part.Period > 0:
		plain.Period = s.Expiry()
		plain.Calendar = Calendar{}
		return &plain, true
	case c.Months > 0:
		_, offset := c.Date.Zone()
		plain.Calendar = Calendar{Date: c.Date.In(time.FixedZone("", offset)), Months: c.Months}
	default:
		plain.Calendar = Calendar{Start: s.Expiry() - s.Period}
	}
	for number := range s.Periods() {
		_, end := s.PeriodSpan(number + 1)
		if _, plainEnd := plain.PeriodSpan(number + 1); plainEnd != end {
			return nil, false
		}
	}
	return &plain, true
}
