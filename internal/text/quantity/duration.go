package quantity

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Day is always 24 hours: virtual time has no calendar.
const Day = 24 * time.Hour

// Unit returns the length of a unit of time, or 0 if name is none.
func Unit(name string) time.Duration {
	if name == "M" { // months, to some
		return 0
	}
	switch strings.ToLower(name) {
	case "ns", "nanosecond", "nanoseconds":
		return time.Nanosecond
	case "us", "µs", "μs", "microsecond", "microseconds":
		return time.Microsecond
	case "ms", "msec", "millisecond", "milliseconds":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return Day
	case "w", "week", "weeks":
		return 7 * Day
	}
	return 0
}

// ParseDuration reads spellings such as 0, 1.5s, 10 ms, 2h30m and -7d.
func ParseDuration(text string) (time.Duration, error) {
	if d, ok := ParseDecimal(text); ok {
		if d.digits == 0 {
			return 0, nil
		}
		return 0, refuse(text, "has no unit", "add one of ns, us, ms, s, m, h, d, w")
	}
	rest, negative := cutSign(text)
	var total int64
	for more := true; more; more = rest != "" {
		var number, name string
		number, rest = cutWhile(rest, func(r rune) bool { return r == '.' || r == '_' || unicode.IsDigit(r) })
		name, rest = cutWhile(rest, unicode.IsLetter)
		d, ok := ParseDecimal(number)
		unit := Unit(name)
		if !ok || unit == 0 {
			return 0, refuse(text, "is not a duration", "write it like 20ms, 1.5s, 2h30m or 7d")
		}
		part, fit := d.Times(int64(unit))
		if fit == Overflow || part > math.MaxInt64-total {
			return 0, refuse(text, "is too long", "use a shorter time")
		}
		if fit == Rounded {
			return 0, refuse(text, "is finer than a nanosecond", "round it")
		}
		total += part
	}
	if negative {
		total = -total
	}
	return time.Duration(total), nil
}

// cutWhile splits text after its first run of such runes, and drops spaces there.
func cutWhile(text string, such func(rune) bool) (run, rest string) {
	rest = strings.TrimLeftFunc(text, such)
	return text[:len(text)-len(rest)], strings.TrimSpace(rest)
}

// FormatDuration writes d exactly, with no part that is zero.
func FormatDuration(d time.Duration) string {
	switch {
	case d == math.MinInt64:
		return d.String()
	case d < 0:
		return "-" + FormatDuration(-d)
	case d == 0:
		return "0s"
	case d < time.Microsecond:
		return formatScaled(int64(d), 1) + "ns"
	case d < time.Millisecond:
		return formatScaled(int64(d), 1e3) + "us"
	case d < time.Second:
		return formatScaled(int64(d), 1e6) + "ms"
	}
	text := ""
	for _, name := range [...]string{"d", "h", "m"} {
		if unit := Unit(name); d >= unit {
			text += strconv.FormatInt(int64(d/unit), 10) + name
			d %= unit
		}
	}
	if d > 0 {
		text += formatScaled(int64(d), 1e9) + "s"
	}
	return text
}

// FormatDurations writes a range, or one duration if its ends are the same.
func FormatDurations(least, most time.Duration) string {
	if least == most {
		return FormatDuration(least)
	}
	return FormatDuration(least) + " to " + FormatDuration(most)
}

// ParseRate reads 50/s, 3/10m or 0.5/s as a whole count in a span of time.
func ParseRate(text string) (count int64, per time.Duration, err error) {
	number, span, _ := strings.Cut(strings.Replace(text, " per ", "/", 1), "/")
	span = strings.TrimSpace(span)
	per = Unit(span)
	if per == 0 {
		per, err = ParseDuration(span)
	}
	d, ok := ParseDecimal(strings.TrimSpace(number))
	if !ok || err != nil || per <= 0 {
		return 0, 0, refuse(text, "is not a rate", "write it like 50/s, 1/m or 3/10s")
	}
	for scale := int64(1); scale <= Billion; scale *= 10 {
		if count, fit := d.Times(scale); fit == Exact {
			common := GCD(max(count, -count), scale)
			if stretch := time.Duration(scale / common); per <= math.MaxInt64/stretch {
				return count / common, per * stretch, nil
			}
		}
	}
	return 0, 0, refuse(text, "has too many digits", "round it, or use another unit of time")
}

// FormatRate is the inverse of [ParseRate].
func FormatRate(count int64, per time.Duration) string {
	span := FormatDuration(per)
	if unit := strings.TrimPrefix(span, "1"); Unit(unit) == per {
		span = unit
	}
	return strconv.FormatInt(count, 10) + "/" + span
}
