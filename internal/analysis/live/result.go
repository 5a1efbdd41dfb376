package live

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/audit"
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

// Figures are what real clients saw, and how well the machine kept time.
type Figures struct {
	audit.Figures
	// Lag is how late orders, packets and a regular timer were, and Busy says that this spoils the figures.
	Lag  sim.Latency `json:"lag_ms"`
	Busy bool        `json:"busy"`
	// Stopped says why the run ended early, if it did.
	Stopped string `json:"stopped,omitempty"`
}

// A machine is busy if its lag, in milliseconds, is above either of these.
const (
	busyP99 = 5
	busyMax = 250
)

func (f *performance) result(ctx context.Context, stoppedBy error) (*Result, error) {
	firsts := map[string]int64{}
	for i := range f.counters {
		firsts[f.counters[i].name] = f.counters[i].total()
	}
	audited, err := audit.Check(ctx, &f.books.history, audit.Rules{First: func(name string) int64 { return firsts[name] }})
	if err != nil {
		return nil, err
	}
	live := Figures{Figures: audited.Figures, Lag: f.lags.summary()}
	live.Released = f.books.released.Load()
	live.Busy = live.Lag.P99 > busyP99 || live.Lag.Max > busyMax
	if stoppedBy != nil {
		live.Stopped = stoppedBy.Error()
	}
	r := &Result{Version: sim.ResultVersion, Verdict: sim.Pass, Simulated: f.Simulated, Live: live, NotActedOut: f.NotActedOut}
	if live.Oversold > 0 {
		r.Verdict = sim.Fail
	} else if live.Busy || stoppedBy != nil {
		r.Verdict = sim.Inconclusive
	}
	return r, nil
}

// books holds what clients saw.
type books struct {
	mu      sync.Mutex
	history audit.History
	// released is what clients were to give back, as the simulator counts it: also of holds that end with their period.
	released atomic.Int64
}

var outcomes = [...]audit.Outcome{
	loopback.Served: audit.Served, loopback.Unknown: audit.Unknown, loopback.SoldOut: audit.SoldOut,
	loopback.Unavailable: audit.Refused, loopback.Down: audit.Down, loopback.Expired: audit.Refused,
}

// enter takes an attempt that has just ended.
func (f *performance) enter(r *loopback.Request, member int, began time.Duration, outcome loopback.Outcome) {
	origin := time.Duration(f.start.UnixNano())
	op := audit.Operation{
		Start: origin + began, End: origin + f.now(), Amount: r.Amount, Outcome: outcomes[outcome],
		Counter: r.Counter, Replica: f.sc.Replicas[member].Name, Key: r.Key, Terms: audit.Terms{Hold: r.Hold, Limit: r.Limit},
	}
	op.Period, _ = audit.ParsePeriod(r.Period) // which fails if there is none
	if r.Deposit {
		op.Type = audit.Deposit
	} else if r.Settle {
		op.Type = audit.Settle
	}
	f.books.mu.Lock()
	defer f.books.mu.Unlock()
	if err := f.books.history.Add(&op); err != nil {
		f.abort(err)
	}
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
	slices.Sort(d.all)
	return audit.Percentiles(len(d.all), func(rank int) time.Duration { return d.all[rank] })
}
