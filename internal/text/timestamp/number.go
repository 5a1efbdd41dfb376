package timestamp

import (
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

// number reads a cell that is a number, in a column that was given no unit.
func (c *Column) number(text string) (nanos int64, kind string, mistake *wording.Mistake) {
	digits, _ := cutDigits(text)
	unit, known := unixUnits[len(digits)]
	if known && digits[0] == '0' { // no Unix time is written so
		return 0, "", numberDoubt(text)
	}
	c.runTogether.add(text, c.Style)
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
	if c.isYearFirst() && len(text) == len(dateAndHour) { // a slip in such a date must not pass among the others
		return nanos, "a Unix time", mistake
	}
	return nanos, calendar, mistake
}
