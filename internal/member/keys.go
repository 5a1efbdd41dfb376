package member

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"time"
)

// order is what a spend or a deposit asks for.
type order struct {
	Kind    Kind
	Amount  int64
	Counter string
}

func orderOf(r *Request) order { return order{r.Kind, r.Amount, r.Name} }

// receipt is the final answer that an idempotency key has had. On disk it is a byte for
// the kind and the answer, 8 for the amount, and the counter's name.
type receipt struct {
	order
	soldOut bool
}

const (
	receiptHead = 9
	soldOutBit  = 0x80
)

func (r *receipt) encode() []byte {
	first := byte(r.Kind)
	if r.soldOut {
		first |= soldOutBit
	}
	data := append(make([]byte, 0, receiptHead+len(r.Counter)), first)
	return append(binary.LittleEndian.AppendUint64(data, uint64(r.Amount)), r.Counter...)
}

func readReceipt(key string, data []byte) (receipt, error) {
	if len(data) < receiptHead {
		return receipt{}, errUnreadableKey(key)
	}
	asked := order{Kind(data[0] &^ soldOutBit), int64(binary.LittleEndian.Uint64(data[1:])), string(data[receiptHead:])}
	return receipt{asked, data[0]&soldOutBit != 0}, nil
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
