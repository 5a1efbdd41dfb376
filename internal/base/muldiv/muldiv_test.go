package muldiv

import (
	"math"
	"testing"
)

func TestFloorRoundsDownAndSaturates(t *testing.T) {
	const most = math.MaxInt64
	for _, c := range [][4]int64{{7, 3, 2, 10}, {most, most - 1, most, most - 1}, {most, 2, 1, most}, {most, most, 1, most}, {0, 0, 0, most}} {
		if got := Floor(c[0], c[1], c[2]); got != c[3] {
			t.Errorf("int64: %d × %d / %d gave %d, want %d", c[0], c[1], c[2], got, c[3])
		}
	}
	for _, c := range [][4]uint64{{most, 2, 1, 2 * most}, {most, 3, 1, math.MaxUint64}} {
		if got := Floor(c[0], c[1], c[2]); got != c[3] {
			t.Errorf("uint64: %d × %d / %d gave %d, want %d", c[0], c[1], c[2], got, c[3])
		}
	}
}
