package causal

import (
	"fmt"
	"strconv"
	"strings"
)

// String returns the text form of c.
func (c VectorClock) String() string {
	return string(c.appendText(nil))
}

// MarshalText writes c as in "a:2,b:1": ids ascending and percent-escaped,
// zero counts left out. The zero clock is the empty text. It never fails.
func (c VectorClock) MarshalText() ([]byte, error) {
	return c.appendText([]byte{}), nil
}

// UnmarshalText replaces c with the clock in text, in linear time. It accepts
// exactly what MarshalText writes, and refuses the rest with [ErrMalformed].
func (c *VectorClock) UnmarshalText(text []byte) error {
	parsed, err := parseClock(string(text))
	if err != nil {
		return err
	}
	*c = parsed
	return nil
}

func (c VectorClock) appendText(text []byte) []byte {
	for i, id := range c.ids {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(appendEscaped(text, id), ':')
		text = strconv.AppendUint(text, c.counts[i], 10)
	}
	return text
}

func parseClock(text string) (VectorClock, error) {
	var c VectorClock
	if text == "" {
		return c, nil
	}
	for entry := range strings.SplitSeq(text, ",") {
		id, count, err := parseEntry(entry)
		if err != nil {
			return VectorClock{}, err
		}
		if n := len(c.ids); n > 0 && id <= c.ids[n-1] {
			return VectorClock{}, fmt.Errorf("%w: id %.40q is repeated or out of order", ErrMalformed, id)
		}
		c.ids = append(c.ids, id)
		c.counts = append(c.counts, count)
	}
	return c, nil
}

func parseEntry(entry string) (id string, count uint64, err error) {
	escaped, digits, found := strings.Cut(entry, ":")
	if !found || escaped == "" {
		return "", 0, fmt.Errorf("%w: %.40q is not id:count", ErrMalformed, entry)
	}
	count, err = strconv.ParseUint(digits, 10, 64)
	if err != nil || digits[0] == '0' {
		return "", 0, fmt.Errorf("%w: count %.40q is not 1 to 2^64-1 without a leading zero", ErrMalformed, digits)
	}
	id, err = unescape(escaped)
	return id, count, err
}
