package scenario

import (
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// validator holds the only copy of the rules. It formats nothing until one breaks.
type validator struct {
	*Scenario
	found []breach
	// held and requested add up, to just past MaxTotal, what may ever exist and
	// what may be asked for.
	held, requested int64
	reach           reach
	// lastNamed is, for each replica, the last of the lists so far that named it.
	lastNamed []int
	lists     int
}

func (v *validator) fail(at place, cause, remedy string) {
	const enough = 50 * maxErrors // the reader drops those that follow from other mistakes
	if len(v.found) < enough {
		v.found = append(v.found, breach{at, cause, remedy})
	}
}

func within[T ~int64](v *validator, at place, value, low, high T, format func(T) string) bool {
	if low <= value && value <= high {
		return true
	}
	v.fail(at, at.key+" is "+format(value), "use "+format(low)+" to "+format(high))
	return false
}

func (v *validator) amount(at place, value int64) bool {
	return within(v, at, value, 1, MaxTotal, formatWhole)
}

func (v *validator) duration(at place, value, low, high time.Duration) bool {
	return within(v, at, value, low, high, quantity.FormatDuration)
}

func (v *validator) chance(at place, value Chance) {
	within(v, at, value, 0, Certain, formatChance)
}

func ordered[T ~int64](v *validator, at place, r Range[T], low, high T, format func(T) string) bool {
	if r.Min > r.Max {
		v.fail(at, at.key+" runs backwards, from "+format(r.Min)+" to "+format(r.Max), "put the smaller first")
		return false
	}
	return within(v, at, r.Min, low, high, format) && within(v, at, r.Max, low, high, format)
}

func (v *validator) replica(at place, index int) bool {
	if 0 <= index && index < len(v.Replicas) {
		return true
	}
	v.fail(at, fmt.Sprintf("there is no replica %d", index), fmt.Sprintf("use an index below %d", len(v.Replicas)))
	return false
}

// distinct checks that the groups name replicas, and none twice among them.
func (v *validator) distinct(at place, groups ...[]int) {
	v.lists++
	if v.lastNamed == nil {
		v.lastNamed = make([]int, len(v.Replicas))
	}
	for _, group := range groups {
		for _, index := range group {
			if !v.replica(at, index) {
				continue
			}
			if v.lastNamed[index] == v.lists {
				v.fail(at, v.quoted(index)+" is named twice", "name it once")
			}
			v.lastNamed[index] = v.lists
		}
	}
}

func (v *validator) quoted(replica int) string { return wording.Quote(v.Replicas[replica].Name) }

// count adds units to a total, and reports the one addition that takes it past MaxTotal.
func (v *validator) count(at place, units int64, deposit bool) {
	total := &v.requested
	what := "the units requested"
	if deposit {
		total = &v.held
		what = "the initial value and the deposits"
	}
	if *total > MaxTotal {
		return
	}
	*total += min(units, MaxTotal+1)
	if *total > MaxTotal {
		v.fail(at, fmt.Sprintf("%s add up to more than the limit of %d", what, int64(MaxTotal)), "count in larger units")
	}
}

func known[T ~uint8](v *validator, at place, value T, names []string) bool {
	if int(value) < len(names) {
		return true
	}
	v.fail(at, fmt.Sprintf("%s is %d", at.key, value), "use one of the package's constants")
	return false
}
