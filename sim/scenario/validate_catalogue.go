package scenario

import (
	"fmt"
	"math"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

func (v *validator) checkCounters() {
	if len(v.Counters) == 0 {
		return
	}
	if len(v.Counters) > maxCounters {
		v.fail(root("workload"), fmt.Sprintf("there are more counters than the limit of %d", maxCounters), "keep fewer")
		return
	}
	for i := range v.Streams {
		v.fail(place{list: inStreams, index: i}, "a stream names no counter, though a file of orders does", "move the stream to a scenario of its own")
	}
	for i := range v.Script {
		if action := v.Script[i].Action; action == Spend || action == Deposit || action == Grant {
			v.fail(place{list: inScript, index: i}, "the step names no counter, though a file of orders does", "remove it, or make it a row of that file")
		}
	}
	v.checkSplit()
	v.held = 0
	at := root("initial")
	for _, counter := range v.Counters {
		v.checkName(root("workload"), counter.Name)
		if counter.Initial < v.Floor || counter.Initial > MaxTotal {
			v.fail(at, fmt.Sprintf("the counter %s starts at %d", wording.Quote(counter.Name), counter.Initial), fmt.Sprintf("use %d to %d", v.Floor, int64(MaxTotal)))
			return
		}
		v.count(at, max(counter.Initial, counter.Initial-v.Floor), true)
	}
}

func (v *validator) checkSplit() {
	var sum int64
	for _, weight := range v.Split {
		sum += min(weight, math.MaxInt64-sum)
		if weight < 0 {
			sum = 0
			break
		}
	}
	if v.Split != nil && (len(v.Split) != len(v.Replicas) || sum == 0 || sum == math.MaxInt64) {
		v.fail(root("split"), "the weights of split do not fit the replicas", "give each replica one that is not negative, and some more than 0")
	}
}

func (v *validator) checkHolds() {
	if len(v.Holds) > maxHolds {
		v.fail(root("workload"), fmt.Sprintf("the files have more different holds than the limit of %d", maxHolds), "give some files the same hold")
	}
	for i, hold := range v.Holds {
		v.checkHold(place{list: inHolds, index: i}, hold)
	}
	for i, stream := range v.Streams {
		at := place{list: inStreams, index: i}
		if stream.Hold != nil && stream.Deposit {
			v.fail(at.dot("hold"), "a deposit cannot be held", "remove hold, or make the stream spend")
		} else if stream.Hold != nil {
			v.checkHold(at, *stream.Hold)
		}
	}
}

func (v *validator) checkHold(at place, hold Hold) {
	ordered(v, at.dot("hold.lasts"), hold.Lasts, 0, maxWait, quantity.FormatDuration)
	v.chance(at.dot("hold.released"), hold.Released)
	ordered(v, at.dot("hold.kept"), hold.Kept(), 0, Certain, formatChance)
}

// checkReferences checks the counter, basket and hold of an order.
func (v *validator) checkReferences(at place, order Order) {
	within(v, at.dot("counter"), int64(order.Counter), 0, int64(max(len(v.Counters)-1, 0)), formatWhole)
	within(v, at.dot("basket"), int64(order.Basket), 0, maxOrders, formatWhole)
	within(v, at.dot("hold"), int64(order.Hold), 0, int64(len(v.Holds)), formatWhole)
	if order.Deposit && order.Hold != 0 {
		v.fail(at, "a deposit cannot be held", "set its Hold to 0")
	}
}
