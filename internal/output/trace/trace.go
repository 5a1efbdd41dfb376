// Package trace writes the events of a run as JSON lines, in constant memory.
// docs/output.md lists the kinds and their fields.
package trace

import (
	"bufio"
	"encoding/json"
	"io"
	"strconv"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Writer turns events into lines.
type Writer struct {
	out   *bufio.Writer
	sc    *scenario.Scenario
	names [][]byte // as JSON strings
	line  []byte
}

// NewWriter returns a Writer for runs of a scenario.
func NewWriter(out io.Writer, sc *scenario.Scenario) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, 1<<16), sc: sc}
	for _, replica := range sc.Replicas {
		w.names = append(w.names, quote(replica.Name))
	}
	return w
}

// Flush writes what is buffered, and returns the first error of all writes.
func (w *Writer) Flush() error { return w.out.Flush() }

// Observe writes one event.
func (w *Writer) Observe(e *sim.Event) {
	w.line = strconv.AppendInt(append(w.line[:0], `{"step":`...), e.Step, 10)
	w.number("time_ns", int64(e.Time))
	switch e.Kind {
	case sim.EventRequest, sim.EventRetry, sim.EventAnswer:
		w.client(e)
	case sim.EventSend, sim.EventDuplicate, sim.EventDeliver, sim.EventDrop:
		w.word("kind", string(e.Kind))
		w.number("msg", e.Msg)
		w.name("from", e.Replica)
		w.name("to", e.Peer)
		w.word("class", e.Class.String())
		w.text("reason", e.Reason)
	case sim.EventPartition, sim.EventHeal, sim.EventCut, sim.EventMend, sim.EventSettle, sim.EventViolation:
		w.world(e)
	case sim.EventAccounts:
		return
	default:
		w.process(e)
	}
	if e.Part.Period > 0 {
		w.number("period", e.Part.Period)
	}
	w.line = append(w.line, "}\n"...)
	_, _ = w.out.Write(w.line) // Flush reports it
}

func (w *Writer) client(e *sim.Event) {
	// A grant is an operator's act, so it stays apart from what clients ask and are told.
	// So does a probe.
	kind, isGrant := string(e.Kind), e.Request.Type == node.Grant
	if isGrant {
		kind = "grant_" + kind
	} else if e.Probe {
		kind = "probe_" + kind
	}
	w.word("kind", kind)
	w.number("op", int64(e.Request.Op))
	w.name("replica", e.Replica)
	if isGrant {
		w.name("to", e.Request.To)
	}
	w.word("type", e.Request.Type.String())
	w.number("amount", e.Request.Amount)
	if e.Kind == sim.EventAnswer {
		w.word("outcome", e.Outcome.String())
		w.word("cause", string(e.Cause))
		w.text("reason", e.Reason)
	}
	if e.Attempt > 0 {
		w.number("order", int64(e.Order))
		w.number("attempt", int64(e.Attempt))
	}
	w.flag("superseded", e.Superseded)
	w.flag("release", e.Release)
}

func (w *Writer) world(e *sim.Event) {
	w.word("kind", string(e.Kind))
	switch e.Kind {
	case sim.EventPartition, sim.EventHeal:
		w.key("groups")
		for i, group := range e.Groups {
			w.line = append(w.line, "[,"[min(i, 1)])
			for j, replica := range group {
				w.line = append(append(w.line, "[,"[min(j, 1)]), w.names[replica]...)
			}
			w.line = append(w.line, ']')
		}
		w.line = append(w.line, ']')
	case sim.EventCut, sim.EventMend:
		w.name("from", e.Replica)
		w.name("to", e.Peer)
	case sim.EventViolation:
		w.word("invariant", string(e.Violation.Invariant))
		w.text("detail", e.Violation.Detail)
	}
}

func (w *Writer) process(e *sim.Event) {
	w.word("kind", string(e.Kind))
	w.name("replica", e.Replica)
	switch e.Kind {
	case sim.EventStart:
		w.number("version", sim.ResultVersion)
		w.text("counter", e.Part.Counter)
	case sim.EventBalance:
		w.number("balance", e.Amount)
	case sim.EventStore:
		w.number("bytes", e.Amount)
	case sim.EventCrash:
		w.number("writes_lost", e.Amount)
	case sim.EventRestart:
		w.text("identity", sim.IdentityName(w.sc, e.Identity))
		w.word("disk", e.Reason)
	case sim.EventDamage:
		w.word("damage", e.Reason)
	case sim.EventHalt:
		w.text("reason", e.Reason)
	case sim.EventJump:
		w.number("by_ns", int64(e.By))
	case sim.EventDrift:
		w.number("parts_per_billion", e.Amount)
	}
}

func (w *Writer) key(key string) {
	w.line = append(append(append(w.line, ',', '"'), key...), '"', ':')
}

func (w *Writer) number(key string, value int64) {
	w.key(key)
	w.line = strconv.AppendInt(w.line, value, 10)
}

func (w *Writer) flag(key string, set bool) {
	if set {
		w.key(key)
		w.line = append(w.line, "true"...)
	}
}

func (w *Writer) name(key string, replica int) {
	w.key(key)
	w.line = append(w.line, w.names[replica]...)
}

// word writes one of the simulator's own words, which need no escaping. Like
// text, it leaves an empty value out.
func (w *Writer) word(key, value string) {
	if value != "" {
		w.key(key)
		w.line = append(append(append(w.line, '"'), value...), '"')
	}
}

func (w *Writer) text(key, value string) {
	if value != "" {
		w.key(key)
		w.line = append(w.line, quote(value)...)
	}
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}
