package member

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the sweep's first seed")
	seedCount = flag.Uint64("seeds", 50, "how many seeds to sweep")
)

func TestSweep(t *testing.T) {
	tally, failed := map[string]int{}, 0
	for seed := *firstSeed; seed < *firstSeed+*seedCount && failed < 3; seed++ {
		if why := run(seed, tally); why != "" {
			failed++
			t.Errorf("-seed %d -seeds 1: %s", seed, why)
		}
	}
	t.Log(tally)
	for _, what := range []string{
		"served", "sold out", "served after doubt", "crashes within a round", "unsynced writes dropped", "wipes", "declared restores",
		"old folders halted", "copies halted", "drains", "additions", "removals", "removed members halted",
		"restores in place", "mistyped paths refused", "deliveries replayed", "sold out replayed",
	} {
		if tally[what] == 0 && *seedCount >= 50 && failed == 0 {
			t.Errorf("the sweep had no %s", what)
		}
	}
}

func TestASeedRepeats(t *testing.T) {
	first, second := map[string]int{}, map[string]int{}
	for seed := range uint64(3) {
		run(seed, first)
		run(seed, second)
	}
	if !maps.Equal(first, second) {
		t.Errorf("%v, and then %v", first, second)
	}
}

// run returns what went wrong under a seed, if anything.
func run(seed uint64, tally map[string]int) (why violation) {
	defer func() {
		if cause := recover(); cause != nil {
			var ok bool
			if why, ok = cause.(violation); !ok {
				panic(fmt.Sprintf("seed %d: %v", seed, cause))
			}
		}
	}()
	const span = 6 * time.Second
	w := newWorld(seed, tally)
	faults := w.faults()
	for range pick(w, 10, 25, 60) {
		w.after(w.upTo(span), func() { pick(w, faults...)(pick(w, w.machines...)) })
	}
	for i := range 200 {
		w.after(w.upTo(span), func() { w.order(i) })
	}
	for i := range 15 {
		w.after(w.upTo(span), func() { w.deliver(i) })
	}
	w.runFor(span + time.Second)
	w.calm = true
	w.settle()
	w.sellOut()
	return ""
}

// order is a client. With a key it tries again at the same member, sometimes twice at once,
// for as long as that has the same folder and must still have the key.
func (w *world) order(number int) {
	c := pick(w, w.machines...)
	self, replaced, giveUpAt := c.identity(), c.replaced, w.now+min(w.config.KeyLifetime, 5*time.Second)-10*time.Millisecond
	if self < 0 || c.suspect {
		return
	}
	r := Request{Kind: pick(w, Spend, Spend, Spend, Deposit), Name: pick(w, w.counters...), Amount: pick[int64](w, 1, 2, 3, 10)}
	if w.chance(80) {
		r.Key = fmt.Sprint("order", number)
	}
	a := w.ledger.account(self, r.Name)
	a.maybe[r.Kind] += r.Amount
	var served, soldOut, inDoubt bool
	var attempts, open int
	var attempt func()
	answered := func(answer *Request) {
		switch open--; {
		case answer.Err == nil && !served:
			w.require(!soldOut, "%s was sold out, and then served", r.Key)
			served = true
			a.maybe[r.Kind], a.sure[r.Kind] = a.maybe[r.Kind]-r.Amount, a.sure[r.Kind]+r.Amount
			if w.tally["served"]++; inDoubt {
				w.tally["served after doubt"]++
			}
		case errors.Is(answer.Err, ErrUnknown):
			inDoubt = true
		case errors.Is(answer.Err, ErrSoldOut):
			w.require(!served, "%s was served, and then sold out", r.Key)
			w.tally["sold out"]++
			if soldOut = true; answer.Replayed {
				w.tally["sold out replayed"]++
			}
			inDoubt = false
		default:
			w.require(answer.Err == nil || errors.Is(answer.Err, ErrUnavailable), "a request got %v", answer.Err)
		}
		w.ledger.checkClients(self, r.Name)
		w.after(w.upTo(500*time.Millisecond), func() {
			if r.Key != "" && attempts < 8 && c.replaced == replaced && w.now < giveUpAt && (inDoubt && !served || w.chance(40)) {
				attempt()
			} else if open == 0 && attempts > 0 {
				if attempts, giveUpAt, w.orders = 0, 0, w.orders-1; !served && !inDoubt {
					a.maybe[r.Kind] -= r.Amount
				}
			}
		})
	}
	attempt = func() { attempts, open = attempts+1, open+1; c.call(r, answered) }
	w.orders++
	if attempt(); r.Key != "" && w.chance(20) {
		attempt()
	}
}

