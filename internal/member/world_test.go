package member

import (
	"fmt"
	"log/slog"
	"slices"
	"sort"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/model/node"
)

const (
	ms = time.Millisecond
	// longLifetime is that of keys which outlast a seed.
	longLifetime = time.Hour
)

// world is a cluster on a simulated clock, network and disks. A seed decides all that happens in it.
type world struct {
	random.Stream
	config   Config
	now      time.Duration
	events   []event // the latest first
	machines []*machine
	twin     *machine // a second process for one of them, at an address of its own
	counters []string
	tally    map[string]int

	network
	ledger  ledger
	lineage lineage
	traffic traffic
	clients clients
	ambush  ambush
	quotas  quotas

	calm     bool // the faults have ended
	scripted bool // a member that has halted is left to the test
}

type event struct {
	at time.Duration
	do func()
}

// violation is a panic that ends a seed.
type violation string

func (w *world) fail(format string, args ...any) {
	panic(violation(fmt.Sprintf("at %v: ", w.now) + fmt.Sprintf(format, args...)))
}

// require allocates its arguments, so checks of every round call fail instead.
func (w *world) require(holds bool, format string, args ...any) {
	if !holds {
		w.fail(format, args...)
	}
}

func pick[T any](w *world, choices ...T) T { return choices[w.Below(len(choices))] }

func (w *world) upTo(d time.Duration) time.Duration { return random.Between(&w.Stream, 0, d) }
func (w *world) chance(percent int) bool            { return w.Below(100) < percent }

func emptyWorld(seed uint64, tally map[string]int) *world {
	w := &world{Stream: random.New(seed, 0), tally: tally, lineage: lineage{}}
	w.quotas = quotas{period: 60, highest: 100, byStart: map[time.Duration][]*sharing{}}
	w.ledger = ledger{world: w, branches: map[int][]*books{}}
	return w
}

// newWorld draws a cluster, whose members are about to start.
func newWorld(seed uint64, tally map[string]int) *world {
	w := emptyWorld(seed, tally)
	w.loss = pick(w, 0, 0, 5, 30)
	w.repeats = pick(w, 0, 10)
	w.latency = pick(w, ms, 10*ms, 40*ms)
	w.config = Config{
		Cluster:     "shop",
		Policy:      node.Policy{Name: pick(w, "on-demand", "on-demand", "diffuse", "threshold", "refuse-then-ask", "static")},
		Timeout:     time.Second,
		GossipEvery: pick(w, 20*ms, 100*ms),
		Jitter:      5 * ms,
		DiskSync:    pick(w, 2*ms, 10*ms, 20*ms),
		Latency:     func(string, string) time.Duration { return w.latency },
		KeyLifetime: pick(w, 2*time.Second, longLifetime),
		PeerWait:    pick(w, 0, 300*ms, Never),
		Heartbeat:   time.Second,
		MaxCounters: 1000,
		MaxHolds:    pick(w, 3, 1000, 1000),
		MaxAwake:    pick(w, 1, 2, 8, 1000, 1000),
		Linger:      pick(w, 0, time.Second, time.Hour),
		Logger:      slog.New(slog.DiscardHandler),
		Designs:     Designs{},
	}
	for i := range pick(w, 1, 1, 3, 3, 6, 20) {
		w.counters = append(w.counters, fmt.Sprint("counter", i))
	}
	for range pick(w, 2, 3, 3, 4) {
		w.addMachine()
	}
	w.quotas.period = pick[Period](w, 1, 2, 60)
	w.quotas.highest = 0
	skew := pick(w, 0, 30*ms, 3*time.Second, 10*time.Second)
	for _, c := range w.machines {
		c.skew = w.upTo(skew)
		w.after(w.upTo(100*ms), c.start)
	}
	return w
}

func (w *world) addMachine() *machine {
	slot := len(w.machines) * 9 // with vacant slots between
	name := fmt.Sprint("m", slot)
	c := &machine{world: w, name: name, address: name, slot: slot, disk: newDisk(), stamps: newStamps()}
	w.config.Listed[slot] = name
	w.machines = append(w.machines, c)
	return c
}

func (w *world) after(delay time.Duration, do func()) {
	at := w.now + delay
	place := sort.Search(len(w.events), func(i int) bool { return w.events[i].at <= at })
	w.events = slices.Insert(w.events, place, event{at, do})
}

func (w *world) runFor(span time.Duration) { w.runUntil(span, func() bool { return false }) }

// runUntil reports whether a condition came true within a span, and stops there if so.
func (w *world) runUntil(span time.Duration, holds func() bool) bool {
	end := w.now + span
	for !holds() {
		c, roundAt := w.nextRound()
		last := len(w.events) - 1
		switch {
		case last >= 0 && w.events[last].at <= min(roundAt, end):
			e := w.events[last]
			w.events = w.events[:last]
			w.now = e.at
			e.do()
		case roundAt <= end:
			w.now = roundAt
			c.round(c.member.Commit)
		default:
			w.now = end
			return false
		}
	}
	return true
}

// running yields the machines that are up, and the twin.
func (w *world) running(yield func(*machine) bool) {
	for _, c := range w.machines {
		if c.member != nil && !yield(c) {
			return
		}
	}
	if w.twin != nil && w.twin.member != nil {
		yield(w.twin)
	}
}

func (w *world) nextRound() (next *machine, at time.Duration) {
	at = Never
	for c := range w.running {
		if c.roundAt < at {
			next, at = c, c.roundAt
		}
	}
	return next, at
}
