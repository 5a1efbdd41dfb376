package scenario

import (
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/orders"
)

var workloadForm = form[Scenario]{arrayOf(anyOf(streamKeys.schema(), ordersKeys.schema())), readWorkload, writeStreams}

var streamKeys = mapping[Stream]{
	field("replicas", replicaListForm, func(s *Stream) *[]int { return &s.Replicas }, "where demand arrives; by default at all"),
	field("rate", rateForm, func(s *Stream) *Rate { return &s.Rate }, "the mean arrivals at each replica, such as 50/s").must(),
	section("spend", streamAmountForm(false), "the amount of each spend, drawn uniformly from a range"),
	section("deposit", streamAmountForm(true), "the amount of each deposit, drawn uniformly from a range"),
	field("from", durationForm, func(s *Stream) *time.Duration { return &s.From }, "when the stream starts"),
	field("until", durationForm, func(s *Stream) *time.Duration { return &s.Until }, "when the stream ends; by default at duration"),
	field("hold", holdForm, func(s *Stream) **Hold { return &s.Hold }, holdDoc),
}

const holdDoc = "each spend is held for a while, and then kept or released"

var holdForm = optional(mapping[Hold]{
	field("lasts", durationsForm, func(h *Hold) *Range[time.Duration] { return &h.Lasts }, "how long a hold lasts, such as 1m..10m").must(),
	field("released", chanceForm, func(h *Hold) *Chance { return &h.Released }, "the share of holds that are given back, such as 70%").mustUnless("kept"),
	section("kept", keptForm, "the share that is kept of each hold that is not released, such as 20%..100%"),
}.form(Hold{}))

var keptForm = form[Hold]{
	schema: sharesForm.schema,
	read: func(r *reader, n *node, hold *Hold) {
		kept := hold.Kept()
		sharesForm.read(r, n, &kept)
		hold.Unused = restOf(kept)
	},
	write: func(s *Scenario, hold *Hold) string { return sharesForm.write(s, new(hold.Kept())) },
}

func streamAmountForm(deposit bool) form[Stream] {
	return form[Stream]{
		schema: amountsForm.schema,
		read: func(r *reader, n *node, stream *Stream) {
			stream.Deposit = deposit
			amountsForm.read(r, n, &stream.Amount)
		},
		write: func(s *Scenario, stream *Stream) string { return amountsForm.write(s, &stream.Amount) },
	}.writtenIf(func(stream *Stream) bool { return stream.Deposit == deposit })
}

func readWorkload(r *reader, n *node, s *Scenario) {
	points := 0
	for _, item := range r.items(n) {
		if listed := item.Get("replicas"); listed != nil {
			points += len(listed.Items)
		} else {
			points += len(s.Replicas)
		}
		if points > maxArrivalPoints {
			r.fail(item, fmt.Sprintf("the replicas of all streams and files add up to more than the limit of %d", maxArrivalPoints),
				"merge streams, or list the replicas of each")
			return
		}
		if isOrders(item) {
			r.readOrders(item)
			continue
		}
		var stream Stream
		if item.Get("replicas") == nil {
			stream.Replicas = everyReplica(s)
		}
		if r.try(item, func() { readStream(r, item, &stream) }) {
			s.Streams = append(s.Streams, stream)
			r.nodes[inStreams] = append(r.nodes[inStreams], item)
		}
	}
	r.keepWaitingOrders()
	s.Orders = orders.Sort(s.Orders)
}

func isOrders(item *node) bool { return item.Get("file") != nil || item.Get("columns") != nil }

func everyReplica(s *Scenario) []int {
	all := make([]int, len(s.Replicas))
	for i := range all {
		all[i] = i
	}
	return all
}

func readStream(r *reader, n *node, stream *Stream) {
	if n.Kind != yamltree.Map {
		r.wrongShape(n, "a stream or a file", "write it like {rate: 50/s, spend: 1..5}")
		return
	}
	if r.try(n, func() { streamKeys.read(r, n, stream) }) && r.atMostOne(n, "spend", "deposit") == "" {
		r.fail(n, "the stream has no amount", "add spend or deposit, such as spend: 1..5")
	}
}

func writeStreams(_, s *Scenario) string {
	implied := Stream{Replicas: everyReplica(s), Until: s.Duration}
	lines := make([]string, len(s.Streams))
	for i := range lines {
		lines[i] = braces(streamKeys.pairs(s, &s.Streams[i], &implied))
	}
	return indented("  - ", lines)
}

// settleDuration derives the duration if the file gives none, and ends the streams by then.
func (r *reader) settleDuration() {
	s := r.s
	if !r.durationGiven {
		s.Duration = min(lastTime(s), maxTime) // a later time is reported where it stands
	}
	for i := range s.Streams {
		stream := &s.Streams[i]
		until := r.nodes[inStreams][i].Get("until")
		if until != nil && r.durationGiven && stream.Until > s.Duration {
			r.note("the stream on line %d ends at the duration of %s, before its until", until.Line, quantity.FormatDuration(s.Duration))
			until = nil
		}
		if until == nil {
			stream.Until = s.Duration
		}
	}
	r.fitOutages()
	if s.Duration == 0 && s.Faults != (Faults{}) {
		r.note("the duration is 0s, which leaves no time for faults")
	}
}

func lastTime(s *Scenario) (last time.Duration) {
	if len(s.Script) > 0 {
		last = max(last, s.Script[len(s.Script)-1].At)
	}
	if len(s.Orders) > 0 {
		last = max(last, s.Orders[len(s.Orders)-1].At)
	}
	for _, stream := range s.Streams {
		last = max(last, stream.Until)
	}
	return last
}
