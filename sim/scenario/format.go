package scenario

import (
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// defaults is a scenario before its file is read.
var defaults = Scenario{
	Design:      Choice{Name: "escrow"},
	Policy:      Choice{Name: "on-demand"},
	Timeout:     2 * time.Second,
	GossipEvery: 100 * time.Millisecond,
	DiskSync:    time.Millisecond,
}

// scenarioKeys is the file format. Replicas, which network.file may supply, come
// before the keys that refer to them.
var scenarioKeys = mapping[Scenario]{
	section("$schema", checked[Scenario](schema{"type": "string"}, "scenario.schema.json", func(string) error { return nil }), "the JSON Schema, for an editor"),
	section("version", versionForm, "the version of the format"),
	field("name", textForm.writtenIf(func(name *string) bool { return *name != "" }),
		func(s *Scenario) *string { return &s.Name }, "the name in reports; by default the file's"),
	field("initial", wholeForm, func(s *Scenario) *int64 { return &s.Initial }, "the first value of the counter, or of each that has no row in stock").mustUnless("stock"),
	field("floor", wholeForm, func(s *Scenario) *int64 { return &s.Floor }, "the value that the counter must never fall below"),
	section("names", namesForm, "whether counters' names match whatever their case, or exactly, as in escrowd"),
	section("stock", stockForm, "a file with the first value of each counter"),
	section("replicas", replicasForm, "a count or a list of names, for an even split, or each name with its budget"),
	section("period", periodForm, "the counter starts again this often, and what is left expires; 1mo is a calendar month"),
	section("period_start", periodStartForm, "a date, or a time in the run, at which a period begins; by default midnight with dated orders, and else time 0"),
	field("design", choiceForm, func(s *Scenario) *Choice { return &s.Design }, "the protocol to simulate"),
	field("policy", choiceForm, func(s *Scenario) *Choice { return &s.Policy }, "when budget moves"),
	field("timeout", durationForm, func(s *Scenario) *time.Duration { return &s.Timeout }, "a request is answered within this"),
	section("duration", endForm, "when demand and new faults end; by default at the last step, order or until"),
	section("gossip", mapping[Scenario]{
		field("every", durationForm, func(s *Scenario) *time.Duration { return &s.GossipEvery }, "how long a replica gathers news before it passes it on"),
		field("scope", scopeForm, func(s *Scenario) *Scope { return &s.GossipScope }, "whose news a replica passes on"),
	}.form(defaults), "how replicas learn of each other's changes"),
	section("disk", mapping[Scenario]{
		field("sync", durationForm, func(s *Scenario) *time.Duration { return &s.DiskSync }, "how long a write takes to become durable"),
	}.form(defaults), "each replica's disk"),
	section("network", networkForm, "the links, and what can happen to a message"),
	section("split", splitForm, "how the first budgets are shared out: even, by demand, or by a weight for each replica"),
	section("workload", workloadForm, "streams of Poisson demand, and files of recorded demand"),
	field("clients", clientsForm, func(s *Scenario) *Clients { return &s.Clients }, "what a client does when it is not served"),
	field("faults", faultsForm, func(s *Scenario) *Faults { return &s.Faults }, "faults that strike at random"),
	section("script", scriptForm, "steps at fixed times"),
	field("drain", boolForm, func(s *Scenario) *bool { return &s.Drain }, "end by spending whatever each replica holds"),
	field("probe", oneOf[Probe](probeNames...), func(s *Scenario) *Probe { return &s.Probe }, "check availability with a lone spend, soon after faults end or once all has settled"),
	field("expect", expectKeys.form(Expect{}), func(s *Scenario) *Expect { return &s.Expect }, "what must be true of a run, beside the invariants"),
}

var expectKeys = mapping[Expect]{
	field("max_lost", optional(chanceForm), func(e *Expect) **Chance { return &e.MaxLost }, "the most sales lost, as a share of the units that the ideal counter sells"),
	field("max_answer_p99", optional(durationForm), func(e *Expect) **time.Duration { return &e.MaxAnswerP99 }, "the highest 99th percentile of the wait for any answer"),
	field("max_avoidable", optional(chanceForm), func(e *Expect) **Chance { return &e.MaxAvoidable }, "the most avoidable refusals, as a share of the units requested"),
	field("max_p99", optional(durationForm), func(e *Expect) **time.Duration { return &e.MaxP99 }, "the highest 99th percentile of the latency of served spends"),
	field("violation", form[string]{schema{"enum": invariantNames}, textForm.read, textForm.write},
		func(e *Expect) *string { return &e.Violation }, "an invariant that must break"),
}

// checked is the form of a value that is refused or else changes nothing.
func checked[T any](s schema, example string, check func(text string) error) form[T] {
	f := scalar(s, example, func(text string) (string, error) { return text, check(text) }, nil)
	return form[T]{
		schema: s,
		read:   func(r *reader, n *node, _ *T) { f.read(r, n, new(string)) },
		write:  func(*Scenario, *T) string { return "" },
	}
}

var versionForm = checked[Scenario](schema{"const": Version}, "1", func(text string) error {
	version, err := quantity.ParseWhole(text)
	if err == nil && version != Version {
		return wording.Wrong(fmt.Sprintf("the file is of version %d, and this build reads version %d", version, Version),
			"correct the version, or use a newer escrowsim")
	}
	return err
})

var (
	probeNames = []string{"none", "early", "late"}
	scopeNames = []string{"all", "neighbours"}
	scopeForm  = oneOf[Scope](scopeNames...).alsoSpelled("neighbors", NeighbourScope)
)

// endForm is the duration, which is left out where the script implies it.
var endForm = form[Scenario]{
	schema: durationForm.schema,
	read: func(r *reader, n *node, s *Scenario) {
		r.durationGiven = r.try(n, func() { durationForm.read(r, n, &s.Duration) })
	},
	write: func(_, s *Scenario) string {
		if len(s.Script) > 0 && s.Script[len(s.Script)-1].At == s.Duration {
			return ""
		}
		return quantity.FormatDuration(s.Duration)
	},
}
