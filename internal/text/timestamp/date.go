package timestamp

import (
	"fmt"
	"regexp"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// parseISO is a fast path for the two spellings that large exports have.
func parseISO(text string) (time.Time, bool) {
	if len(text) < len(time.DateTime) || text[4] != '-' {
		return time.Time{}, false
	}
	layout := time.DateTime
	if text[len(time.DateOnly)] == 'T' {
		layout = time.RFC3339
	}
	t, err := time.ParseInLocation(layout, text, time.UTC)
	return t, err == nil && inRange(t)
}

// inRange keeps within the years whose nanoseconds an int64 holds.
func inRange(t time.Time) bool {
	year := t.Year()
	return 1700 <= year && year <= 2200
}

// isCompactDate reports a spelling such as 20111209, 201112090839 or 20111209083900.
func isCompactDate(text string) bool {
	return (len(text) == 8 || len(text) == 12 || len(text) == 14) && hasLongYear(text) && isDigits(text)
}

// hasLongYear reports digits that start with a year in which there were such files. 1903 is March 2019.
func hasLongYear(digits string) bool { return "1970" <= digits && digits < "21" }

func isDigits(text string) bool {
	_, rest := cutDigits(text)
	return rest == ""
}

var clockOnly = regexp.MustCompile(`^\d\d?:[\d:.,]+ ?(?i:[ap]m)?$`)

func (c *Column) date(text string) (nanos int64, kind string, mistake *wording.Mistake) {
	s, ok := splitSpelling(text)
	if !ok && clockOnly.MatchString(text) {
		return 0, "", wording.Wrong(wording.Quote(text)+" has no date", "name both columns, as in time: [Date, Time], or write an elapsed time like 1m5s")
	}
	if !ok {
		return 0, "", notATime(text)
	}
	year, month, day, mistake := c.order(text, &s)
	if mistake != nil {
		return 0, "", mistake
	}
	t, ok := s.on(fullYear(year), month, day)
	switch {
	case !ok || len(year) != 2 && len(year) != 4:
		return 0, "", notATime(text)
	case !inRange(t):
		return 0, "", wording.Wrong(wording.Quote(text)+" is not in the years 1700 to 2200", "write the year in full")
	case s.hasOffset || s.utc && s.zone == "":
		c.offsets.add(int(s.offset / time.Second))
	case s.zone == "":
		t = c.inZone(t)
	case c.Zone == nil: // it is read as UTC, which does no harm while all rows have it
		c.unknownZone = s.zone
		return t.UnixNano(), calendar + " in " + s.zone, nil
	default:
		t, mistake = c.inNamedZone(text, t, s.zone)
	}
	return t.UnixNano(), calendar, mistake
}

// order says which number of a date is which. For 03/04/2011, that is a matter for the whole column.
func (c *Column) order(text string, s *spelling) (year string, month, day int, mistake *wording.Mistake) {
	first := s.numbers[0]
	second := number(s.numbers[1])
	last := s.numbers[len(s.numbers)-1]
	yearFirst := len(first) == 4 || c.isYearFirst()
	switch {
	case s.month != 0 && yearFirst:
		return first, int(s.month), number(last), nil
	case s.month != 0:
		return last, int(s.month), number(first), nil
	case yearFirst:
		return first, second, number(last), nil
	case c.Style == Unknown && (len(last) == 1 || len(last) == 2 && s.separator != '/' && s.separator != '.'):
		return "", 0, 0, yearDoubt(text)
	}
	month = number(first)
	day = second
	c.learnOrder(month, day)
	if c.proved && len(last) == 2 {
		c.firsts.add(number(first))
		c.lasts.add(number(last))
	}
	if c.Style == DayFirst {
		month, day = day, month
	}
	if month > 12 && day <= 12 {
		mistake = wording.Wrong(fmt.Sprintf("%s is no date in a column that is %s", wording.Quote(text), StyleNames[c.Style]),
			"check times, and write all dates in one order")
	}
	return last, month, day, mistake
}

// fullYear follows POSIX, which starts two-digit years at 1969.
func fullYear(digits string) int {
	switch year := number(digits); {
	case len(digits) != 2:
		return year
	case year >= 69:
		return 1900 + year
	default:
		return 2000 + year
	}
}

func (c *Column) learnOrder(first, second int) {
	switch {
	case c.Style != Unknown || first == second:
	case first > 12:
		c.Style = DayFirst
		c.proved = true
	case second > 12:
		c.Style = MonthFirst
		c.proved = true
	default:
		c.guessed = true
	}
}

// twoDigits is a set of numbers below 100.
type twoDigits struct {
	has   [100]bool
	count int
}

func (t *twoDigits) add(n int) {
	if n < len(t.has) && !t.has[n] {
		t.has[n] = true
		t.count++
	}
}
