package member

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
)

// Period is how often a quota begins anew: a number of seconds or, below zero, of calendar months. 0 is none.
type Period int64

const (
	longestPeriod = Period(366 * quantity.Day / time.Second)
	mostMonths    = 12
	week          = 7 * quantity.Day
	// firstMonday is the first after the Unix epoch, from which periods are otherwise counted.
	firstMonday = 4 * quantity.Day
)

// ParsePeriod reads spellings such as 1s, 1m, 1d and 1mo.
func ParsePeriod(text string) (Period, error) {
	var period Period
	if number, isMonths := strings.CutSuffix(strings.ToLower(strings.TrimSpace(text)), "mo"); isMonths {
		months, _ := strconv.ParseUint(strings.TrimSpace(number), 10, 8)
		period = -Period(months)
	} else if length, err := quantity.ParseDuration(text); err == nil && length > 0 && length%time.Second == 0 {
		period = Period(length / time.Second)
	}
	if !period.IsValid() {
		return 0, fmt.Errorf("%w: %.40q is no period; give whole seconds up to 366d, as in 1m or 1d, or months up to 12mo", ErrInvalid, text)
	}
	return period, nil
}

// String spells it as [ParsePeriod] reads it, or is empty for none.
func (p Period) String() string {
	switch {
	case p < 0:
		return fmt.Sprint(int64(-p), "mo")
	case p > 0:
		return quantity.FormatDuration(time.Duration(p) * time.Second)
	}
	return ""
}

// IsValid reports whether [ParsePeriod] can return it.
func (p Period) IsValid() bool { return p != 0 && -mostMonths <= p && p <= longestPeriod }

// around returns the period in which a time lies, in UTC. Weeks begin on Mondays.
func (p Period) around(clock time.Duration) (start, end time.Duration) {
	if p < 0 {
		year, month, _ := time.Unix(0, int64(clock)).UTC().Date()
		months := int(-p)
		first := (year*12 + int(month) - 1) / months * months
		return startOfMonth(first), startOfMonth(first + months)
	}
	length := time.Duration(p) * time.Second
	sinceOrigin := clock
	if length%week == 0 {
		sinceOrigin += length - firstMonday
	}
	start = clock - sinceOrigin%length
	return start, start + length
}

// End returns when the period in which a time lies is over.
func (p Period) End(t time.Time) time.Time {
	_, end := p.around(time.Duration(t.UnixNano()))
	return time.Unix(0, int64(end))
}

func startOfMonth(sinceYear0 int) time.Duration {
	return time.Duration(time.Date(0, time.Month(sinceYear0+1), 1, 0, 0, 0, 0, time.UTC).UnixNano())
}