// deliver sends one keyed deposit to several members, as a load balancer would, some of them at once.
func (w *world) deliver(number int) {
	r := Request{Kind: Deposit, Name: deliveries, Amount: 1 << (2 * number), Key: fmt.Sprint("delivery", number)}
	var credits int
	for range 5 {
		w.after(w.upTo(pick(w, time.Millisecond, min(w.config.KeyLifetime/4, 3*time.Second))), func() {
			pick(w, w.machines...).call(r, func(answer *Request) {
				if answer.Err != nil {
					w.require(errors.Is(answer.Err, ErrUnavailable) || errors.Is(answer.Err, ErrUnknown), "a delivery got %v", answer.Err)
					return
				}
				w.require(w.ledger.delivered()&r.Amount != 0, "%s is answered, and was never credited", r.Key)
				if answer.Replayed {
					w.tally["deliveries replayed"]++
				} else {
					credits++
				}
				w.require(credits <= 1, "a repeat of %s is not marked", r.Key)
			})
		})
	}
}

// settle checks that a cluster whose faults have ended comes to rest.
func (w *world) settle() {
	w.runFor(10 * time.Second)
	for _, c := range w.machines {
		w.require(!c.removed || c.lost, "%s was removed, and has not stopped", c.name)
	}
	for waited := 0; w.now < w.lastBatchAt+10*time.Second; waited++ {
		w.require(waited < 12, "the cluster does not fall silent")
		w.runFor(5 * time.Second)
	}
	w.hellos = 0
	w.runFor(5 * time.Second)
	pairs := len(w.machines) * (len(w.machines) - 1)
	w.require(w.hellos <= 12*pairs, "an idle cluster sends %d hellos in five heartbeats", w.hellos)
	w.require(w.config.KeyLifetime < time.Hour || w.lastWriteAt < w.now-5*time.Second, "an idle cluster writes")
	w.require(w.orders == 0 && w.twin == nil, "%d orders have not ended, or a copy has not halted", w.orders)
}

// sellOut checks that every member knows what is left, and that just so much can be spent.
func (w *world) sellOut() {
	members := slices.DeleteFunc(slices.Clone(w.machines), func(c *machine) bool { return c.removed })
	var live []int
	for _, c := range members {
		w.require(c.member != nil && (c.member.phase() == Serving || c.member.phase() == Drained), "%s neither serves nor has drained", c.name)
		live = append(live, c.identity())
		for key := range c.synced {
			w.require(key[0] != receiptPrefix && key[0] != notePrefix || w.config.KeyLifetime == time.Hour, "%s keeps a key too long", c.name)
		}
	}
	sellers := slices.DeleteFunc(slices.Clone(members), func(c *machine) bool { return c.member.hasDrained })
	last := Request{Kind: Deposit, Name: deliveries, Amount: 1 << 30, Key: "the last delivery"}
	for _, c := range sellers {
		err := w.await(c, last).Err
		w.require(err == nil, "%s refuses a keyed deposit: %v", c.name, err)
	}
	w.runFor(3 * time.Second)
	for _, counter := range append(w.counters, deliveries) {
		left := w.ledger.left(live, counter)
		for _, c := range members {
			status := w.await(c, Request{Kind: Status, Name: counter})
			w.require(status.Value == left, "%s takes %s for %d, and it is %d", c.name, counter, status.Value, left)
		}
		if policy := w.config.Policy.Name; policy == "static" || policy == "refuse-then-ask" {
			continue // neither waits for budget
		}
		c := pick(w, sellers...)
		w.require(errors.Is(w.await(c, Request{Name: counter, Amount: left + 1}).Err, ErrSoldOut), "%s is not sold out at %d", counter, left+1)
		if w.config.Policy.Name == "diffuse" {
			w.runFor(3 * time.Second) // that refusal may have made stock scarce, until a lull
		}
		if left > 0 {
			w.ledger.account(c.identity(), counter).maybe[Spend] += left
			err := w.await(c, Request{Name: counter, Amount: left}).Err
			w.require(err == nil, "%s cannot spend the last %d of %s: %v", c.name, left, counter, err)
		}
		w.runFor(2 * time.Second)
	}
}

func (w *world) await(c *machine, r Request) (answer *Request) {
	c.call(r, func(r *Request) { answer = r })
	for start := w.now; answer == nil; w.runFor(5 * time.Millisecond) {
		w.require(w.now <= start+w.config.Timeout+10*time.Millisecond, "a request is not answered in time")
	}
	return answer
}
