// Package trace writes the events of a run as JSON lines, in constant memory.
// docs/output.md lists the kinds and their fields.
package trace

import (
	"encoding/json"
	"io"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// flushAt is the size of a write.
const flushAt = 1 << 18

// Writer turns events into lines.
type Writer struct {
	out    io.Writer
	err    error // the first that out gave
	sc     *scenario.Scenario
	names  []string          // as JSON strings
	quoted map[string]string // the same for the first reasons, which recur
	lines  text              // that are yet to be written

	// A step has several lines, and each begins with head. Digits are much of a trace's cost.
	head text
	step int64
	time time.Duration
}

// NewWriter returns a Writer for runs of a scenario.
func NewWriter(out io.Writer, sc *scenario.Scenario) *Writer {
	w := &Writer{out: out, sc: sc, quoted: map[string]string{}, step: -1}
	for _, replica := range sc.Replicas {
		w.names = append(w.names, quote(replica.Name))
	}
	return w
}

// Flush writes what is buffered, and returns the first error of all writes.
func (w *Writer) Flush() error {
	if w.err == nil && len(w.lines) > 0 {
		_, w.err = w.out.Write(w.lines)
	}
	w.lines = w.lines[:0]
	return w.err
}

// Observe writes one event.
func (w *Writer) Observe(e *sim.Event) {
	if e.Kind == sim.EventAccounts {
		return
	}
	if e.Step != w.step || e.Time != w.time {
		w.step = e.Step
		w.time = e.Time
		w.head = w.head[:0].number(`{"step":`, e.Step).number(`,"time_ns":`, int64(e.Time)).raw(`,"kind":"`, "")
	}
	t := w.lines
	t = append(t, w.head...)
	switch e.Kind {
	case sim.EventRequest, sim.EventRetry, sim.EventAnswer:
		t = w.client(t, e)
	case sim.EventSend, sim.EventDuplicate, sim.EventDeliver, sim.EventDrop:
		t = append(t, e.Kind...).number(`","msg":`, e.Msg).raw(`,"from":`, w.names[e.Replica]).raw(`,"to":`, w.names[e.Peer])
		t = t.word(`,"class":"`, e.Class.String()).word(`,"reason":"`, e.Reason)
	case sim.EventPartition, sim.EventHeal, sim.EventCut, sim.EventMend, sim.EventSettle, sim.EventViolation:
		t = w.world(t, e)
	default:
		t = w.process(t, e)
	}
	t = t.flag(`,"lifted":true`, e.Lifted)
	if e.Part.Period > 0 {
		t = t.number(`,"period":`, e.Part.Period)
	}
	w.lines = t.raw("}\n", "")
	if len(w.lines) >= flushAt {
		_ = w.Flush() // the last call reports it
	}
}

func (w *Writer) client(t text, e *sim.Event) text {
	// A grant is an operator's act, so it stays apart from what clients ask and are told.
	// So does a probe.
	isGrant := e.Request.Type == node.Grant
	t = t.flag("grant_", isGrant).flag("probe_", e.Probe)
	t = append(t, e.Kind...).number(`","op":`, int64(e.Request.Op)).raw(`,"replica":`, w.names[e.Replica])
	if isGrant {
		t = t.raw(`,"to":`, w.names[e.Request.To])
	}
	t = t.word(`,"type":"`, e.Request.Type.String()).number(`,"amount":`, e.Request.Amount)
	if e.Kind == sim.EventAnswer {
		t = t.word(`,"outcome":"`, e.Outcome.String()).word(`,"cause":"`, string(e.Cause))
		t = w.free(t, `,"reason":`, e.Reason)
	}
	if e.Attempt > 0 {
		t = t.number(`,"order":`, int64(e.Order)).number(`,"attempt":`, int64(e.Attempt))
	}
	t = t.flag(`,"superseded":true`, e.Superseded)
	if e.Release {
		t = t.number(`,"release":true,"hold":`, int64(e.Hold))
	}
	if e.GivenBack > 0 {
		t = t.number(`,"gives_back":`, e.GivenBack).number(`,"after_ns":`, int64(e.HeldFor))
	}
	return t
}

func (w *Writer) world(t text, e *sim.Event) text {
	t = append(append(t, e.Kind...), '"')
	switch e.Kind {
	case sim.EventPartition, sim.EventHeal:
		t = append(t, `,"groups":`...)
		for i, group := range e.Groups {
			t = append(t, "[,"[min(i, 1)])
			for j, replica := range group {
				t = append(append(t, "[,"[min(j, 1)]), w.names[replica]...)
			}
			t = append(t, ']')
		}
		return append(t, ']')
	case sim.EventCut, sim.EventMend:
		return t.raw(`,"from":`, w.names[e.Replica]).raw(`,"to":`, w.names[e.Peer])
	case sim.EventViolation:
		return w.free(t.word(`,"invariant":"`, string(e.Violation.Invariant)), `,"detail":`, e.Violation.Detail)
	}
	return t
}

func (w *Writer) process(t text, e *sim.Event) text {
	t = append(t, e.Kind...).raw(`","replica":`, w.names[e.Replica])
	switch e.Kind {
	case sim.EventStart:
		return w.free(t.number(`,"version":`, sim.ResultVersion), `,"counter":`, e.Part.Counter)
	case sim.EventBalance:
		return t.number(`,"balance":`, e.Amount)
	case sim.EventStore:
		return t.number(`,"bytes":`, e.Amount)
	case sim.EventCrash:
		return t.number(`,"writes_lost":`, e.Amount)
	case sim.EventRestart:
		return w.free(t, `,"identity":`, sim.IdentityName(w.sc, e.Identity)).word(`,"disk":"`, e.Reason)
	case sim.EventDamage:
		return t.word(`,"damage":"`, e.Reason)
	case sim.EventHalt:
		return w.free(t, `,"reason":`, e.Reason)
	case sim.EventJump:
		return t.number(`,"by_ns":`, int64(e.By))
	case sim.EventDrift:
		return t.number(`,"parts_per_billion":`, e.Amount)
	}
	return t
}

// free appends text that may need escaping, unless it is empty.
func (w *Writer) free(t text, key, value string) text {
	const mostKept, longestKept = 256, 64
	if value == "" {
		return t
	}
	quoted, known := w.quoted[value]
	if !known {
		quoted = quote(value)
		if len(w.quoted) < mostKept && len(value) <= longestKept {
			w.quoted[value] = quoted
		}
	}
	return t.raw(key, quoted)
}

func quote(value string) string {
	quoted, _ := json.Marshal(value) // a string always encodes
	return string(quoted)
}
