package audit

import (
	"math"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/figures"
)

// Gap is rows that a history is known to lack, and that may have given units to any counter.
type Gap struct {
	Text string
	// From is the earliest at which one of them can have begun.
	From time.Duration
}

// Always is before any time.
const Always = time.Duration(math.MinInt64)

// doubts has the times from which missing rows may explain a violation: that of a counter by its name, and that of any.
type doubts struct {
	ofCounter map[string]time.Duration
	ofAny     time.Duration
	strays    int64
}

func doubtsOf(gaps []Gap) doubts {
	d := doubts{ofCounter: map[string]time.Duration{}, ofAny: math.MaxInt64}
	for _, gap := range gaps {
		d.ofAny = min(d.ofAny, gap.From)
	}
	return d
}

// takeStray takes a settlement that was served, and whose hold the history lacks.
func (a *auditor) takeStray(settlement *op) {
	d := &a.doubts
	d.strays++
	if settlement.counter == anyCounter {
		d.ofAny = min(d.ofAny, settlement.start)
		return
	}
	name := a.counters[settlement.counter].name
	if from, isKnown := d.ofCounter[name]; !isKnown || settlement.start < from {
		d.ofCounter[name] = settlement.start
	}
}

// isSure reports a breakage that no missing row can explain.
func (a *auditor) isSure(broken breakage) bool {
	latest := plus(broken.at, a.Skew)
	from, isDoubted := a.doubts.ofCounter[a.counters[broken.counter].name]
	return latest < a.doubts.ofAny && (!isDoubted || latest < from)
}

func (a *auditor) tellGaps() {
	r := a.result
	for _, gap := range a.Gaps {
		r.Gaps = append(r.Gaps, gap.Text)
	}
	if a.doubts.strays > 0 {
		r.Gaps = append(r.Gaps, "the history lacks the holds of "+figures.Count(a.doubts.strays, "settlement")+", which may have given units back")
	}
}
