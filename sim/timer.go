package sim

import (
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// farthestTimer keeps sums of times from overflowing. No run is that long.
const farthestTimer = time.Duration(1 << 61)

func (w *world) setTimer(h *host, timer node.Timer) {
	after := min(max(timer.After, 0), farthestTimer)
	e := w.queue.add(w.now + h.clock.realTime(after))
	e.kind, e.to, e.epoch, e.value, e.due = timerDue, int32(h.replica), h.epoch, int64(timer.ID), w.input.Now+after
}

// setDrift changes the pace of a clock, and with it when its timers are due.
func (w *world) setDrift(h *host, drift scenario.Chance) {
	h.clock.setDrift(w.now, drift)
	now := h.clock.count(w.now) - h.clock.bootTicks
	var timers []event
	for e := range w.queue.later() {
		if e.kind == timerDue && int(e.to) == h.replica && e.epoch == h.epoch {
			timers, e.kind = append(timers, *e), nothingDue
		}
	}
	for _, timer := range timers {
		*w.queue.add(w.now + h.clock.realTime(max(timer.due-now, 0))) = timer
	}
}

func (w *world) fireTimer(e *event) {
	switch h := &w.hosts[e.to]; {
	case e.epoch != h.epoch:
	case h.paused():
		timer := *e
		w.postpone(h, func() { w.fireTimer(&timer) })
	default:
		if w.Observe != nil {
			w.emitAt(h, Event{Kind: EventTimer})
		}
		h.wakeups++
		w.input.Kind, w.input.Timer = node.TimerFired, uint64(e.value)
		w.feed(h)
	}
}
