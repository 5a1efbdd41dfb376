package member

import (
	"strings"
	"time"
)

// A hold ends once, here, in the same write as what it gives back, and its key's receipt then says how.

// beginSettling needs the request's hold to be open.
func (s *sales) beginSettling(r *Request) {
	h := s.holds.named(r.Key)
	sale := s.newTimed(r, 1)
	if r.Amount <= h.Taken || s.folder.draining() {
		s.settle(r, h, 0)
		s.end(sale, nil)
		return
	}
	sale.settles = h
	h.isSettling = true
	s.holds.expiries.cancel(h)
	s.takeUpTo(sale, &Request{Name: h.Counter, Amount: r.Amount - h.Taken, Limit: s.currentLimit(h), Period: h.Period})
}

// currentLimit returns that of a hold's quota. The one that the hold named does not carry into a later period that has its own.
func (s *sales) currentLimit(h *hold) int64 {
	current := s.counters.find(idAt(h.Counter, h.Period, s.folder.Clock))
	if current == nil || current.id == h.counter() {
		return h.Limit
	}
	return current.Limit
}

// settle keeps what is asked of a hold, and some further units that have been taken for it.
func (s *sales) settle(r *Request, h *hold, further int64) {
	kept := min(r.Amount, h.Taken)
	r.Taken = kept + further
	h.IsSettled = true
	h.Asked = r.Amount
	h.Kept = r.Taken
	s.endHold(h, h.Taken-kept)
}

func (s *sales) endHold(h *hold, back int64) {
	s.holds.close(h)
	s.counters.giveBack(h.counter(), back)
	if key, isOfClient := strings.CutPrefix(h.key, ofClient); isOfClient {
		s.keys.receipts.put(key, h.encode())
	}
}

// expireHolds is for a member that serves. An old copy of a folder would give back what was settled since.
func (s *sales) expireHolds() {
	for s.holds.expiries.next() <= s.round.wall {
		h := s.holds.expiries.takeNext()
		s.endHold(h, h.Taken)
	}
}

// longestWallWait bounds how long a jump of the wall clock goes unnoticed by a member that has no other cause to wake.
const longestWallWait = time.Minute

// byWall returns when a round is due for something that falls due at a time on the wall clock.
func (r *round) byWall(due time.Duration) time.Duration {
	if due == Never {
		return Never
	}
	return r.now + min(max(due-r.wall, 0), longestWallWait)
}
