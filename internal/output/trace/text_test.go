package trace

import (
	"math"
	"strconv"
	"testing"
)

func TestNumbersAreSpeltAsByStrconv(t *testing.T) {
	check := func(value int64) {
		if got, want := string(appendInt(text("x"), value)), "x"+strconv.FormatInt(value, 10); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	check(math.MaxInt64)
	check(math.MinInt64)
	for group := range int64(10_000) { // four digits are split apart from all others
		for _, place := range []int64{1, -1, 1e4, 1e4 + 1, 1e8, 1e12, 1e14 + 1e4} {
			check(group * place)
		}
	}
}
