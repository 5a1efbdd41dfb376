package sim

import (
	"slices"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/seeds"
	"github.com/escrowsim/escrowsim/sim/internal/situation"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// crashRetries says who may send a request again that a crash left unanswered, once its own
// client has stopped: the script, or chance.
type crashRetries struct {
	scripted bool // some step does
	possible bool // by a step or by chance
	draws    random.Stream
}

func (c *crashRetries) init(r *run) {
	c.scripted = slices.ContainsFunc(r.sc.Script, isRetry)
	c.possible = c.scripted || r.sc.Faults.Retries.Chance > 0
	c.draws = random.New(r.partSeed, seeds.Retries)
}

func isRetry(step scenario.Step) bool { return step.Action == scenario.Retry }

func (c *clients) keepForRetry(h *host, r request) {
	if c.retries.possible {
		h.desk.keepUnanswered(r)
	}
}

// drawRetry decides whether the clients of a replica that has just restarted try again.
func (c *clients) drawRetry(h *host) {
	settings := &c.run.sc.Faults.Retries
	if len(h.desk.unanswered) == 0 || settings.Chance == 0 {
		return
	}
	retries := c.retries.draws.Chance(int64(settings.Chance))
	if retries {
		after := random.Between(&c.retries.draws, settings.After.Min, settings.After.Max)
		c.run.schedule(c.run.now+after, task{kind: retryDue, to: int32(h.replica)})
	} else if !c.retries.scripted {
		c.giveUpUnanswered(h)
	}
}

// giveUpUnanswered ends the wait of the clients that a crash left, so the node may forget their requests.
func (c *clients) giveUpUnanswered(h *host) {
	for i := range h.desk.unanswered {
		if r := &h.desk.unanswered[i]; r.Type == node.Spend && !r.probe {
			c.stats.otherWaits.Add(r.waited)
		}
	}
	h.desk.unanswered = nil
}

// forgetDisk is told that a replica's disk is gone, and with it all memory of what a crash left.
func (c *clients) forgetDisk(h *host) {
	h.desk.awaited = nil
	c.giveUpUnanswered(h)
}

// retryOldest opens the first of a replica's unanswered requests again, and returns it.
func (c *clients) retryOldest(h *host) *request {
	r := h.desk.unanswered[0]
	h.desk.unanswered = h.desk.unanswered[1:]
	if r.Type == node.Spend {
		c.stats.replicas[r.home].Unanswered.remove(r.Amount)
		c.stats.retries++
	}
	return c.reopen(h, r)
}

// reopen makes a request that was left unanswered pending again, under the same op.
func (c *clients) reopen(h *host, r request) *request {
	c.run.situations.Notice(situation.RetryAfterCrash, r.crashed)
	c.run.situations.Notice(situation.ReleaseAfterCrash, r.crashed && r.isRelease())
	r.crashed, r.answered = false, false
	c.ledger.Reopen(&r.Request)
	c.run.emitAt(h, r.event(EventRetry))
	if old := h.desk.find(r.Op); old != nil { // it was answered, behind one that is still open
		*old = r
		return old
	}
	c.run.waiting++
	return h.desk.insert(r)
}
