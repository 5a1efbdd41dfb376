package timestamp

import (
	"slices"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// The layouts of ten digits, which is also the length of a Unix time.
const (
	dateAndHour   = "2006010215"
	dateAndMinute = "0601021504"
)

// evidence is what the cells so far say for one reading.
type evidence uint8

const (
	unseen evidence = iota
	possible
	certain
)

func (c *Column) isYearFirst() bool { return c.Style == YearFirst || c.Style == ShortYearFirst }

// yearFirstDigits reads a date that is all digits, in a column that has the year first. A year
// has four digits until a cell shows that it has two.
func (c *Column) yearFirstDigits(text string) (t time.Time, kind string, ok bool) {
	const longLayout, shortLayout = "20060102150405", "060102150405"
	if !c.isYearFirst() || len(text) < len("060102") || len(text) > len(shortLayout) || len(text)%2 != 0 || !isDigits(text) {
		return t, "", false
	}
	kind = calendar
	if len(text) == len(dateAndHour) {
		kind = "a date in ten digits"
	}
	short, isShort := dateIn(shortLayout[:len(text)], text)
	long, isLong := dateIn(longLayout[:len(text)], text)
	isLong = isLong && len(text) >= len("20060102") && hasLongYear(text)
	switch {
	case c.Style == YearFirst && isLong && isShort:
		c.longYear = max(c.longYear, possible)
		return long, kind, true
	case c.Style == YearFirst && isLong:
		c.longYear = certain
		return long, kind, true
	case isShort && c.longYear != certain:
		c.Style = ShortYearFirst
		return short, kind, true
	}
	return t, "", false
}

// runTogether watches for a column of which every number is also a date and a minute, such
// as 1803091030. One Unix time in 200 is, but hardly ever all that a file has.
type runTogether struct {
	seen bool
	// ruledOut is by the layouts of minuteLayouts.
	ruledOut [len(minuteLayouts)]bool
}

var minuteLayouts = [...]string{dateAndMinute, "0102061504", "0201061504"}

func (r *runTogether) add(text string, style Style) {
	if len(text) == len(dateAndMinute)-1 { // a spreadsheet drops the first zero
		text = "0" + text
	}
	r.seen = true
	for i, layout := range minuteLayouts {
		// Day first would also take round Unix times, such as 1710000000.
		if r.ruledOut[i] || len(text) != len(layout) || strings.HasPrefix(layout, "02") && style != DayFirst {
			r.ruledOut[i] = true
			continue
		}
		_, fits := dateIn(layout, text)
		r.ruledOut[i] = !fits
	}
}

// mayBeDates reports that the numbers that were read as Unix times are likely none.
func (c *Column) mayBeDates() bool {
	return c.dateLike > 0 || c.runTogether.seen && slices.Contains(c.runTogether.ruledOut[:], false)
}

// mayBeDate reports digits that start like 2024030910 or 2403091015, and would be a Unix time
// after March 2030, or that are like 1303202410, as few Unix times are.
func mayBeDate(digits string) bool {
	fits := func(layout string) bool {
		_, ok := dateIn(layout, digits)
		return ok
	}
	if digits >= "19" && (fits(dateAndHour) || fits(dateAndMinute)) {
		return true
	}
	if len(digits) == len(dateAndHour)-1 { // a spreadsheet drops the first zero
		digits = "0" + digits
	}
	return len(digits) == len(dateAndHour) && digits[4:6] == "20" && (fits("0201200615") || fits("0102200615"))
}

// dateIn reads the start of digits. The hour 24 is the end of its day.
func dateIn(layout, digits string) (time.Time, bool) {
	if len(digits) < len(layout) {
		return time.Time{}, false
	}
	digits = digits[:len(layout)]
	late := time.Duration(0)
	if hour := strings.Index(layout, "15"); hour >= 0 && digits[hour:hour+2] == "24" {
		digits = digits[:hour] + "23" + digits[hour+2:]
		late = time.Hour
	}
	t, err := time.Parse(layout, digits)
	return t.Add(late), err == nil && inRange(t)
}

func numberDoubt(text string) *wording.Mistake {
	remedy := "write dates like 2024-03-09 10:15, or give the unit of a Unix time, as in times: seconds"
	if _, _, ok := (&Column{Style: YearFirst}).yearFirstDigits(text); ok {
		remedy = "add times: year-first for a date, or times: seconds"
	}
	return wording.Wrong(wording.Quote(text)+" may be a Unix time, or a date with its time of day", remedy)
}
