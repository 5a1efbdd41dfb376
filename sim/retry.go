package sim

import (
	"slices"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/model/node"
)

// keepForRetry remembers, in order of op, a request that a crash left unanswered.
func (w *world) keepForRetry(h *host, r request) {
	if !w.faults.retries {
		return
	}
	i := len(h.unanswered)
	for i > 0 && h.unanswered[i-1].Op > r.Op {
		i--
	}
	h.unanswered = slices.Insert(h.unanswered, i, r)
}

// drawRetry decides whether the clients of a replica that has just restarted try again.
func (w *world) drawRetry(h *host) {
	retries, draws := &w.sc.Faults.Retries, &w.faults.retryRandom
	switch {
	case len(h.unanswered) == 0 || retries.Chance == 0:
	case draws.Chance(int64(retries.Chance)):
		after := random.Between(draws, retries.After.Min, retries.After.Max)
		*w.queue.add(w.now + after) = event{kind: retryDue, to: int32(h.replica)}
	case !w.script.retries:
		w.giveUpUnanswered(h)
	}
}

// giveUpUnanswered ends the wait of the clients that a crash left, so the node may forget their requests.
func (w *world) giveUpUnanswered(h *host) {
	for i := range h.unanswered {
		if r := &h.unanswered[i]; r.Type == node.Spend && !r.probe {
			w.stats.otherWaits.add(r.waited)
		}
	}
	h.unanswered = nil
}

func (w *world) retryDrawn(e *event) {
	if w.now <= w.sc.Duration && w.retry(&w.hosts[e.to]) {
		w.faults.struck.retried = true
	}
}

// retry sends a replica's unanswered requests again, and reports whether it had any.
func (w *world) retry(h *host) (retried bool) {
	for len(h.unanswered) > 0 && w.takesClients(h) {
		if retried {
			w.check()
			w.step++
		}
		r := h.unanswered[0]
		h.unanswered, retried = h.unanswered[1:], true
		if r.Type == node.Spend {
			w.stats.replicas[r.home].Unanswered.remove(r.Amount)
			w.stats.retries++
		}
		w.resend(h, r)
	}
	return retried
}

// resend gives a running process a request that was left unanswered, under the same op.
func (w *world) resend(h *host, r request) {
	w.notice(retryAfterCrash, r.crashed)
	w.notice(releaseAfterCrash, r.crashed && r.release)
	r.crashed, r.answered = false, false
	w.ledger.reopen(&r)
	w.emitAt(h, r.event(EventRetry))
	w.present(h, w.pendAgain(h, r))
}

// pendAgain puts a request back among the pending, in order of op.
func (w *world) pendAgain(h *host, r request) *request {
	if old := h.place(r.Op); old != nil { // it was answered, behind one that is still open
		*old = r
		return old
	}
	i := h.pending.Len()
	for w.addPending(h); i > 0 && h.pending.At(i-1).Op > r.Op; i-- {
		*h.pending.At(i) = *h.pending.At(i - 1)
	}
	*h.pending.At(i) = r
	return h.pending.At(i)
}
