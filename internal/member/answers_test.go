package member

import (
	"errors"
	"slices"

	"github.com/escrowsim/escrowsim/model"
)

// checkAnswer holds an answer against the truth about the member that gives it.
func (c *machine) checkAnswer(r *Request) {
	if waited := c.now - r.Caller.(*caller).since; waited > c.config.Timeout+c.config.DiskSync {
		c.fail("%s answers after %v: %+v", c.address, waited, r.Result)
	}
	isOrder := r.Kind == Spend || r.Kind == Deposit
	isSoldOut := errors.Is(r.Err, ErrSoldOut)
	if !isOrder || r.Replayed || r.Err != nil && !isSoldOut {
		return
	}
	if !c.member.admission.serves {
		c.fail("%s decides a request before it may serve", c.address)
	}
	if isSoldOut && r.Period == 0 {
		c.checkSoldOut(r)
		c.checkNotParked(r)
	} else if r.Kind == Deposit && r.Key != "" {
		c.checkTried(r.Key)
	}
}

// coveredSpend returns the one input of a round, if that is a spend which the member can pay for, with no other ahead of it.
func (c *machine) coveredSpend(inbox []input) *Request {
	if len(inbox) != 1 || len(c.open) != 1 || inbox[0].request == nil || c.member.phase() != Serving || c.config.Policy.Name == "diffuse" {
		return nil
	}
	r := inbox[0].request
	if r.Kind != Spend || r.Period != 0 || r.Hold > 0 || isShelf(r.Name) || r.Amount > c.books.balance(r.Name) {
		return nil
	}
	return r
}

// checkServedAtOnce is the point of escrow: whatever has become of the peers, such a spend does not wait.
func (c *machine) checkServedAtOnce(r *Request) {
	if r != nil && (slices.Contains(c.open, r) || errors.Is(r.Err, ErrUnavailable) || errors.Is(r.Err, ErrSoldOut) && !r.Replayed) {
		c.fail("%s could pay %d of %s, and gives %v", c.address, r.Amount, r.Name, r.Err)
	}
}

// checkNotParked forbids a final refusal for want of units that a basket had all through the round, and may yet give back.
func (c *machine) checkNotParked(r *Request) {
	var units int64
	for key, line := range c.parkedBefore {
		if line.Counter == r.Name && c.books.parked[key] != nil {
			units += line.Taken
		}
	}
	c.require(units < r.Amount, "%s takes %s for sold out, and a basket that is not decided has %d of it", c.address, r.Name, units)
}

// longKnown is time enough for a member to find that its news has not been acknowledged.
const longKnown = 1500 * ms

// checkSoldOut requires that the member lacks no deposit which a peer had long had when it last greeted it,
// unless the answer names that peer, the peer has spoken of the counter, or the deposit would not have been enough.
func (c *machine) checkSoldOut(r *Request) {
	view := c.books.account(r.Name).view
	for slot := range c.member.cluster.peers.all {
		hello := c.proof.greetings[slot]
		if hello == nil || !hello.listens || hello.digest != c.member.cluster.digest || c.ledger.isForked(hello.books.identity) {
			continue
		}
		known := totalIn(view, hello.books.identity, model.Deposited)
		missed := hello.books.account(r.Name).depositedBy(hello.sentAt-longKnown) - known
		if missed >= r.Amount && !slices.Contains(r.Unheard, hello.from.name) {
			c.fail("%s takes %s for sold out, and lacks %d that %s has had for over %v", c.address, r.Name, missed, hello.from.name, longKnown)
		}
	}
}
