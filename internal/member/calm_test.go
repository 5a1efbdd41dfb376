package member

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/model"
)

// Under faults any refusal may be right. These checks are of a cluster at rest, where each request has one right answer.

// sellOut checks that every member knows what is left, and that just so much can be had, by some kinds of request.
func (w *world) sellOut() {
	sellers := w.sellers()
	for _, c := range sellers { // some of them at once
		w.clients.busy++
		c.call(Request{Kind: Deposit, Name: deliveries, Amount: 1 << 30, Key: "the last delivery"}, func(r Result) {
			w.clients.busy--
			w.require(r.Err == nil, "%s refuses a keyed deposit: %v", c.name, r.Err)
		})
		w.runFor(pick(w, 0, 0, w.latency, 4*w.latency))
	}
	w.settle()
	left := map[string]int64{}
	for _, counter := range w.allCounters() {
		left[counter] = w.checkLeft(counter)
	}
	w.checkLists(pick(w, w.members()...), left)
	if policy := w.config.Policy.Name; policy == "static" || policy == "refuse-then-ask" {
		return // neither waits for budget
	}
	counter := pick(w, slices.DeleteFunc(w.allCounters(), isShelf)...)
	w.spendAll(pick(w, sellers...), counter, left[counter])
	w.rest()
	pick(w, w.rush, w.emptyShelves, w.useUpQuota)()
}

func (w *world) sellers() []*machine {
	return slices.DeleteFunc(w.members(), func(c *machine) bool { return c.member.hasDrained })
}

// rest outlasts the trust in a poll, and the scarcity that a refusal may have begun.
func (w *world) rest() {
	w.settle()
	w.runFor(w.config.Timeout)
	if w.config.Policy.Name == "diffuse" {
		w.runFor(2 * time.Second)
	}
}

func (w *world) spendAll(c *machine, counter string, left int64) {
	err := w.await(c, Request{Name: counter, Amount: left + 1}).Err
	w.require(errors.Is(err, ErrSoldOut), "%s does not take %s for sold out at %d: %v", c.name, counter, left+1, err)
	if left == 0 {
		return
	}
	if w.config.Policy.Name == "diffuse" {
		w.rest()
	}
	c.books.account(counter).maybe[Spend] += left
	err = w.await(c, Request{Name: counter, Amount: left}).Err
	w.require(err == nil, "%s cannot spend the last %d of %s: %v", c.name, left, counter, err)
}

func (w *world) await(c *machine, r Request) Result { return w.awaitAll(c, r)[0] }

// awaitAll makes some requests in one round.
func (w *world) awaitAll(c *machine, requests ...Request) []Result {
	results := make([]Result, len(requests))
	open := len(requests)
	for i, r := range requests {
		c.call(r, func(result Result) {
			results[i] = result
			open--
		})
	}
	isInTime := w.runUntil(w.config.Timeout+2*w.config.DiskSync, func() bool { return open == 0 })
	w.require(isInTime, "a request is not answered in time")
	return results
}

// rush has spends wait together for a counter that is new to their member, with a repeat and a misuse of a key among them.
func (w *world) rush() {
	const counter, each = "rushed", 3
	donor, c := pick(w, w.sellers()...), pick(w, w.sellers()...)
	donor.books.account(counter).maybe[Deposit] = 3 * each
	c.books.account(counter).maybe[Spend] = 3 * each
	w.require(w.await(donor, Request{Kind: Deposit, Name: counter, Amount: 3 * each}).Err == nil, "%s refuses a deposit", donor.name)

	plain := Request{Name: counter, Amount: each}
	keyed := Request{Name: counter, Amount: each, Key: "rush"}
	got := w.awaitAll(c, plain, keyed, plain, keyed, w.vary(keyed), plain)
	for i, result := range got[:4] {
		w.require(result.Err == nil && result.Replayed == (i == 3), "%s gives %+v to spend %d of a rush that the stock covers", c.name, result, i+1)
	}
	w.require(errors.Is(got[4].Err, ErrKeyReused) || errors.Is(got[4].Err, ErrUnavailable), "another request under a key in use gets %+v", got[4])
	w.require(got[5].Err != nil, "%s serves a spend too many", c.name)
	w.tally["rushes"]++
}

// vary returns another request under the same keys.
func (w *world) vary(r Request) Request {
	r.Lines = slices.Clone(r.Lines)
	line := &r
	if r.Kind == Basket {
		line = &r.Lines[w.Below(len(r.Lines))]
	}
	switch way := w.Below(6); {
	case way == 0 && r.Kind == Basket:
		r.Lines = r.Lines[1:]
	case way == 0 && r.Kind == Spend:
		r.UpTo = !r.UpTo
	case way == 1 && r.Kind == Basket:
		line.Key += "'"
	case way == 2:
		line.Name += "'"
	case way == 3 && line.Kind == Spend:
		line.Hold = time.Second - min(line.Hold, 1)*time.Second
	case way == 4 && line.Period != 0:
		line.Period++
	default:
		line.Amount++
	}
	return r
}

