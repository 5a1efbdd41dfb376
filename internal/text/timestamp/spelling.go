package timestamp

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// spelling is a date taken apart. Every word and number in it has to mean
// something: a lenient parser passes over what it does not know, such as a zone
// or another language's PM, and so gives a wrong time with no error.
type spelling struct {
	// numbers are the date's, as written: three, or two beside the name of a month.
	numbers []string
	month   time.Month
	// separator follows the first number.
	separator byte

	hasClock                    bool
	hour, minute, second, nanos int
	// half is "am", "pm" or empty.
	half string

	hasOffset bool
	offset    time.Duration
	// zone is a name other than UTC's.
	zone string
	utc  bool
	// atZone says that the last numbers were the clock's, so a zone may follow.
	atZone bool
}

var plainSpelling = strings.NewReplacer(
	"\u00a0", " ", "\u202f", " ", "a.m.", "am", "p.m.", "pm", "A.M.", "am", "P.M.", "pm", "a. m.", "am", "p. m.", "pm",
	"年", " ", "月", " ", "日", " ", "時", ":", "分", ":", "秒", "", "년", " ", "월", " ", "일", " ",
	"午前", " am ", "午後", " pm ", "上午", " am ", "下午", " pm ", "오전", " am ", "오후", " pm ",
)

func splitSpelling(text string) (s spelling, ok bool) {
	text = plainSpelling.Replace(text)
	s.numbers = make([]string, 0, 3)
	for rest := text; rest != ""; {
		previous, _ := utf8.DecodeLastRuneInString(" " + text[:len(text)-len(rest)])
		switch next, _ := utf8.DecodeRuneInString(rest); {
		case startsWithDigit(rest):
			rest, ok = s.readNumber(rest, previous)
		case unicode.IsLetter(next):
			rest, ok = s.readWord(rest, len(rest) == len(text))
		case s.atZone && !s.hasOffset && (next == '+' || next == '-') && startsWithDigit(rest[1:]):
			rest, ok = s.readOffset(rest)
		case s.hasOffset && (next == '(' || next == '['): // the offset's name
			ok = strings.IndexAny(rest, ")]") == len(rest)-1
			rest = ""
		default:
			rest = rest[1:]
			ok = strings.ContainsRune(" ,./-:_", next)
		}
		if !ok {
			return s, false
		}
	}
	if !s.hasDate() {
		return s, false
	}
	valid := s.applyAmPm()
	return s, valid
}

func (s *spelling) hasDate() bool { return len(s.numbers)+min(int(s.month), 1) == 3 }

func (s *spelling) readNumber(text string, previous rune) (rest string, ok bool) {
	digits, rest := cutDigits(text)
	switch {
	case !s.hasClock && (s.hasDate() || previous == ' ' && len(digits) <= 2 && strings.HasPrefix(rest, ":")):
		rest, ok = s.readClock(text)
		return rest, ok && previous != '-' // 2011-12-09-05:00 may be a day in a zone
	case len(s.numbers) == 0 && isCompactDate(digits):
		s.numbers = append(s.numbers, digits[:4], digits[4:6], digits[6:8])
		rest = text[8:]
	default:
		s.numbers = append(s.numbers, digits)
		if len(s.numbers) == 1 && rest != "" {
			s.separator = rest[0]
		}
	}
	s.atZone = false
	return rest, true
}

