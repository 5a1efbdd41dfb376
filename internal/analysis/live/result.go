package live

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/live/loopback"
	"github.com/escrowsim/escrowsim/sim"
)

// Result is a simulated run beside the real one.
type Result struct {
	Version int `json:"version"`
	// Verdict is of the real run. It fails if it oversold, and is inconclusive if it was Busy or Stopped.
	Verdict   sim.Verdict `json:"verdict"`
	Simulated *sim.Result `json:"simulated"`
	Live      Figures     `json:"live"`
	// NotActedOut is that of the [Plan].
	NotActedOut []string `json:"not_acted_out"`
}

// Figures are what real clients saw. They mean what those of a [sim.Result] do.
type Figures struct {
	Spends   Spends      `json:"spends"`
	Answer   sim.Latency `json:"answer_ms"`
	Oversold int64       `json:"oversold"`
	Attempts int64       `json:"attempts"`
	Released int64       `json:"released"`
	// Lag is how late orders, packets and a regular timer were, and Busy says that this spoils the figures.
	Lag  sim.Latency `json:"lag_ms"`
	Busy bool        `json:"busy"`
	// Stopped says why the run ended early, if it did.
	Stopped string `json:"stopped,omitempty"`
}

// Spends is how orders ended.
type Spends struct {
	Requested  sim.Tally `json:"requested"`
	Served     sim.Tally `json:"served"`
	Unanswered sim.Tally `json:"unanswered"`
	Refused    Refusals  `json:"refused"`
}

// Refusals go by the last answer, since only the simulator knows the true cause.
type Refusals struct {
	SoldOut     sim.Tally `json:"sold_out"`
	Unavailable sim.Tally `json:"unavailable"`
	Down        sim.Tally `json:"down"`
}

// A machine is busy if its lag, in milliseconds, is above either of these.
const (
	busyP99 = 5
	busyMax = 250
)

func (f *performance) result(stoppedBy error) *Result {
	live := f.books.Figures
	live.Answer, live.Lag, live.Oversold = f.books.waits.summary(), f.lags.summary(), f.books.oversold(f.counters)
	if live.Busy = live.Lag.P99 > busyP99 || live.Lag.Max > busyMax; stoppedBy != nil {
		live.Stopped = stoppedBy.Error()
	}
	r := &Result{Version: sim.ResultVersion, Verdict: sim.Pass, Simulated: f.Simulated, Live: live, NotActedOut: f.NotActedOut}
	if live.Oversold > 0 {
		r.Verdict = sim.Fail
	} else if live.Busy || stoppedBy != nil {
		r.Verdict = sim.Inconclusive
	}
	return r
}

// books holds what clients saw.
type books struct {
	mu sync.Mutex
	Figures
	waits   durations
	entries []entry
}

// entry changes a counter. A deposit that may have taken effect is entered at the time when
// it was sent, and a spend that was served when its answer came. So the sum up to any time
// is at least the counter's true value, however slow the machine is.
type entry struct {
	counter int
	at      time.Duration
	change  int64
}

func (b *books) enter(counter int, at time.Duration, change int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.entries = append(b.entries, entry{counter, at, change})
}

func (b *books) endOrder(amount int64, outcome loopback.Outcome, attempts int, wait time.Duration, released int64) {
	b.waits.add(wait)
	b.mu.Lock()
	defer b.mu.Unlock()
	s := &b.Spends
	ended := [...]*sim.Tally{
		loopback.Served: &s.Served, loopback.Unknown: &s.Unanswered,
		loopback.SoldOut: &s.Refused.SoldOut, loopback.Unavailable: &s.Refused.Unavailable, loopback.Down: &s.Refused.Down,
	}[outcome]
	for _, tally := range []*sim.Tally{&s.Requested, ended} {
		tally.Count, tally.Units = tally.Count+1, tally.Units+amount
	}
	b.Attempts += int64(attempts)
	b.Released += released
}

// oversold sums how far each counter fell below its floor.
func (b *books) oversold(counters []counter) (sum int64) {
	slices.SortFunc(b.entries, func(x, y entry) int { return cmp.Or(cmp.Compare(x.at, y.at), cmp.Compare(y.change, x.change)) })
	changes, lowest := make([]int64, len(counters)), make([]int64, len(counters))
	for _, e := range b.entries {
		changes[e.counter] += e.change
		lowest[e.counter] = min(lowest[e.counter], changes[e.counter])
	}
	for i := range counters {
		sum += max(-lowest[i]-counters[i].total(), 0)
	}
	return sum
}

// durations is safe for many goroutines.
type durations struct {
	mu  sync.Mutex
	all []time.Duration
}

func (d *durations) add(one time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.all = append(d.all, one)
}

func (d *durations) summary() sim.Latency {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.all) == 0 {
		return sim.Latency{}
	}
	slices.Sort(d.all)
	ms := func(percent int) float64 {
		return float64(d.all[(len(d.all)*percent+99)/100-1]) / float64(time.Millisecond)
	}
	return sim.Latency{P50: ms(50), P99: ms(99), Max: ms(100)}
}
