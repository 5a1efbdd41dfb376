package member

import (
	"errors"
	"strconv"
	"time"
)

// clients holds what outlasts their requests.
type clients struct {
	// keyPadding makes keys so long that their notes fill several pages.
	keyPadding string
	// isRich makes deposits so large that most spends are served from what is at hand.
	isRich     bool
	busy       int // buyers that have not ended
	answered   []*buyer
	deliveries []*delivery
}

// buyer makes one spend or deposit. With a key it tries again at the same member, sometimes twice
// at once, for as long as that has the same folder and must still have the key.
type buyer struct {
	*machine
	request  Request
	books    *books
	giveUpAt time.Duration

	attempts, open           int
	served, soldOut, inDoubt bool
}

// order leaves ever more of the counters alone, so that some sleep through the later faults.
func (w *world) order(number, orders int) {
	inUse := w.counters[number*len(w.counters)/orders:]
	c := pick(w, w.machines...)
	if w.twin != nil && w.chance(30) {
		c = w.twin
	}
	if c.removed && c.lost {
		c = w.machines[0]
	}
	if c.books == nil {
		return
	}
	b := &buyer{machine: c, books: c.books, giveUpAt: w.now + min(w.config.KeyLifetime, 3*time.Second) - 2*w.config.DiskSync}
	b.request = Request{Kind: pick(w, Spend, Spend, Spend, Deposit), Name: pick(w, inUse...), Amount: pick[int64](w, 1, 2, 3, 10)}
	if w.clients.isRich && b.request.Kind == Deposit {
		b.request.Amount *= 40
	}
	if w.chance(80) {
		b.request.Key = "order" + strconv.Itoa(number) + w.clients.keyPadding
	}
	b.account().maybe[b.request.Kind] += b.request.Amount
	w.clients.busy++
	b.attempt()
	if b.request.Key != "" && w.chance(20) {
		b.attempt()
	}
}

// browse spends a unit that a member holds of any counter, which may long have slept.
func (w *world) browse(int) {
	c := pick(w, w.machines...)
	counter := pick(w, w.counters...)
	if c.books == nil || c.books.balance(counter) == 0 {
		return
	}
	b := &buyer{machine: c, books: c.books, request: Request{Name: counter, Amount: 1}}
	b.account().maybe[Spend]++
	w.clients.busy++
	b.attempt()
}

func (b *buyer) account() *account { return b.books.account(b.request.Name) }

func (b *buyer) hasSameFolder() bool { return b.machine.books == b.books }

func (b *buyer) attempt() {
	b.attempts++
	b.open++
	b.call(b.request, b.hear)
}

func (b *buyer) hear(answer Result) {
	r := &b.request
	isFinal := answer.Err == nil || errors.Is(answer.Err, ErrSoldOut)
	if isFinal && (b.served || b.soldOut) && (!answer.Replayed || b.served != (answer.Err == nil)) {
		b.fail("%s has had its answer, and gets %+v", r.Key, answer)
	}
	switch {
	case answer.Err == nil:
		b.noteServed()
	case isFinal:
		b.soldOut = true
		b.inDoubt = false
		b.tally["sold out"]++
		if answer.Replayed {
			b.tally["sold out replayed"]++
		}
	case errors.Is(answer.Err, ErrUnknown):
		b.inDoubt = true
	case !errors.Is(answer.Err, ErrUnavailable):
		b.fail("a request got %v", answer.Err)
	}
	b.ledger.checkClients(b.books, r.Name)
	wait := b.upTo(500 * ms)
	if b.config.KeyLifetime < longLifetime && b.chance(10) {
		wait = max(b.giveUpAt-b.now, 0) // the last moment at which the key must be there
	}
	b.after(wait, b.retryOrEnd)
}

func (b *buyer) noteServed() {
	if b.served {
		return
	}
	b.served = true
	b.account().maybe[b.request.Kind] -= b.request.Amount
	b.account().sure[b.request.Kind] += b.request.Amount
	b.tally["served"]++
	if b.inDoubt {
		b.tally["served after doubt"]++
	}
}

func (b *buyer) retryOrEnd() {
	b.open--
	hasKey := b.request.Key != ""
	mayRetry := hasKey && b.attempts < 8 && b.hasSameFolder() && b.now <= b.giveUpAt
	if mayRetry && (b.inDoubt && !b.served || b.chance(40)) {
		b.attempt()
		return
	}
	if b.open > 0 {
		return
	}
	b.clients.busy--
	if !b.served && !b.inDoubt {
		b.account().maybe[b.request.Kind] -= b.request.Amount
	}
	if hasKey && (b.served || b.soldOut) {
		b.clients.answered = append(b.clients.answered, b)
	}
}

// retryVeryLate comes after all the faults, and is answered from what the folder has kept.
func (b *buyer) retryVeryLate() {
	if !b.hasSameFolder() || b.member == nil {
		return
	}
	b.tally["very late retries"]++
	b.call(b.request, func(answer Result) {
		b.require(answer.Replayed && b.served == (answer.Err == nil), "a late retry of %s gets %+v", b.request.Key, answer)
	})
	b.misuseKeys(b.request)
}

// misuseKeys is for a request that has had its final answer, under keys that are still kept.
func (c *machine) misuseKeys(r Request) {
	c.call(c.vary(r), func(answer Result) {
		isCutShort := errors.Is(answer.Err, ErrUnknown) || errors.Is(answer.Err, ErrUnavailable)
		c.require(errors.Is(answer.Err, ErrKeyReused) || isCutShort, "another request under the keys of %s%s gets %+v", r.Name, r.Key, answer)
	})
}

// delivery is one keyed deposit that goes to several members, as behind a load balancer, some of them at once.
type delivery struct {
	*world
	request    Request
	isAnswered bool // and not as a repeat
}

func (w *world) deliver(number int) {
	d := &delivery{world: w, request: Request{Kind: Deposit, Name: deliveries, Amount: 1 << (2 * number), Key: "delivery" + strconv.Itoa(number)}}
	w.clients.deliveries = append(w.clients.deliveries, d)
	for range pick(w, 1, 2, 5, 5) {
		w.after(w.upTo(pick(w, ms, min(w.config.KeyLifetime/4, 2*time.Second))), d.attempt)
	}
}

func (d *delivery) attempt() { pick(d.world, d.machines...).call(d.request, d.hear) }

func (d *delivery) isCredited() bool { return d.ledger.credited&d.request.Amount != 0 }
func (d *delivery) isDoubtful() bool { return d.ledger.doubtful&d.request.Amount != 0 }

func (d *delivery) hear(answer Result) {
	switch {
	case errors.Is(answer.Err, ErrUnavailable), errors.Is(answer.Err, ErrUnknown):
	case answer.Err != nil:
		d.fail("a delivery got %v", answer.Err)
	case !d.isCredited():
		d.fail("%s is answered, and was never credited", d.request.Key)
	case answer.Replayed:
		d.tally["deliveries replayed"]++
	case d.isAnswered && !d.isDoubtful():
		d.fail("a repeat of %s is not marked", d.request.Key)
	default:
		d.isAnswered = true
	}
}
