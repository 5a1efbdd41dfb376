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

// holdsLast is so long that no hold expires, which none does in the simulator.
const holdsLast = 24 * maxLength

func (c *client) order(ctx context.Context) {
	began := c.now()
	c.lags.add(began - c.at)
	request := c.request()
	end := c.try(ctx, request, c.round, c.backOff)
	if c.deposit {
		return
	}
	var released int64
	if end.outcome == loopback.Served {
		released = c.givenBack
	}
	c.books.endOrder(c.amount, end.outcome, end.attempts, c.now()-began, released)
	if released > 0 {
		c.release(ctx, request.Key, end.member)
	}
}

func (c *client) request() loopback.Request {
	counter := &c.counters[c.counter]
	request := loopback.Request{Counter: counter.name, Amount: c.amount, Deposit: c.deposit}
	if !c.deposit || c.depositsHaveKeys {
		request.Key = fmt.Sprint("order-", c.id)
	}
	if c.givenBack > 0 {
		request.Hold = holdsLast
	}
	if c.quotaPeriod != "" {
		request.Limit = counter.total()
		request.Period = c.quotaPeriod
	}
	return request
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

// release settles a hold at the member that took it, unless it expires with its period first. If that
// member is lost, the units are deposited at another. It tries until that is taken, or until a cluster
// with no fault has long refused it.
func (c *client) release(ctx context.Context, key string, holder int) {
	counter := &c.counters[c.counter]
	due := c.now() + c.heldFor
	if counter.hasExpiredBy(due) || !sleep(ctx, c.heldFor) {
		return
	}
	request := loopback.Request{Settle: true, Key: key, Amount: c.amount - c.givenBack}
	round := []int{holder}
	if c.lostBy(holder, due) && c.quotaPeriod == "" {
		request = loopback.Request{Deposit: true, Counter: counter.name, Amount: c.givenBack, Key: key + "/release"}
		round = c.links.nearest(c.replica)
	}
	c.try(ctx, request, round, func(int) (time.Duration, bool) {
		wait := max(c.sc.Timeout/2, (c.now()-due)/8, time.Millisecond)
		return wait, c.now() < max(due, c.settleAt)+4*c.sc.Timeout && !counter.hasExpiredBy(c.now()+wait)
	})
}

// ending is how an order ended: Unknown and no refusal, if some attempt may have taken effect.
type ending struct {
	outcome loopback.Outcome
	// member got the last of the attempts.
	member, attempts int
}

func (c *client) try(ctx context.Context, request loopback.Request, round []int, next func(attempts int) (time.Duration, bool)) ending {
	isSpend := !request.Deposit && !request.Settle
	unsure := map[int]bool{} // the members at which it may have taken effect
	end := ending{member: round[0]}
	for {
		outcome, sent := c.attempt(ctx, end.member, request, len(round) > 1 && isSpend)
		end.outcome = outcome
		end.attempts++
		if isSpend && outcome == loopback.Served {
			c.enterSpend()
		} else if !isSpend && outcome <= loopback.Unknown && len(unsure) == 0 {
			c.enterCredit(sent)
		}
		switch outcome {
		case loopback.Unknown:
			unsure[end.member] = true
		case loopback.SoldOut: // a key that had been served there would have been found
			delete(unsure, end.member)
		}
		sleep(ctx, c.links.latency[end.member][c.replica])
		if outcome == loopback.Served || outcome == loopback.Unknown && request.Key == "" { // again, it could be credited twice
			return end
		}
		wait, again := next(end.attempts)
		if outcome == loopback.SoldOut || outcome == loopback.Expired || !again || !sleep(ctx, wait) {
			if len(unsure) > 0 {
				end.outcome = loopback.Unknown
			}
			return end
		}
		if isSpend || len(unsure) == 0 {
			end.member = round[end.attempts%len(round)]
		}
	}
}

// enterSpend leaves out one of a quota that was answered after its period, as the next may have paid for it.
func (c *client) enterSpend() {
	now := c.now()
	if c.quotaPeriod == "" || !c.counters[c.counter].hasExpiredBy(now) {
		c.books.enter(c.counter, now, -c.amount)
	}
}

// enterCredit is for the order's deposit, or for what its hold gives back.
func (c *client) enterCredit(sent time.Duration) {
	units := c.givenBack
	if c.deposit {
		units = c.amount
	}
	c.books.enter(c.counter, sent, units)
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
