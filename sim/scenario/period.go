package scenario

import (
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
)

// Calendar says where periods begin. Under the zero Calendar they count from time 0.
type Calendar struct {
	// Date, if set, is that of time 0. Periods of over an hour then follow the clocks of
	// its zone, so that a day may have 23 or 25 hours.
	Date time.Time
	// Start is how long after time 0 some period begins, by those clocks. The others come before and after it.
	Start time.Duration
	// Months, if above zero, is how many a period lasts. It needs a Date, and a Period of that many times [Month].
	Months int
}

// Month is the mean length of one.
const Month = 2_629_746 * time.Second

// Periods returns how many periods a run has, or 0 if the counter never starts again.
// A period that would begin as the run ends counts only if an order or a step is in it.
func (s *Scenario) Periods() int64 {
	if s.Period <= 0 || s.Part.Period > 0 {
		return 0
	}
	last := max(s.Duration-1, 0)
	if len(s.Orders) > 0 {
		last = max(last, s.Orders[len(s.Orders)-1].At)
	}
	if len(s.Script) > 0 {
		last = max(last, s.Script[len(s.Script)-1].At)
	}
	return s.PeriodAt(last)
}

// PeriodAt returns the number, from 1, of the period in which a time of the whole run lies. It needs a Period.
func (s *Scenario) PeriodAt(at time.Duration) int64 { return s.indexAt(at) - s.indexAt(0) + 1 }

// PeriodSpan returns when a period begins in the whole run, and when the next does. The first begins
// at time 0, and so may be cut short. It needs a Period.
func (s *Scenario) PeriodSpan(number int64) (start, end time.Duration) {
	index := s.indexAt(0) + number - 1
	return max(s.boundary(index), 0), s.boundary(index + 1)
}

// Expiry returns how long after its own time 0 the counter of a part, or of the first period, ends. It is 0 for never.
func (s *Scenario) Expiry() time.Duration {
	if s.Period <= 0 {
		return 0
	}
	start, end := s.PeriodSpan(max(s.Part.Period, 1))
	return end - start
}

// DateAt returns the date of a time of the whole run, if its periods follow the calendar.
func (s *Scenario) DateAt(at time.Duration) (date time.Time, ok bool) {
	if s.Period <= 0 || s.Calendar.Date.IsZero() {
		return time.Time{}, false
	}
	return s.Calendar.Date.Add(at), true
}

// SpellPeriod returns the period as a file gives it, such as 10m or 1mo.
func (s *Scenario) SpellPeriod() string {
	if s.Period > 0 && s.Calendar.Months > 0 {
		return fmt.Sprint(s.Calendar.Months, "mo")
	}
	return quantity.FormatDuration(s.Period)
}

// followsClocks leaves out periods so short that a change to summer time would swallow them.
func (s *Scenario) followsClocks() bool { return !s.Calendar.Date.IsZero() && s.Period > time.Hour }

// boundary returns when a period begins. Index 0 is the one at Calendar.Start.
func (s *Scenario) boundary(index int64) time.Duration {
	c := &s.Calendar
	switch {
	case c.Months > 0:
		return c.timeOf(addMonths(wallClock(c.Date).Add(c.Start), int(index)*c.Months))
	case s.followsClocks():
		return c.timeOf(wallClock(c.Date).Add(c.Start + time.Duration(index)*s.Period))
	}
	return c.Start + time.Duration(index)*s.Period
}

// indexAt returns that of the last boundary up to a time.
func (s *Scenario) indexAt(at time.Duration) int64 {
	index := int64((at - s.Calendar.Start) / s.Period)
	for s.boundary(index) > at {
		index--
	}
	for s.boundary(index+1) <= at {
		index++
	}
	return index
}

// wallClock returns what the clocks of its zone show at a date, as if that were UTC.
func wallClock(date time.Time) time.Time {
	_, offset := date.Zone()
	return date.UTC().Add(time.Duration(offset) * time.Second)
}

// timeOf returns when in the run the clocks first reach a time. One that they skip is reached as they do.
func (c *Calendar) timeOf(wall time.Time) time.Duration {
	const beyondAnyOffset = quantity.Day
	date := wall.Add(-beyondAnyOffset).In(c.Date.Location())
	for wallClock(date).Before(wall) {
		_, change := date.ZoneBounds()
		next := date.Add(wall.Sub(wallClock(date)))
		if change.After(date) && change.Before(next) {
			next = change
		}
		date = next
	}
	return date.Sub(c.Date)
}

// addMonths keeps the day of the month, or takes the last of a month that lacks it.
func addMonths(wall time.Time, months int) time.Time {
	later := wall.AddDate(0, months, 0)
	if later.Day() != wall.Day() {
		later = later.AddDate(0, 0, -later.Day())
	}
	return later
}

func (v *validator) checkPeriod() {
	c := &v.Calendar
	at := root("period")
	switch {
	case !v.duration(at, v.Period, 0, maxTime) || v.Period == 0:
	case c.Start < -maxPeriodStart || c.Start > maxPeriodStart:
		v.fail(root("period_start"), "period_start is more than the limit of "+quantity.FormatDuration(maxPeriodStart)+" from time 0", "give one near the first order")
	case c.Months != 0 && (c.Date.IsZero() || v.Period%Month != 0 || int64(v.Period/Month) != int64(c.Months)):
		v.fail(at, fmt.Sprintf("Calendar.Months is %d", c.Months), "set Calendar.Date, and Period to that many times Month")
	case max(v.Duration, lastTime(v.Scenario)) > maxTime: // which is reported where it stands
	case v.Periods() > maxPeriods:
		v.fail(at, fmt.Sprintf("there are %d periods, and the limit is %d", v.Periods(), maxPeriods), "lengthen the period, or shorten the duration")
	}
}
