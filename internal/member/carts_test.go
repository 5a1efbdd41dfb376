package member

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/escrowsim/escrowsim/model"
)

// Shelves are the counters of holds, baskets and spends of as much as there is. What these take cannot be
// told from the answers, so each write is held to the keys and holds that are on the same disk.
var shelves = []string{"shelf0", "shelf1", "shelf2"}

func isShelf(counter string) bool { return slices.Contains(shelves, counter) }

// cart is one keyed request at one folder, and then the settlement of each of its holds.
type cart struct {
	*machine
	books   *books
	request Request
	// taken holds what the disk last showed each key to have taken, less what came back.
	taken map[string]int64
	// expires holds when each hold that the disk last showed to be open is due, by the wall clock.
	expires  map[string]time.Duration
	giveUpAt time.Duration
}

func (c *machine) newCart(r Request) *cart {
	k := &cart{machine: c, books: c.books, request: r, taken: map[string]int64{}, expires: map[string]time.Duration{}}
	k.giveUpAt = c.now + min(c.config.KeyLifetime, 3*time.Second) - 2*c.config.DiskSync
	c.books.carts = append(c.books.carts, k)
	return k
}

func (w *world) shop(number int) {
	c := pick(w, w.machines...)
	if c.books == nil {
		return
	}
	key := "cart" + strconv.Itoa(number)
	k := c.newCart(Request{})
	switch w.Below(6) {
	case 0, 1:
		k.request = Request{Kind: Deposit, Name: pick(w, shelves...), Amount: 8, Key: key}
	case 2:
		k.request = w.drawLine(key)
	case 3:
		k.request = w.drawLine(key)
		k.request.UpTo = true
		k.request.Amount *= 3
	default:
		k.request = Request{Kind: Basket}
		for i := range 2 + w.Below(2) {
			k.request.Lines = append(k.request.Lines, w.drawLine(key+"/"+strconv.Itoa(i)))
		}
	}
	w.clients.busy++
	k.attempt()
	if w.chance(25) { // an impatient client
		again := k.request
		again.Lines = slices.Clone(again.Lines)
		k.call(again, ignore)
	}
	if k.request.Kind == Basket {
		w.after(w.upTo(pick(w, 0, 2*w.latency, 300*ms)), k.beRivalled)
	}
}

// beRivalled has another client at the same member want what the basket may have taken, and may give back.
func (k *cart) beRivalled() {
	if k.machine.books != k.books {
		return
	}
	line := slices.MinFunc(k.request.Lines, func(a, b Request) int { return compareCounters(&a, &b) })
	line.Key += "/rival"
	k.clients.busy++
	k.newCart(line).attempt()
}

func (w *world) drawLine(key string) Request {
	line := Request{Name: pick(w, shelves...), Amount: pick[int64](w, 1, 2, 4), Key: key}
	if w.chance(60) {
		line.Hold = 1 + w.upTo(1500*ms)
	}
	if w.chance(25) {
		line.Name = tenant
		line.Period = w.quotas.period
		line.Limit = w.drawLimit()
	}
	return line
}

func (k *cart) mayGoOn() bool { return k.machine.books == k.books && k.now <= k.giveUpAt }

func (k *cart) attempt() {
	r := k.request
	r.Lines = slices.Clone(r.Lines)
	k.call(r, k.hear)
}

func (k *cart) hear(answer Result) {
	isFinal := answer.Err == nil || errors.Is(answer.Err, ErrSoldOut)
	if !isFinal && !errors.Is(answer.Err, ErrUnavailable) && !errors.Is(answer.Err, ErrUnknown) {
		k.fail("%+v got %v", k.request, answer.Err)
	}
	if isFinal && k.request.Kind != Deposit && k.mayGoOn() {
		k.checkAnswerIsStored(answer)
	}
	k.after(k.upTo(400*ms), func() {
		if !isFinal && k.mayGoOn() {
			k.attempt()
			return
		}
		k.clients.busy--
		if isFinal && k.mayGoOn() && k.chance(30) {
			k.repeat(answer)
		}
		for line := range k.request.lines {
			if answer.Err == nil && line.Hold > 0 && k.chance(70) {
				k.settleTwice(line.Key, pick[int64](k.world, 0, 1, line.Amount, line.Amount+3))
			}
		}
	})
}

// repeat sends a request that has had its final answer again, with its lines in another order, and then another under its keys.
func (k *cart) repeat(first Result) {
	r := k.request
	r.Lines = slices.Clone(r.Lines)
	slices.Reverse(r.Lines)
	k.call(r, func(again Result) {
		isSame := again.Replayed && (again.Err == nil) == (first.Err == nil) && (r.Kind == Basket || again.Taken == first.Taken)
		k.require(isSame || errors.Is(again.Err, ErrUnknown) || errors.Is(again.Err, ErrUnavailable), "%+v got %+v, and then %+v", r, first, again)
	})
	k.misuseKeys(k.request)
}

func (k *cart) checkAnswerIsStored(answer Result) {
	for line := range k.request.lines {
		stored, isThere := k.storedReceipt(line.Key)
		k.require(isThere && stored.soldOut == (answer.Err != nil), "%s is answered with %v, and its folder has %+v", line.Key, answer.Err, stored)
		k.require(k.request.Kind == Basket || answer.Err != nil || stored.Taken == answer.Taken, "%s is told %d, and took %d", line.Key, answer.Taken, stored.Taken)
		k.require(answer.Err != nil || stored.Taken == line.Amount || line.UpTo && stored.Taken < line.Amount, "%s took %d of %d", line.Key, stored.Taken, line.Amount)
	}
	if k.request.Kind == Basket && answer.Err == nil {
		k.tally["baskets served"]++
	} else if k.request.Kind == Basket {
		k.tally["baskets sold out"]++
	}
}

