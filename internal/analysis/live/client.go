package live

import (
	"context"
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/live/loopback"
	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// client makes one order as a simulated client does, with all attempts at a spend under one key.
type client struct {
	*performance
	*step
	id       int
	backoffs random.Stream
	// round is the members that it tries in turn.
	round []int
}

func (f *performance) newClient(id int, s *step) *client {
	c := &client{performance: f, step: s, id: id, backoffs: random.New(f.Simulated.Seed, uint64(id)+1), round: []int{s.replica}}
	if f.sc.Clients.Failover == scenario.NearestFailover {
		c.round = f.links.nearest(s.replica)
		c.round = c.round[:min(len(c.round), f.sc.Clients.Retries+1)]
	}
	return c
}

func (c *client) order(ctx context.Context) {
	began := c.now()
	c.lags.add(began - c.at)
	request := loopback.Request{Counter: counterName(c.counter), Amount: c.amount, Deposit: c.deposit}
	if !c.deposit { // a simulated deposit needs no peer, and nor does one without a key
		request.Key = fmt.Sprint("order-", c.id)
	}
	outcome, attempts := c.try(ctx, request, c.round, c.backOff)
	if c.deposit {
		return
	}
	released := outcome == loopback.Served && c.heldFor > 0
	if c.books.endOrder(c.amount, outcome, attempts, c.now()-began, released); released {
		c.release(ctx, request)
	}
}

// backOff returns the wait before the next attempt, if there is one.
func (c *client) backOff(attempts int) (wait time.Duration, again bool) {
	settings := &c.sc.Clients
	longest := settings.Backoff.Max
	if shortest := settings.Backoff.Min; shortest > 0 && shortest <= longest>>attempts {
		longest = shortest << attempts
	}
	wait = random.Between(&c.backoffs, settings.Backoff.Min, longest)
	return wait, attempts <= settings.Retries && c.now()+wait < c.settleAt
}

// release gives a hold back, unless it expires with its period first. It tries until that is
// taken, or until a cluster with no fault has long refused it.
func (c *client) release(ctx context.Context, request loopback.Request) {
	due, expires := c.now()+c.heldFor, c.counters[c.counter].expires
	if expires > 0 && due >= expires || !sleep(ctx, c.heldFor) {
		return
	}
	request.Deposit = true
	request.Key = ""
	round := c.round
	if c.lostBy(c.replica, due) {
		round = c.links.nearest(c.replica)
	}
	c.try(ctx, request, round, func(int) (time.Duration, bool) {
		wait := max(c.sc.Timeout/2, (c.now()-due)/8, time.Millisecond)
		return wait, c.now() < max(due, c.settleAt)+4*c.sc.Timeout && (expires == 0 || c.now()+wait < expires)
	})
}

// try returns how the order ended: Unknown and no refusal, if some attempt may have taken effect.
func (c *client) try(ctx context.Context, request loopback.Request, round []int, next func(attempts int) (time.Duration, bool)) (_ loopback.Outcome, attempts int) {
	unsure := map[int]bool{} // the members at which it may have
	for member := round[0]; ; {
		outcome, sent := c.attempt(ctx, member, request, len(round) > 1 && !request.Deposit)
		attempts++
		switch {
		case request.Deposit && outcome <= loopback.Unknown:
			c.books.enter(c.counter, sent, request.Amount)
		case !request.Deposit && outcome == loopback.Served:
			c.books.enter(c.counter, c.now(), -request.Amount)
		}
		switch outcome {
		case loopback.Unknown:
			unsure[member] = true
		case loopback.SoldOut: // a key that had been served there would have been found
			delete(unsure, member)
		}
		sleep(ctx, c.links.latency[member][c.replica])
		if outcome == loopback.Served || request.Deposit && outcome == loopback.Unknown { // again, it could be credited twice
			return outcome, attempts
		}
		if wait, again := next(attempts); outcome == loopback.SoldOut || !again || !sleep(ctx, wait) {
			if len(unsure) > 0 {
				outcome = loopback.Unknown
			}
			return outcome, attempts
		}
		member = round[attempts%len(round)]
	}
}

// attempt waits out a pause, unless the client could go elsewhere.
func (c *client) attempt(ctx context.Context, member int, request loopback.Request, impatient bool) (_ loopback.Outcome, sent time.Duration) {
	sleep(ctx, c.links.latency[c.replica][member])
	sent = c.now()
	patience := max(c.settleAt-sent, 0) + 2*c.sc.Timeout + 10*time.Second
	if impatient {
		patience = c.sc.Timeout + 50*time.Millisecond // in which a refusal at the timeout arrives
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	outcome, err := c.cluster.Send(ctx, member, request)
	if err != nil {
		c.abort(err)
	}
	return outcome, sent
}

func (p *Plan) lostBy(replica int, at time.Duration) bool {
	for _, s := range p.sc.Script {
		if s.Action == scenario.Lose && s.Replica == replica && s.At <= at {
			return true
		}
	}
	return false
}
