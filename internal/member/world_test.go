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

// world is a cluster on a simulated clock, network and disks. A seed decides all that happens in it.
type world struct {
	random.Stream
	config   Config
	now      time.Duration
	events   []event // the latest first
	machines []*machine
	twin     *machine // a copy of one of them, at an address of its own
	counters []string
	ledger   ledger
	orders   int // that have not ended
	tally    map[string]int

	loss, repeats int // in percent
	latency       time.Duration
	cut           [Slots]slots
	calm          bool // the faults have ended
	// shields has an old folder wait for every peer, as only some may know better.
	shields bool
	// drops, if set, loses the packets that it is true of.
	drops func(from, to *machine, packet []byte) bool
	// scripted leaves a member that has halted to the test.
	scripted bool

	lastBatchAt, lastWriteAt time.Duration
	hellos                   int
}

type event struct {
	at time.Duration
	do func()
}

// violation is a panic that ends a seed.
type violation string

func (w *world) require(holds bool, format string, args ...any) {
	if !holds {
		panic(violation(fmt.Sprintf("at %v: ", w.now) + fmt.Sprintf(format, args...)))
	}
}

func pick[T any](w *world, choices ...T) T { return choices[w.Below(len(choices))] }

func (w *world) upTo(d time.Duration) time.Duration { return random.Between(&w.Stream, 0, d) }
func (w *world) chance(percent int) bool            { return w.Below(100) < percent }

func newWorld(seed uint64, tally map[string]int) *world {
	const ms = time.Millisecond
	w := &world{Stream: random.New(seed, 0), tally: tally, shields: true}
	w.ledger = ledger{world: w, accounts: map[accountKey]*account{}, folders: map[int]uint64{}}
	w.loss, w.repeats, w.latency = pick(w, 0, 0, 5, 30), pick(w, 0, 10), pick(w, ms, 10*ms, 40*ms)
	w.config = Config{
		Cluster: "shop", Policy: node.Policy{Name: pick(w, "on-demand", "on-demand", "diffuse", "threshold", "refuse-then-ask", "static")},
		Timeout: time.Second, GossipEvery: pick(w, 20*ms, 100*ms), Jitter: 5 * ms, DiskSync: 2 * ms,
		Latency:     func(string, string) time.Duration { return w.latency },
		KeyLifetime: pick(w, 2*time.Second, time.Hour), PeerWait: pick(w, 0, 300*ms, Never),
		Heartbeat: time.Second, MaxCounters: 1000, MaxAwake: pick(w, 2, 8, 1000), Linger: pick(w, 0, time.Second, time.Hour),
		Logger: slog.New(slog.DiscardHandler),
	}
	for i := range pick(w, 1, 3, 20) {
		w.counters = append(w.counters, fmt.Sprint("counter", i))
	}
	for range pick(w, 2, 3, 3, 4) {
		w.addMachine()
	}
	for _, c := range w.machines {
		w.after(w.upTo(100*ms), c.start)
	}
	return w
}

func (w *world) addMachine() *machine {
	slot := len(w.machines) * 9 // with vacant slots between
	c := &machine{world: w, name: fmt.Sprint("m", slot), slot: slot, disk: newDisk(), stamps: newStamps()}
	c.address, w.config.Listed[slot], w.machines = c.name, c.name, append(w.machines, c)
	return c
}

func (w *world) after(delay time.Duration, do func()) {
	at := w.now + delay
	w.events = slices.Insert(w.events, sort.Search(len(w.events), func(i int) bool { return w.events[i].at <= at }), event{at, do})
}

func (w *world) runFor(span time.Duration) {
	end := w.now + span
	for last := len(w.events) - 1; last >= 0 && w.events[last].at <= end; last = len(w.events) - 1 {
		e := w.events[last]
		w.events, w.now = w.events[:last], e.at
		e.do()
	}
	w.now = end
}

// carry loses, repeats and delays a packet, now and then for long enough to outlast its sender's folder.
func (w *world) carry(from *machine, address string, packet []byte) {
	if packet[1] == batchKind {
		w.lastBatchAt = w.now
	} else {
		w.hellos++
	}
	to := w.twin
	if i := slices.IndexFunc(w.machines, func(c *machine) bool { return c.address == address }); i >= 0 {
		to = w.machines[i]
	}
	if to == nil || to.address != address || !w.calm && (w.cut[from.slot].has(to.slot) || w.chance(w.loss)) {
		return
	}
	if w.drops != nil && w.drops(from, to, packet) {
		return
	}
	for again := true; again; again = !w.calm && w.chance(w.repeats) {
		delay := w.latency + w.upTo(w.config.Jitter)
		if !w.calm && w.chance(3) {
			delay += w.upTo(3 * time.Second)
		}
		w.after(delay, func() { to.take(func(m *Member) { m.Receive(from.address, packet) }) })
	}
}
