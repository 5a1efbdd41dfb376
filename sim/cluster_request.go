package sim

import "github.com/escrowsim/escrowsim/model/node"

// submit sends a request of [clients.newRequest] to its replica.
func (c *cluster) submit(h *host, r *request) {
	reached := c.clients.submit(h, r)
	if reached {
		c.present(h, r)
	}
}

// present gives a pending request to a running process, at once or when its pause ends.
func (c *cluster) present(h *host, r *request) {
	r.waitingSince = h.runningTime(c.run.now)
	r.wakeups = h.wakeups
	if !h.paused() {
		c.hand(h, r)
		c.clients.watchOldest(h)
		return
	}
	c.clients.watchPaused(h, r)
	op, epoch := r.Op, h.epoch
	c.postpone(h, func() {
		if r := h.desk.findOpen(op); r != nil && epoch == h.epoch {
			c.hand(h, r)
		}
	})
}

// hand is feed for a request. It also notes whether the node paid from its own balance.
func (c *cluster) hand(h *host, r *request) {
	c.run.traffic.Request(c.run.now)
	c.input.Kind = node.Requested
	c.input.Request = r.Request
	c.input.Request.Oldest = h.desk.oldest()
	r.metHalt = h.page.Halted()
	before := h.page.Balance()
	c.stepNode(h)
	r.debited = before-h.page.Balance() >= r.Amount
	c.carryOut(h)
	c.syncInstantly(h)
}

// attempt makes the next attempt of an order.
func (c *cluster) attempt(place int) {
	h, r := c.clients.attempt(place)
	if r != nil {
		c.present(h, r)
	}
}

// releaseHold gives back the units of a hold that has ended.
func (c *cluster) releaseHold(h *host, amount int64, of *hold) {
	r := c.clients.release(h, amount, of)
	if r != nil {
		c.present(h, r)
	}
}

// retry sends again what crashes have left unanswered at a replica, each request as a step.
// It reports whether there was any.
func (c *cluster) retry(h *host) (retried bool) {
	for len(h.desk.unanswered) > 0 && h.takesClients() {
		if retried {
			c.nextStep()
		}
		retried = true
		c.present(h, c.clients.retryOldest(h))
	}
	return retried
}

// retryByChance makes the retry that was drawn when a replica restarted.
func (c *cluster) retryByChance(h *host) {
	if c.run.now > c.run.sc.Duration {
		return
	}
	retried := c.retry(h)
	c.run.struck.Retried = c.run.struck.Retried || retried
}