// awaitCart is await for a request of the shelves, which the ledger must know of.
func (w *world) awaitCart(c *machine, r Request) Result {
	c.newCart(r)
	r.Lines = slices.Clone(r.Lines)
	return w.await(c, r)
}

// emptyShelves takes just what is left of them: by a basket, a write-off, or a hold that is settled for more.
func (w *world) emptyShelves() {
	basket := Request{Kind: Basket}
	for i, shelf := range shelves {
		donor := pick(w, w.sellers()...)
		w.require(w.awaitCart(donor, Request{Kind: Deposit, Name: shelf, Amount: 5, Key: "restock" + shelf}).Err == nil, "%s refuses a deposit", donor.name)
		basket.Lines = slices.Insert(basket.Lines, w.Below(i+1), Request{Name: shelf, Key: "last" + shelf})
	}
	w.rest()
	for i := range basket.Lines {
		basket.Lines[i].Amount = w.checkLeft(basket.Lines[i].Name)
	}
	w.runFor(w.config.DiskSync)
	c := pick(w, w.sellers()...)
	line := basket.Lines[0]
	left := line.Amount
	var got Result
	switch w.Below(3) {
	case 0:
		got = w.awaitCart(c, basket)
		got.Taken = left
	case 1:
		line.UpTo = true
		line.Amount += pick[int64](w, 0, 1, 100)
		got = w.awaitCart(c, line)
	default:
		line.Hold = time.Minute
		line.Amount = 2
		w.require(w.awaitCart(c, line).Err == nil, "%s refuses a hold", c.name)
		got = w.await(c, Request{Kind: Settle, Key: line.Key, Amount: left + pick[int64](w, 0, 1)})
	}
	w.require(got.Err == nil && got.Taken == left, "%s gives %+v for all that is left of %s, which is %d", c.name, got, line.Name, left)
	w.tally["shelves emptied"]++
}

// useUpQuota sets all clocks to the start of a period that is later than any change of members. Its whole limit
// must then be there, also after it was raised, and no more than a lower one.
func (w *world) useUpQuota() {
	w.quotas.period = 60
	for _, c := range w.machines {
		c.skew = 24*time.Hour - epoch - w.now
	}
	c := pick(w, w.sellers()...)
	var sold int64
	for _, limit := range [...]int64{w.drawLimit(), w.drawLimit()} {
		r := Request{Name: tenant, Amount: max(limit-sold, 1), Period: 60, Limit: limit}
		err := w.await(c, r).Err
		w.require(err == nil && limit > sold || errors.Is(err, ErrSoldOut) && limit <= sold, "%s gives %v for %d of %d, with %d sold", c.name, err, r.Amount, limit, sold)
		sold = max(sold, limit)
		w.rest()
		c = pick(w, w.sellers()...)
		status := w.await(c, Request{Kind: Status, Name: tenant, Period: 60})
		w.require(status.Err == nil && status.Value == 0, "%s shows %+v of a quota that is used up", c.name, status)
	}
	w.tally["quotas used up at rest"]++
}

// checkLists reads them in small pages.
func (w *world) checkLists(c *machine, left map[string]int64) {
	prefix := pick(w, "", "", "counter1", "shelf")
	var values, stranded []Row
	for _, counter := range slices.Sorted(maps.Keys(left)) {
		if view := c.books.account(counter).view; len(view) > 0 && strings.HasPrefix(counter, prefix) {
			values = append(values, Row{Counter: counter, Value: left[counter], Local: c.books.balance(counter)})
			stranded = append(stranded, w.strandedIn(c, counter, view)...)
		}
	}
	for kind, want := range [][]Row{values, stranded} {
		var got []Row
		r := Request{Kind: List + Kind(kind), Name: prefix, Amount: pick[int64](w, 2, 7)}
		for more := true; more; more = r.After != "" {
			page := w.await(c, r)
			got = append(got, page.Rows...)
			r.After = page.Next
		}
		w.require(slices.Equal(got, want), "%s lists %+v, and not %+v", c.name, got, want)
	}
}

func (w *world) strandedIn(c *machine, counter string, view []model.Cell) (rows []Row) {
	for _, id := range slices.Sorted(maps.Keys(w.ledger.branches)) {
		isNamed := slices.ContainsFunc(view, func(cell model.Cell) bool { return int(cell.Owner) == id || int(cell.Column) == id })
		isMember := slices.ContainsFunc(w.members(), func(m *machine) bool { return m.books.identity == id })
		if !isNamed || isMember {
			continue
		}
		slot, life := id%Slots, id/Slots+1
		row := Row{Counter: counter, Member: "m" + strconv.Itoa(slot), Life: life, Spent: totalIn(view, id, model.Spent), Deposited: totalIn(view, id, model.Deposited)}
		if !c.meta().Drained.has(slot) || life != c.meta().Roster[slot].Lives {
			row.Value = balanceIn(view, id)
		}
		rows = append(rows, row)
	}
	return rows
}
