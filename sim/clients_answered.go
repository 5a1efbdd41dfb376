package sim

import (
	"fmt"
	"time"
)

// timeLeft returns how long a replica has yet to answer a pending request. Below 0, answered has failed.
func (c *clients) timeLeft(h *host, r *request) time.Duration {
	return h.answerTime - (h.runningTime(c.run.now) - r.waitingSince)
}

func (c *clients) reportOverdue(h *host, r *request) {
	c.run.judge(Answered, fmt.Sprintf("%s has left a %s of %d unanswered for %s of its running time, with a timeout of %s",
		c.run.name(h.replica), r.Type, r.Amount, h.runningTime(c.run.now)-r.waitingSince, c.run.sc.Timeout))
}

// watchOldest makes sure of a look at a replica's oldest request once that is
// overdue, for a node that would never answer it.
func (c *clients) watchOldest(h *host) {
	if h.desk.watched || h.desk.pending.Len() == 0 || h.paused() {
		return
	}
	oldest := h.desk.pending.At(0)
	left := c.timeLeft(h, oldest)
	if left < 0 {
		c.reportOverdue(h, oldest)
		return
	}
	h.desk.watched = true
	c.run.schedule(c.run.now+left+1, task{kind: answerDue, to: int32(h.replica)})
}

// lookForOverdue is that look.
func (c *clients) lookForOverdue(h *host) {
	h.desk.watched = false
	c.run.stepping = h.replica // so that a violation names it
	c.watchOldest(h)
}
