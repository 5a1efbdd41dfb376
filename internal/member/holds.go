package member

import (
	"fmt"
	"strconv"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
)

// hold is units that were spent, and come back unless it is settled.
type hold struct {
	entry
	key string // on disk
	holdRecord

	isSettling, isClosed bool
	isStored, isTouched  bool
}

// holdRecord is a hold on disk, from the write of its debit to that of its end.
type holdRecord struct {
	// receipt is that of its spend, which may outlast its key's lifetime. Taken is what is held.
	receipt
	// Start and Limit are those of its quota, if it is of one.
	Start time.Duration
	Limit int64
	// Expires is by the wall clock. It is longAgo for a line of a basket, which so ends at the next start.
	Expires time.Duration
}

// Code lists the fields.
func (r *holdRecord) Code(c *varint.Coder) {
	codeText(c, &r.Counter)
	varint.Numbers(c, &r.Amount, &r.Limit)
	varint.Numbers(c, &r.Start, &r.Expires)
	r.terms.Code(c)
	r.outcome.Code(c)
}

func (h *hold) counter() counterID { return idAt(h.Counter, h.Period, h.Start) }

// The second byte of a hold's key on disk says whether a client's key follows, or the number of a basket's line.
const (
	ofClient = string(holdPrefix) + "k"
	ofBasket = string(holdPrefix) + "b"
)

// holds is the table of those that are open. It moves no units itself.
type holds struct {
	folder   *folder
	byKey    map[string]*hold
	expiries agenda[*hold]
	touched  []*hold
	// parked sums the lines of baskets that have yet to be decided, and lines numbers them.
	parked map[counterID]int64
	lines  uint64
}

func newHolds(f *folder) holds {
	return holds{folder: f, byKey: map[string]*hold{}, parked: map[counterID]int64{}}
}

func (hs *holds) load() error {
	return hs.folder.disk.Scan([]byte{holdPrefix}, []byte{holdPrefix + 1}, func(key, value []byte) error {
		r := decode[holdRecord](value)
		if r == nil {
			return fmt.Errorf("%w: its record of a hold cannot be read", ErrDamaged)
		}
		h := &hold{key: string(key), holdRecord: *r, isStored: true}
		hs.byKey[h.key] = h
		hs.expiries.set(h, h.Expires)
		return nil
	})
}

// named returns nil unless a client's key has an open hold.
func (hs *holds) named(key string) *hold {
	if len(hs.byKey) == 0 {
		return nil
	}
	return hs.byKey[ofClient+key]
}

func (hs *holds) open(key string, r holdRecord) {
	hs.expiries.set(hs.add(ofClient+key, r), r.Expires)
}

// park keeps the units of a basket's line. The run's number keeps its key apart from those that a crash has left.
func (hs *holds) park(id counterID, units int64) *hold {
	hs.lines++
	hs.parked[id] += units
	r := holdRecord{Start: id.start, Expires: longAgo}
	r.Counter = id.name
	r.Period = id.period
	r.Taken = units
	return hs.add(ofBasket+strconv.FormatUint(hs.folder.Runs.last().Boot, 36)+"/"+strconv.FormatUint(hs.lines, 36), r)
}

func (hs *holds) unpark(h *hold) {
	id := h.counter()
	hs.parked[id] -= h.Taken
	if hs.parked[id] == 0 {
		delete(hs.parked, id)
	}
	hs.close(h)
}

func (hs *holds) add(key string, r holdRecord) *hold {
	h := &hold{key: key, holdRecord: r}
	hs.byKey[key] = h
	hs.touch(h)
	return h
}

func (hs *holds) close(h *hold) {
	h.isClosed = true
	delete(hs.byKey, h.key)
	hs.expiries.cancel(h)
	hs.touch(h)
}

func (hs *holds) touch(h *hold) {
	if !h.isTouched {
		h.isTouched = true
		hs.touched = append(hs.touched, h)
	}
}

// save writes nothing of a hold that has opened and closed within the round.
func (hs *holds) save() {
	for _, h := range hs.touched {
		h.isTouched = false
		switch {
		case h.isClosed && h.isStored:
			hs.folder.disk.Delete([]byte(h.key))
		case h.isClosed:
			continue
		default:
			hs.folder.disk.Put([]byte(h.key), encode(nil, &h.holdRecord))
			h.isStored = true
		}
		hs.folder.change()
	}
	clear(hs.touched)
	hs.touched = hs.touched[:0]
}
