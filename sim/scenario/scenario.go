// Package scenario reads a scenario file, and the data files that it names,
// into a validated [Scenario]. docs/scenario.md describes the format.
package scenario

import "time"

// Version is the newest scenario format that this build reads, and the one it writes.
const Version = 1

// MaxTotal bounds every amount, and the sum of all that a scenario holds,
// deposits or requests, so that a JSON reader with doubles loses no digit.
const MaxTotal = 1<<53 - 1

// Scenario is a world to simulate, with every default filled in. It refers to a
// replica by its index in Replicas. Runs only read it, so they may share one.
type Scenario struct {
	Name     string
	Initial  int64
	Floor    int64
	Replicas []Replica
	Design   Choice
	Policy   Choice
	// Timeout is how long a replica may take to answer a request.
	Timeout time.Duration
	// Duration is when demand and new faults end. Steps and orders at exactly
	// this time still happen.
	Duration time.Duration
	// GossipEvery is how long a replica gathers news before it passes it on.
	GossipEvery time.Duration
	GossipScope Scope
	// DiskSync is how long a write takes to become durable.
	DiskSync time.Duration
	Network  Network
	Streams  []Stream
	// Orders is the recorded demand of all files, in order of time.
	Orders []Order
	Faults Faults
	// Script is in order of time; steps at one time keep the file's order.
	Script []Step
	// Drain ends the run by spending whatever each replica holds, so that
	// fabricated budget shows as an overdraft.
	Drain  bool
	Expect Expect
	// Sources says what was read from each data file, and Notes what the reader
	// assumed or left out. Neither affects a run.
	Sources []Source
	Notes   []string
	// Probe says when to check that a design which claims to be available is.
	Probe   Probe
	Clients Clients
	// Counters is empty unless the orders name their counters.
	Counters []Counter
	// Holds are those of Orders.
	Holds []Hold
	// Split weighs the replicas' shares in each of Counters that starts at another value than Initial. Nil is an even split.
	Split []int64
	// Period, if above zero, is how often every counter starts again from its first value.
	// Periods may differ in length: see [Scenario.PeriodSpan].
	Period   time.Duration
	Calendar Calendar `json:",omitzero"`
	// Part is set if this is a part of a larger scenario. Parts differ in all their luck but the outages.
	Part Part
	// Abridged is for a catalogue that is run for its sales, and not to find bugs. Its counters skip the
	// crashes that come and go while they are idle, and a sweep runs only a sample of them twice. No file sets it.
	Abridged bool `json:",omitzero"`
}

// Counter is one of a catalogue of independent counters, which share the floor.
type Counter struct {
	Name    string
	Initial int64
}

// Hold makes a spend tentative: one that is served lasts a while, and is then
// kept or, by a chance, released.
type Hold struct {
	Lasts    Range[time.Duration]
	Released Chance
	// Unused is the share that is given back of a hold that is not released, rounded down to
	// whole units. A file gives the other share, as kept.
	Unused Range[Chance]
}

// Kept returns the share of a hold that is sold, unless it is released.
func (h Hold) Kept() Range[Chance] { return restOf(h.Unused) }

func restOf(share Range[Chance]) Range[Chance] {
	return Range[Chance]{Certain - share.Max, Certain - share.Min}
}

// Probe is when the run makes a spend of its own, of all the budget within reach.
type Probe uint8

// The times of a probe, spelled none, early and late in a file.
const (
	NoProbe    Probe = iota
	EarlyProbe       // soon after faults end, while views may be out of date
	LateProbe        // once the cluster has converged
)

// Scope is whose news a replica keeps and passes on.
type Scope uint8

// The scopes, spelled all and neighbours in a file.
const (
	ClusterScope Scope = iota
	NeighbourScope
)

// Replica is a place where the counter can be spent, with its first budget.
type Replica struct {
	Name   string
	Budget int64
}

// Choice names a design or a policy. Whoever runs the scenario looks the name
// up and reads the settings; At lets them point to the line of a mistake.
type Choice struct {
	Name string
	// Settings holds a nested one, such as weights: {a: 3}, under "weights.a".
	Settings map[string]string
	At       Position
}

// Position is a place in a file. Lines and columns count from 1; 0 is unknown.
type Position struct {
	File         string
	Line, Column int
}

// Network is the links, and what can happen to a message on any of them.
type Network struct {
	// Links may join a pair more than once, and need not connect all replicas.
	Links []Link
	// Jitter is the most that is added to a link's latency, uniformly from 0.
	Jitter time.Duration
	// Margin is delay that nodes allow for beyond Jitter, though the network adds
	// none. A shrunk failure keeps its timeouts by it, once its jitter is scripted.
	Margin    time.Duration
	Loss      Chance
	Duplicate Chance
	// Encode has each message go through its design's byte encoding, if there is one.
	Encode bool
}

// Link carries messages both ways between two replicas.
type Link struct {
	A, B       int
	AToB, BToA time.Duration
}

// Chance is a probability, or any other share, in parts per billion.
type Chance int64

// Certain is the Chance of what always happens.
const Certain Chance = 1_000_000_000

// Range is the values from Min to Max, both included.
type Range[T ~int64] struct{ Min, Max T }

// Rate is Count arrivals in each Per, on average.
type Rate struct {
	Count int64
	Per   time.Duration
}

// Stream is Poisson demand that arrives at each of its replicas at Rate.
type Stream struct {
	Replicas []int
	Rate     Rate
	Amount   Range[int64]
	// Deposit makes the arrivals deposits instead of spends.
	Deposit     bool
	From, Until time.Duration
	// Hold, if set, applies to each spend.
	Hold *Hold
}

// Order is one row of recorded demand.
type Order struct {
	At      time.Duration
	Amount  int64
	Replica int32
	Deposit bool
	// Hold is 0 for none, or else 1 + an index in Scenario.Holds. A deposit has none.
	Hold uint8
	// Counter is an index in Scenario.Counters, or 0 if that is empty.
	Counter int32
	// Basket is 0 for none. Spends that were ordered together share a number; these count from 1, with no gap.
	Basket int32
}

// Expect is what must be true of a run, beside the invariants.
type Expect struct {
	// MaxAvoidable limits avoidable refusals, as a share of the units requested.
	MaxAvoidable *Chance
	// MaxP99 limits the 99th percentile of the latency of served spends.
	MaxP99 *time.Duration
	// Violation names an invariant that must break; the run then passes.
	Violation string
	// MaxLost limits the units that the ideal counter sells and the design does not, as a share of all that it sells.
	MaxLost *Chance
	// MaxAnswerP99 limits the 99th percentile of the wait for an order's last answer, served or not.
	MaxAnswerP99 *time.Duration
}