func (k *cart) settleTwice(key string, amount int64) {
	if !k.mayGoOn() {
		return
	}
	for _, amount := range []int64{amount, amount, amount + 1}[:2+k.Below(2)] {
		k.call(Request{Kind: Settle, Key: key, Amount: amount}, func(answer Result) {
			stored, _ := k.storedReceipt(key)
			switch {
			case errors.Is(answer.Err, ErrUnavailable), errors.Is(answer.Err, ErrUnknown), !k.mayGoOn():
			case errors.Is(answer.Err, ErrExpired) && !stored.IsSettled && k.data[ofClient+key] == nil:
				k.tally["holds expired"]++
			case errors.Is(answer.Err, ErrKeyReused) && stored.IsSettled && stored.Asked != amount:
			case answer.Err == nil && stored.IsSettled && stored.Asked == amount && stored.Kept == answer.Taken && answer.Taken <= amount && answer.Taken >= min(amount, stored.Taken):
				k.tally["holds settled"]++
			default:
				k.fail("settling %s for %d got %+v, and its folder has %+v", key, amount, answer, stored)
			}
		})
	}
}

func (f *disk) storedReceipt(key string) (_ receipt, isThere bool) {
	if data := f.data[ofClient+key]; data != nil {
		return decode[holdRecord](data).receipt, true
	}
	r, err := readReceipt(key, f.onShelf(receiptPrefix, key))
	return r, err == nil
}

// readDisk reports how many of the cart's lines the folder shows to be served.
func (k *cart) readDisk(f *disk) (served, lines int) {
	for line := range k.request.lines {
		lines++
		stored, isThere := f.storedReceipt(line.Key)
		switch {
		case !isThere || stored.soldOut:
		case line.Kind == Deposit:
			k.taken[line.Key] = -stored.Amount
		case stored.IsHold && f.data[ofClient+line.Key] == nil:
			k.taken[line.Key] = stored.Kept
		default:
			k.taken[line.Key] = stored.Taken
		}
		k.checkExpiry(f, line, &stored)
		if _, wasServed := k.taken[line.Key]; wasServed {
			served++
		}
	}
	return served, lines
}

// checkExpiry requires that a hold lasts as long as it was asked to, unless it is settled, and no longer while its member serves.
func (k *cart) checkExpiry(f *disk, line *Request, stored *receipt) {
	if line.Hold == 0 {
		return
	}
	c := k.machine
	expires, wasOpen := k.expires[line.Key]
	data := f.data[ofClient+line.Key]
	switch {
	case data != nil && !wasOpen:
		k.expires[line.Key] = decode[holdRecord](data).Expires
		if k.expires[line.Key] != c.wall()+line.Hold && !c.hadUnsynced {
			c.fail("%s takes a hold of %v until %v, at %v", c.address, line.Hold, k.expires[line.Key], c.wall())
		}
	case data != nil && c.wall() > expires && c.member.admission.serves && !c.isSettling(line.Key):
		c.fail("%s keeps %s, which was due at %v, at %v", c.address, line.Key, expires, c.wall())
	case data == nil && wasOpen:
		delete(k.expires, line.Key)
		if !stored.IsSettled && c.wall() < expires && !c.hadUnsynced {
			c.fail("%s ends %s, which was due at %v, at %v", c.address, line.Key, expires, c.wall())
		}
	}
}

func (c *machine) isSettling(key string) bool {
	return slices.ContainsFunc(c.open, func(r *Request) bool { return r.Kind == Settle && r.Key == key })
}

// auditShelves requires that no basket is served in part, and that every unit which has left a shelf is
// in just one sale or open hold. So no hold has come back twice, or not at all.
func (l *ledger) auditShelves(c *machine) {
	if c.books.isCopy {
		return
	}
	out := map[string]int64{}
	for _, k := range c.books.carts {
		if served, lines := k.readDisk(c.disk); served != 0 && served != lines {
			l.fail("%s has served %d of the %d lines of a basket", c.address, served, lines)
		}
		for line := range k.request.lines {
			out[line.Name] += k.taken[line.Key]
		}
	}
	if open := len(c.keysWithin(ofClient, ofClient+"\xff")); open > c.config.MaxHolds && c.config.Policy.Name == "static" { // under which none waits
		l.fail("%s has %d open holds", c.address, open)
	}
	c.books.parked = map[string]*holdRecord{}
	for _, key := range c.keysWithin(ofBasket, ofClient) {
		parked := decode[holdRecord](c.data[key])
		c.books.parked[key] = parked
		out[parked.Counter] += parked.Taken
		l.tally["lines parked over a write"]++
	}
	for _, shelf := range shelves {
		view, self := c.books.account(shelf).view, c.books.identity
		if net := totalIn(view, self, model.Spent) - totalIn(view, self, model.Deposited); net != out[shelf] {
			l.fail("%s has taken %d from %s, and its keys and holds account for %d", c.address, net, shelf, out[shelf])
		}
	}
}
