package member

import (
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/model"
)

// tenant is the name of the sweep's quota.
const tenant = "tenant"

// quotas holds what each folder has made durable of each period.
type quotas struct {
	period  Period
	highest int64 // of the limits so far
	byStart map[time.Duration][]*sharing
}

type sharing struct {
	machine *machine
	books   *books
	quota
	// sold is what it has taken and not given back.
	spent, sold int64
	// wasRemoved says that it had been removed, and wasEarly that the period had not begun by every clock.
	wasRemoved, wasEarly bool
}

func (w *world) drawLimit() int64 {
	limit := pick[int64](w, 7, 7, 7, 3, 12)
	w.quotas.highest = max(w.quotas.highest, limit)
	return limit
}

func (w *world) useQuota(int) {
	r := Request{Name: tenant, Amount: pick[int64](w, 1, 2, 5), Period: w.quotas.period, Limit: w.drawLimit(), UpTo: w.chance(20)}
	pick(w, w.machines...).call(r, func(answer Result) {
		switch {
		case answer.Err == nil:
			w.tally["quota served"]++
		case errors.Is(answer.Err, ErrSoldOut):
			w.tally["quota used up"]++
		case !errors.Is(answer.Err, ErrUnavailable) && !errors.Is(answer.Err, ErrUnknown):
			w.fail("a quota got %v", answer.Err)
		}
	})
}

// epoch keeps a wall clock that is set back above zero.
const epoch = 1000 * time.Second

func (c *machine) wall() time.Duration { return epoch + c.now + c.skew }

func (c *machine) jumpClock() {
	c.tally["jumps of a clock"]++
	c.skew += c.upTo(4*time.Second) - 2*time.Second
}

// noteClocks follows a round. The first member outlasts all other folders, and so can speak for them.
func (c *machine) noteClocks(inbox []input) {
	for _, in := range inbox {
		if e := in.envelope; c == c.machines[0] && e != nil && e.isHello() && e.listens && e.wasTaken && e.books != nil {
			e.books.toldClock = max(e.books.toldClock, e.clock)
		}
	}
}

// auditQuota enters the write of a period's counter, while the machine's meta is still the one before it.
func (l *ledger) auditQuota(c *machine, key string) {
	end := time.Duration(binary.BigEndian.Uint64([]byte(key[1:])))
	start, _ := l.quotas.period.around(end - 1)
	l.require(end > c.meta().Clock, "%s opens a period again", c.address)
	if c.data[key] == nil { // it has ended since a write that was not synced
		return
	}
	r := decode[quotaRecord](c.data[key])
	s := l.sharingOf(c, start)
	spent := r.total(model.ID(c.books.identity), model.Spent)
	back := r.total(model.ID(c.books.identity), model.Deposited) - r.Shared
	isSound := spent >= s.spent && r.Shared >= s.Shared && 0 <= back && back <= spent && r.Limit <= l.quotas.highest
	l.require(isSound && balanceIn(r.Cells, c.books.identity) >= 0, "%s had %+v of a period, and now %+v", c.address, *s, *r)
	s.wasRemoved = s.wasRemoved || c.removed && r.Shared > s.Shared
	s.quota = r.quota
	s.spent = spent
	s.sold = spent - back
	l.checkPeriod(start)
}

func (l *ledger) sharingOf(c *machine, start time.Duration) *sharing {
	for _, s := range l.quotas.byStart[start] {
		if s.books == c.books {
			return s
		}
	}
	s := &sharing{machine: c, books: c.books}
	for _, other := range l.machines {
		s.wasEarly = s.wasEarly || other.wall() < start
	}
	l.quotas.byStart[start] = append(l.quotas.byStart[start], s)
	return s
}

// checkPeriod requires that the shares of a period add up to no more than its highest limit, and so do its sales.
// It excuses what nobody can know: the share of a member that runs after its removal, of a copy of a folder,
// and of a folder that was lost while its clock was further ahead than the first member, or one that was added, had heard.
func (l *ledger) checkPeriod(start time.Duration) {
	var highest, shared, sold int64
	var isExcused bool
	hasNewcomer := slices.ContainsFunc(l.quotas.byStart[start], func(s *sharing) bool { return s.machine.isAdded })
	for _, s := range l.quotas.byStart[start] {
		hasEnded := s.machine.removed || s.machine.books != s.books && (s.books.toldClock < start || hasNewcomer)
		if s.wasRemoved || s.books.isCopy || l.isForked(s.books.identity) || s.wasEarly && hasEnded {
			isExcused = true
		} else {
			shared += s.Shared
		}
		highest = max(highest, s.Limit)
		sold += s.sold
	}
	l.require(shared <= highest, "the shares of the period at %v add up to %d, of %d", start, shared, highest)
	l.require(isExcused || sold <= highest, "the period at %v has sold %d, of %d", start, sold, highest)
}
