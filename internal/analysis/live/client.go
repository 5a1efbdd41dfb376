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
	c.lags.add(c.now() - c.at)
	request := c.request()
	member, isServed := c.try(ctx, request, c.round, c.backOff)
	if isServed && c.givenBack > 0 {
		c.books.released.Add(c.givenBack)
		c.release(ctx, request.Key, member)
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

// try returns the member that got the last attempt.
func (c *client) try(ctx context.Context, request loopback.Request, round []int, next func(attempts int) (time.Duration, bool)) (member int, isServed bool) {
	isSpend := !request.Deposit && !request.Settle
	mayBeCredited := false
	member = round[0]
	for attempts := 1; ; attempts++ {
		outcome := c.attempt(ctx, member, request, len(round) > 1 && isSpend)
		if outcome == loopback.Served || outcome == loopback.Unknown && request.Key == "" { // again, it could be credited twice
			return member, outcome == loopback.Served
		}
		wait, again := next(attempts)
		if outcome == loopback.SoldOut || outcome == loopback.Expired || !again || !sleep(ctx, wait) {
			return member, false
		}
		mayBeCredited = mayBeCredited || !isSpend && outcome == loopback.Unknown
		if !mayBeCredited {
			member = round[attempts%len(round)]
		}
	}
}

// attempt waits out a pause, unless the client could go elsewhere.
func (c *client) attempt(ctx context.Context, member int, request loopback.Request, impatient bool) loopback.Outcome {
	began := c.now()
	sleep(ctx, c.links.latency[c.replica][member])
	patience := max(c.settleAt-c.now(), 0) + 2*c.sc.Timeout + 10*time.Second
	if impatient {
		patience = c.sc.Timeout + 50*time.Millisecond // in which a refusal at the timeout arrives
	}
	sending, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	outcome, err := c.cluster.Send(sending, member, request)
	if err != nil {
		c.abort(err)
	}
	sleep(ctx, c.links.latency[member][c.replica])
	c.enter(&request, member, began, outcome)
	return outcome
}

func (p *Plan) lostBy(replica int, at time.Duration) bool {
	for _, s := range p.sc.Script {
		if s.Action == scenario.Lose && s.Replica == replica && s.At <= at {
			return true
		}
	}
	return false
}
