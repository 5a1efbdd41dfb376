package scenario

import (
	"fmt"
	"math"
	"math/bits"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
)

func (v *validator) checkStreams() {
	for i := range v.Streams {
		stream := &v.Streams[i]
		at := place{list: inStreams, index: i}
		if len(stream.Replicas) == 0 {
			v.fail(at.dot("replicas"), "the stream has no replica", "name one, or leave the key out for all")
		}
		v.distinct(at.dot("replicas"), stream.Replicas)
		amountAt := at.dot("spend")
		if stream.Deposit {
			amountAt = at.dot("deposit")
		}
		amountFits := ordered(v, amountAt, stream.Amount, 1, MaxTotal, formatWhole)
		rateFits := v.checkRate(at.dot("rate"), stream.Rate)
		if v.checkWindow(at, stream) && amountFits && rateFits {
			v.count(amountAt, stream.expectedUnits(), stream.Deposit)
			if stream.Hold != nil { // a release is a deposit
				v.count(amountAt, stream.expectedUnits(), true)
			}
		}
	}
}

func (v *validator) checkRate(at place, rate Rate) bool {
	var remedy string
	switch {
	case rate.Count <= 0 || rate.Per <= 0:
		remedy = "use a rate above zero, or remove the stream"
	case rate.Count > maxRateCount || rate.Per > maxWait:
		remedy = fmt.Sprintf("count at most %d arrivals in at most %s", maxRateCount, quantity.FormatDuration(maxWait))
	case rate.Count*int64(time.Second/maxRatePerSecond) > int64(rate.Per):
		remedy = fmt.Sprintf("use at most %d/s", maxRatePerSecond)
	default:
		return true
	}
	v.fail(at, "rate is "+quantity.FormatRate(rate.Count, rate.Per), remedy)
	return false
}

func (v *validator) checkWindow(at place, stream *Stream) bool {
	switch {
	case !v.duration(at.dot("from"), stream.From, 0, maxTime), !v.duration(at.dot("until"), stream.Until, 0, maxTime):
	case v.Duration == 0:
		v.fail(at, "the stream has no time to run, as the duration is 0s", "set duration, such as duration: 60s, or give the stream an until")
	case stream.From >= stream.Until:
		v.fail(at.dot("from"), fmt.Sprintf("the stream starts at %s and ends at %s",
			quantity.FormatDuration(stream.From), quantity.FormatDuration(stream.Until)), "lower from, or raise until or duration")
	default:
		return v.withinDuration(at.dot("until"), stream.Until)
	}
	return false
}

// expectedUnits is the mean total of a valid stream, with its arrivals rounded up.
func (s *Stream) expectedUnits() int64 {
	high, low := bits.Mul64(uint64(s.Until-s.From), uint64(s.Rate.Count))
	arrivals, rest := bits.Div64(high, low, uint64(s.Rate.Per)) // the limit on rates keeps this in 64 bits
	if rest > 0 {
		arrivals++
	}
	high, arrivals = bits.Mul64(arrivals, uint64(len(s.Replicas)))
	higher, twice := bits.Mul64(arrivals, uint64(s.Amount.Min+s.Amount.Max))
	if high|higher != 0 {
		return math.MaxInt64
	}
	return int64(twice / 2)
}

func (v *validator) withinDuration(at place, t time.Duration) bool {
	if t <= v.Duration {
		return true
	}
	v.fail(at, quantity.FormatDuration(t)+" is after the duration of "+quantity.FormatDuration(v.Duration),
		"raise duration, or leave it out")
	return false
}

// checkTurn checks the time of an order or a step, given that of the one before.
func (v *validator) checkTurn(at place, t, previous time.Duration) {
	if v.duration(at, t, 0, maxTime) && v.withinDuration(at, t) && t < previous {
		v.fail(at, quantity.FormatDuration(t)+" follows "+quantity.FormatDuration(previous), "sort by time")
	}
}

func (v *validator) checkOrders() {
	if len(v.Orders) > maxOrders {
		v.fail(root("workload"), fmt.Sprintf("there are more orders than the limit of %d", maxOrders), "keep fewer")
		return
	}
	var previous time.Duration
	for i, order := range v.Orders {
		at := place{inOrders, i, "amount"}
		v.checkTurn(at.dot("time"), order.At, previous)
		previous = order.At
		v.replica(at, int(order.Replica))
		v.checkReferences(at, order)
		if v.amount(at, order.Amount) {
			v.count(at, order.Amount, order.Deposit)
			if order.Hold != 0 {
				v.count(at, order.Amount, true)
			}
		}
	}
}
