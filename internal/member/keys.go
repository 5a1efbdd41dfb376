package member

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
)

// order is what a spend or a deposit asks for. A repeat may differ in the rest: a quota's limit, and a hold's time.
type order struct {
	Kind    Kind
	Amount  int64
	Counter string
	terms
}

type terms struct {
	IsHold, UpTo bool
	Period       Period
	// Basket is a hash of all lines of the one that it is part of, or 0.
	Basket uint64
}

// Code lists the fields.
func (t *terms) Code(c *varint.Coder) {
	varint.Flag(c, &t.IsHold)
	varint.Flag(c, &t.UpTo)
	varint.Numbers(c, &t.Period)
	varint.Numbers(c, &t.Basket)
}

func orderOf(r *Request) order {
	return order{r.Kind, r.Amount, r.Name, terms{r.Hold > 0, r.UpTo, r.Period, r.basket}}
}

// bindLines ties the keys of a basket to all its lines, in any order, since the answer to one is that of all.
func bindLines(r *Request) {
	if !slices.ContainsFunc(r.Lines, func(line Request) bool { return line.Key != "" }) {
		return
	}
	var sum uint64
	for i := range r.Lines {
		line := &r.Lines[i]
		line.basket = 0
		receipt := receiptOf(line)
		receipt.Taken = 0
		sum += hash(append(appendPart(nil, receipt.encode()), line.Key...))
	}
	for i := range r.Lines {
		r.Lines[i].basket = sum | 1
	}
}

// receipt is the final answer that an idempotency key has had. On disk it is a byte for the kind and two flags,
// 8 for the amount, then its terms and outcome after their length if it has any terms, and the counter's name.
type receipt struct {
	order
	soldOut bool
	outcome
}

type outcome struct {
	Taken int64
	// A hold that is not open and was not settled has expired. If it was, this is for how much, and what that kept.
	IsSettled   bool
	Asked, Kept int64
}

// Code lists the fields.
func (o *outcome) Code(c *varint.Coder) {
	varint.Flag(c, &o.IsSettled)
	varint.Numbers(c, &o.Taken, &o.Asked, &o.Kept)
}

func receiptOf(r *Request) receipt {
	return receipt{order: orderOf(r), outcome: outcome{Taken: r.Taken}}
}

const (
	receiptHead             = 9
	soldOutBit, hasTermsBit = 0x80, 0x40
)

// Code lists the fields that only a receipt with terms has.
func (r *receipt) Code(c *varint.Coder) {
	r.terms.Code(c)
	r.outcome.Code(c)
}

func (r *receipt) encode() []byte {
	data := append(make([]byte, 0, receiptHead+len(r.Counter)), byte(r.Kind))
	data = binary.LittleEndian.AppendUint64(data, uint64(r.Amount))
	if r.soldOut {
		data[0] |= soldOutBit
	}
	if r.terms != (terms{}) {
		data[0] |= hasTermsBit
		data = appendPart(data, encode(nil, new(*r)))
	}
	return append(data, r.Counter...)
}

func readReceipt(key string, data []byte) (receipt, error) {
	if len(data) < receiptHead {
		return receipt{}, errUnreadableKey(key)
	}
	amount := int64(binary.LittleEndian.Uint64(data[1:]))
	r := receipt{outcome: outcome{Taken: amount}}
	name := data[receiptHead:]
	if data[0]&hasTermsBit != 0 {
		var part []byte
		part, name = cutPart(name)
		withTerms := decode[receipt](part)
		if withTerms == nil {
			return receipt{}, errUnreadableKey(key)
		}
		r = *withTerms
	}
	r.Kind = Kind(data[0] &^ (soldOutBit | hasTermsBit))
	r.Amount = amount
	r.Counter = string(name)
	r.soldOut = data[0]&soldOutBit != 0
	return r, nil
}

func errUnreadableKey(key string) error {
	return fmt.Errorf("%w: its record of key %q cannot be read", ErrDamaged, key)
}

// keys knows the requests that have come under an idempotency key, and ages the shelves.
// Age is time that the member has run, so no jump of a clock drops a key early.
type keys struct {
	folder   *folder
	lifetime time.Duration
	receipts shelf
	waiting  map[string]*Request // not yet answered
}

type keyAges struct {
	Generation uint64
	Age        time.Duration
	// QuotedBefore is the first generation in which no key was stored with quotes that meant nothing.
	QuotedBefore uint64
}

func newKeys(lifetime time.Duration, f *folder) keys {
	return keys{folder: f, lifetime: lifetime, receipts: newShelf(receiptPrefix, f), waiting: map[string]*Request{}}
}

func (k *keys) age(by time.Duration) {
	ages := &k.folder.Keys
	ages.Age += by
	if ages.Age >= k.lifetime {
		ages.Generation++
		ages.Age = 0
	}
}

func (k *keys) nextTurn(now time.Duration) time.Duration {
	if k.lifetime == Never {
		return Never
	}
	return now + k.lifetime - k.folder.Keys.Age
}

func (k *keys) find(key string) (r receipt, found bool, err error) {
	data, err := k.receipts.get(key)
	if data == nil && err == nil && k.receipts.oldest() < k.folder.Keys.QuotedBefore {
		data, err = k.receipts.get(strconv.Quote(key))
	}
	if data == nil || err != nil {
		return receipt{}, false, err
	}
	r, err = readReceipt(key, data)
	return r, true, err
}