// readClock reads 8:39, 08.39.00, 8h39, 083900 or 08:39:00.5.
func (s *spelling) readClock(text string) (rest string, ok bool) {
	var minute, second string
	hour, rest := cutDigits(text)
	if len(hour) == 4 || len(hour) == 6 {
		minute = hour[2:4]
		second = hour[4:]
		hour = hour[:2]
	} else if strings.IndexAny(rest, ":.h") == 0 {
		mark := rest[:1]
		minute, rest = cutDigits(rest[1:])
		if strings.HasPrefix(rest, mark) {
			second, rest = cutDigits(rest[1:])
		}
	}
	if second != "" && strings.IndexAny(rest, ".,") == 0 && startsWithDigit(rest[1:]) {
		var fraction string
		fraction, rest = cutDigits(rest[1:])
		s.nanos = number((fraction + "00000000")[:9])
	}
	s.hasClock = true
	s.atZone = true
	s.hour = number(hour)
	s.minute = number(minute)
	s.second = number(second)
	return rest, len(hour) <= 2 && len(minute) == 2 && (second == "" || len(second) == 2) &&
		s.hour < 24 && s.minute < 60 && s.second < 60 && !strings.HasPrefix(rest, ":")
}

// readOffset reads +1, -05, +0530 or +05:30.
func (s *spelling) readOffset(text string) (rest string, ok bool) {
	hours, rest := cutDigits(text[1:])
	minutes := "00"
	if len(hours) == 4 {
		hours, minutes = hours[:2], hours[2:]
	} else if strings.HasPrefix(rest, ":") {
		minutes, rest = cutDigits(rest[1:])
	}
	s.hasOffset = true
	s.offset = time.Duration(number(hours))*time.Hour + time.Duration(number(minutes))*time.Minute
	if text[0] == '-' {
		s.offset = -s.offset
	}
	return rest, len(hours) <= 2 && len(minutes) == 2 && number(hours) <= 14 && number(minutes) < 60
}

var (
	months  = strings.Fields("january february march april may june july august september october november december")
	fillers = strings.Fields("t at of st nd rd th uhr")
)

func (s *spelling) readWord(text string, isFirst bool) (rest string, ok bool) {
	rest = strings.TrimLeftFunc(text, unicode.IsLetter)
	written := text[:len(text)-len(rest)]
	word := strings.ToLower(written)
	month := slices.IndexFunc(months, func(name string) bool { return len(word) >= 3 && strings.HasPrefix(name, word) })
	switch {
	case month >= 0 && s.month == 0:
		s.month = time.Month(month + 1)
		s.atZone = false
	case (word == "am" || word == "pm") && s.half == "":
		s.half = word
	case word == "z" || word == "utc" || word == "gmt":
		s.utc = true
	case isFirst || slices.Contains(fillers, word): // a first word is the weekday, in any language
	case s.atZone && s.zone == "" && strings.HasPrefix(rest, "/"):
		s.zone, rest, _ = strings.Cut(text, " ")
	case s.atZone && s.zone == "" && isZoneAbbreviation(written):
		s.zone = written
	default:
		return rest, false
	}
	return rest, true
}

// isZoneAbbreviation takes ET, but not the two capitals that some languages have for PM.
func isZoneAbbreviation(word string) bool {
	return strings.Trim(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" && (len(word) > 2 || strings.HasSuffix(word, "T"))
}

func (s *spelling) applyAmPm() (ok bool) {
	ok = s.half == "" || s.hasClock && (s.half == "pm" || s.hour <= 12)
	switch s.half {
	case "am":
		s.hour %= 12
	case "pm":
		s.hour = s.hour%12 + 12
	}
	return ok
}

// on returns the time on a day, if there is such a day.
func (s *spelling) on(year, month, day int) (t time.Time, ok bool) {
	t = time.Date(year, time.Month(month), day, s.hour, s.minute, s.second, s.nanos, time.UTC)
	return t.Add(-s.offset), int(t.Month()) == month && t.Day() == day
}

func startsWithDigit(text string) bool { return text != "" && '0' <= text[0] && text[0] <= '9' }

func cutDigits(text string) (digits, rest string) {
	end := 0
	for startsWithDigit(text[end:]) {
		end++
	}
	return text[:end], text[end:]
}

// number reads digits. Too many give a number that no part of a date can be.
func number(digits string) int {
	n, _ := strconv.ParseInt(cmp.Or(digits, "0"), 10, 32)
	return int(n)
}
