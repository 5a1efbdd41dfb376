package story

import (
	"fmt"

	"github.com/escrowsim/escrowsim/internal/base/fifo"
)

// delivery is a message that has arrived.
type delivery struct {
	msg         int64
	from, to    int
	sent, heard stamp
}

// post remembers recent messages, to tell which of them carried budget, whatever their class.
type post struct {
	deliveries fifo.Queue[*delivery]
	// notable holds the messages that changed a balance or an account, or that told of a write that was then lost.
	notable fifo.Queue[int64]
}

// Both are far more than a story has lines for.
const lastDeliveries, lastNotable = 4096, 1024

func keepLast[T any](queue *fifo.Queue[T], most int, item T) {
	queue.Push(item)
	if queue.Len() > most {
		queue.Pop()
	}
}

// moved notes that the message which a replica has heard in this step has moved budget, and returns it, or nil.
func (p *post) moved(replica int, step int64) *delivery {
	if p.deliveries.Len() == 0 {
		return nil
	}
	last := *p.deliveries.At(p.deliveries.Len() - 1)
	if last.to != replica || last.heard.step != step {
		return nil
	}
	keepLast(&p.notable, lastNotable, last.msg)
	return last
}

// route returns the messages by which news of an event came to be in the last one, the latest first.
func (p *post) route(last *delivery, news stamp) []*delivery {
	hops := []*delivery{last}
	for last.sent.process != news.process {
		var first *delivery
		for i := 0; i < p.deliveries.Len() && first == nil; i++ {
			if d := *p.deliveries.At(i); d.to == last.from && d.heard.step <= last.sent.step && d.sent.knows(news) {
				first = d
			}
		}
		if first == nil || first.heard.step >= last.heard.step {
			break
		}
		hops = append(hops, first)
		last = first
	}
	return hops
}

// carried is the cause of budget that came in a message, and that its donor may have forgotten in a crash. Either may be nil.
func (a *audit) carried(arrival *delivery, c *crash) (found cause) {
	if arrival == nil {
		return found
	}
	hops := []*delivery{arrival}
	if c != nil {
		if write := c.lostDebit(); write != nil {
			hops = a.post.route(arrival, *write.debit)
		}
		first := hops[len(hops)-1]
		found = c.forgotDebit(c.last(func(d deed) bool { return d.msg == first.msg }))
		if len(hops) > 1 && found.sentence != "" {
			found.sentence += fmt.Sprintf(" The news reached %s through %s, at step %d.",
				a.sc.Replicas[arrival.to].Name, a.sc.Replicas[arrival.from].Name, arrival.heard.step)
		}
	}
	for _, hop := range hops {
		found.steps = append(found.steps, hop.sent.step, hop.heard.step)
		found.messages = append(found.messages, hop.msg)
	}
	return found
}

// gained is carried for a design that keeps no accounts. A message that was sent after a debit which a crash
// then lost is to blame if the excess shows when that message arrives, or when its sender restarts.
func (a *audit) gained(gainer *book, step int64) cause {
	for i := a.post.deliveries.Len() - 1; i >= 0; i-- {
		arrival := *a.post.deliveries.At(i)
		sender := a.current[arrival.from]
		if arrival.to != gainer.replica || sender.crash == nil || arrival.heard.step != step && !sender.restartsIn(step) {
			continue
		}
		c := sender.crash
		if c.lostDebit() != nil && c.last(func(d deed) bool { return d.msg == arrival.msg }) != nil {
			return a.carried(arrival, c)
		}
	}
	return a.carried(gainer.gainedBy, nil)
}
