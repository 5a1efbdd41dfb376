package timestamp

import (
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

func (c *Column) count(text string, unit time.Duration) (int64, *wording.Mistake) {
	number, err := quantity.ParseCell(text, c.Mark)
	if err != nil {
		return 0, input.From(err)
	}
	nanos, fit := number.Times(int64(unit))
	if fit == quantity.Overflow {
		return 0, wording.Wrong(wording.Quote(text)+" is more than 292 years", "check the unit that times gives")
	}
	if unit == quantity.Day && c.Zone != nil {
		wall := spreadsheetEpoch.Add(time.Duration(nanos))
		nanos += int64(c.inZone(wall).Sub(wall))
	}
	return nanos, nil
}

var spreadsheetEpoch = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)

// unixUnits tells the unit by the digits, which are the same from 2001 to 2286.
var unixUnits = map[int]time.Duration{9: time.Second, 10: time.Second, 13: time.Millisecond, 16: time.Microsecond, 19: time.Nanosecond}

const dateAndHour = "2006010215"

// number reads a cell that is a number, in a column that was given no unit.
func (c *Column) number(text string) (nanos int64, kind string, mistake *wording.Mistake) {
	if c.Style == YearFirst && len(text) == len(dateAndHour) {
		if t, ok := dateIn(dateAndHour, text); ok {
			return c.inZone(t).UnixNano(), "a date and an hour", nil
		}
	}
	digits, _ := cutDigits(text)
	unit, known := unixUnits[len(digits)]
	if known && digits[0] == '0' { // no Unix time is written so
		return 0, "", numberDoubt(text)
	}
	if mayBeDate(digits) {
		c.dateLike++
		if !known {
			return 0, "", numberDoubt(text)
		}
	} else {
		c.dateLike--
	}
	if !known {
		return 0, "", wording.Wrong(wording.Quote(text)+" is a number with no unit",
			"add times: seconds, milliseconds, microseconds or nanoseconds, or times: days for a spreadsheet's dates")
	}
	nanos, mistake = c.count(text, unit)
	return nanos, calendar, mistake
}

// mayBeDate reports digits that start like 2024030910 or 2403091015, and would be a Unix time
// after March 2030, or that are like 1303202410, as few Unix times are.
func mayBeDate(digits string) bool {
	fits := func(layout string) bool {
		_, ok := dateIn(layout, digits)
		return ok
	}
	if digits >= "19" && (fits(dateAndHour) || fits("0601021504")) {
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
	if hour := strings.Index(layout, "15"); digits[hour:hour+2] == "24" {
		digits = digits[:hour] + "23" + digits[hour+2:]
		late = time.Hour
	}
	t, err := time.Parse(layout, digits)
	return t.Add(late), err == nil && inRange(t)
}

func numberDoubt(text string) *wording.Mistake {
	remedy := "write dates like 2024-03-09 10:15, or give the unit of a Unix time, as in times: seconds"
	if _, ok := dateIn(dateAndHour, text); ok && len(text) == len(dateAndHour) {
		remedy = "add times: year-first for a date and an hour, or times: seconds"
	}
	return wording.Wrong(wording.Quote(text)+" may be a Unix time, or a date with its time of day", remedy)
}
