package member

import (
	"encoding/binary"
	"fmt"
	"time"
)

// receipt is the request that an idempotency key has served. On disk it is a byte for
// the kind, 8 for the amount, and the counter's name.
type receipt struct {
	kind    Kind
	amount  int64
	counter string
}

const receiptHead = 9

func receiptOf(r *Request) receipt { return receipt{r.Kind, r.Amount, r.Name} }

// keys keeps receipts on disk, in two generations. When the newer is a lifetime old, the older
// is dropped whole. Age is time that the member has run, so no jump of a clock drops a key early.
type keys struct {
	ages     *keyAges
	lifetime time.Duration
	turned   bool                // in this round
	fresh    map[string]receipt  // served in this round
	waiting  map[string]*Request // not yet answered
	buffer   []byte
}

type keyAges struct {
	Generation uint64
	Age        time.Duration
}

// age reports whether a new generation has begun.
func (k *keys) age(by time.Duration) bool {
	if k.ages.Age += by; k.ages.Age >= k.lifetime {
		k.ages.Generation, k.ages.Age, k.turned = k.ages.Generation+1, 0, true
	}
	return k.turned
}

func (k *keys) nextTurn() time.Duration { return k.lifetime - k.ages.Age }

// diskKey is good until the next call.
func (k *keys) diskKey(generation uint64, key string) []byte {
	k.buffer = append(binary.BigEndian.AppendUint64(append(k.buffer[:0], receiptPrefix), generation), key...)
	return k.buffer
}

func (k *keys) find(disk Disk, key string) (r receipt, found bool, err error) {
	if r, found = k.fresh[key]; found {
		return r, true, nil
	}
	for back := range min(k.ages.Generation+1, 2) {
		switch value, err := disk.Get(k.diskKey(k.ages.Generation-back, key)); {
		case err != nil:
			return r, false, err
		case len(value) >= receiptHead:
			return receipt{Kind(value[0]), int64(binary.LittleEndian.Uint64(value[1:])), string(value[receiptHead:])}, true, nil
		case value != nil:
			return r, false, fmt.Errorf("%w: its record of key %q cannot be read", ErrDamaged, key)
		}
	}
	return r, false, nil
}

func (k *keys) save(disk Disk) {
	if k.turned {
		disk.Drop([]byte{receiptPrefix}, k.diskKey(k.ages.Generation-1, ""))
	}
	for key, r := range k.fresh {
		size := len(k.diskKey(k.ages.Generation, key))
		k.buffer = append(binary.LittleEndian.AppendUint64(append(k.buffer, byte(r.kind)), uint64(r.amount)), r.counter...)
		disk.Put(k.buffer[:size], k.buffer[size:])
	}
	k.turned = false
	clear(k.fresh)
}
