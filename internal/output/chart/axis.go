package chart

import (
	"strconv"
	"time"
)

// roundStep returns the least of 1, 2, 5, 10, 20 and so on that covers span in at most count steps.
func roundStep(span, count int64) int64 {
	for power := int64(1); ; power *= 10 {
		for _, step := range [...]int64{power, 2 * power, 5 * power} {
			if step >= (span+count-1)/count {
				return step
			}
		}
	}
}

var timeUnits = [...]struct {
	length time.Duration
	name   string
}{{24 * time.Hour, "d"}, {time.Hour, "h"}, {time.Minute, "min"}, {time.Second, "s"}, {time.Millisecond, "ms"}, {time.Nanosecond, "ns"}}

// timeAxis labels the times from 0 to end, below a plot.
func (c *canvas) timeAxis(left, y, pixels int, end time.Duration) {
	const fewestUnits, mostSteps = 3, 11
	unit := timeUnits[len(timeUnits)-1]
	for _, unit = range timeUnits {
		if end >= fewestUnits*unit.length {
			break
		}
	}
	step := roundStep(int64(end/unit.length), mostSteps)
	c.line(left, y, left+pixels, y, faintInk)
	for count := int64(0); count <= int64(end/unit.length); count += step {
		x := left + scale(time.Duration(count)*unit.length, end, pixels)
		c.line(x, y, x, y+4, faintInk)
		c.text(x, y+17, "middle", faintInk, strconv.FormatInt(count, 10)+" "+unit.name)
	}
}

// shortAmount spells a round amount in a few letters.
func shortAmount(amount int64) string {
	suffixes := []string{"", "k", "M", "G", "T", "P"}
	for len(suffixes) > 1 && amount != 0 && amount%1000 == 0 {
		amount /= 1000
		suffixes = suffixes[1:]
	}
	return strconv.FormatInt(amount, 10) + suffixes[0]
}
