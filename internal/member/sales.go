package member

import (
	"errors"
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/fifo"
)

// sales carries out spends, deposits, baskets (basket.go) and settlements (settle.go), each as one or more
// orders to the replicas, which know only spends and deposits, whole or not at all.
//
// An order cannot be withdrawn. So a request that ends first abandons it, and if it is then
// served, its units are given back within the same round.
type sales struct {
	config   *Config
	round    *round
	folder   *folder
	cluster  *cluster
	peers    *peers
	counters *counters
	holds    *holds
	keys     *keys

	// timed holds the requests that take several orders, and so need a deadline of their own, the oldest first.
	timed fifo.Queue[*sale]
	ended []*Request
}

// sale is a request that is being carried out.
type sale struct {
	request *Request // nil once it has ended
	// orders holds what is under way for each line, or nil. A request that is no basket has one.
	orders   []*placed
	deadline time.Duration

	basket
	// Of a spend of as much as there is, and of a settlement: what it wants, and whether to try no more.
	want      *Request
	isLastTry bool
	settles   *hold
}

var (
	errBehind = fmt.Errorf("%w: the member has yet to take in its peers' news", ErrUnavailable)
	errLate   = fmt.Errorf("%w: the budget did not come in time", ErrUnavailable)
)

func (s *sales) begin(r *Request) {
	switch {
	case r.Kind == Basket:
		s.beginBasket(s.newTimed(r, len(r.Lines)))
	case r.Kind == Settle:
		s.beginSettling(r)
	case r.UpTo:
		s.takeUpTo(s.newTimed(r, 1), r)
	default: // as most are, which needs no memory of its own
		r.single = single{sale: sale{request: r}}
		r.single.orders = r.single.slot[:]
		s.place(&r.single.sale, 0, r, r.Amount, &r.single.order)
	}
}

// single is the memory for a request of one order, which is never abandoned.
type single struct {
	sale
	slot  [1]*placed
	order placed
}

func (s *sales) newTimed(r *Request, lines int) *sale {
	sale := &sale{request: r, orders: make([]*placed, lines), deadline: r.arrived + s.config.Timeout}
	s.timed.Push(sale)
	return sale
}

// place gives an order for some units of a line to its counter's replica. Only a plain spend is rationed: a write-off
// would end short, and a basket would give back its other lines, which feeds the rationing that refused it.
func (s *sales) place(sale *sale, index int, line *Request, units int64, o *placed) {
	*o = placed{
		id: idAt(line.Name, line.Period, s.folder.Clock), limit: line.Limit, units: units, isDeposit: line.Kind == Deposit,
		insists: sale.want != nil || sale.request.Kind == Basket, arrived: sale.request.arrived, sale: sale, line: index,
	}
	sale.orders[index] = o
	s.counters.submit(o)
}

// advance acts on the orders that have ended and the deadlines that have come, and returns the requests that have
// ended, in a slice that is good until the next call.
func (s *sales) advance() []*Request {
	s.hearOrders()
	for s.timed.Len() > 0 && ((*s.timed.At(0)).request == nil || s.wakeAt() <= s.round.now) {
		if sale := s.timed.Pop(); sale.request != nil {
			s.giveUp(sale)
			s.hearOrders() // what it gave back may have served others, whose receipts belong in the same write
		}
	}
	ended := s.ended
	s.ended = ended[:0]
	return ended
}

func (s *sales) wakeAt() time.Duration {
	if s.timed.Len() == 0 {
		return Never
	}
	return (*s.timed.At(0)).deadline
}

func (s *sales) hearOrders() {
	for s.counters.ended.Len() > 0 {
		s.hear(s.counters.ended.Pop())
	}
}

func (s *sales) hear(o *placed) {
	sale := o.sale
	if sale.request == nil || sale.orders[o.line] != o {
		if o.err == nil {
			s.counters.giveBack(o.id, o.units)
		}
		return
	}
	r := sale.request
	sale.orders[o.line] = nil
	if errors.Is(o.err, ErrSoldOut) {
		s.review(r, o)
	}
	switch {
	case errors.Is(o.err, errPeriodEnded):
		s.place(sale, o.line, sale.line(o.line), o.units, o)
	case errors.Is(o.err, ErrClosed), errors.Is(o.err, ErrDraining) && sale.settles == nil:
		s.end(sale, o.err)
	case r.Kind == Basket:
		s.hearLine(sale, o)
	case sale.want != nil:
		s.hearTry(sale, o)
	case o.err != nil:
		s.end(sale, o.err)
	default:
		s.keep(r, o.id, o.units)
		s.end(sale, nil)
	}
}

// line returns what an order of the sale is for.
func (sale *sale) line(index int) *Request {
	switch {
	case sale.want != nil:
		return sale.want
	case sale.request.Kind == Basket:
		return &sale.request.Lines[index]
	}
	return sale.request
}

// review lets a replica's verdict of sold out stand only if no units may yet turn up: from a peer that can be
// heard and has overdue news, which a replica takes for one that is down; from a basket that fails; or as the
// share of a peer that has not heard of the period.
func (s *sales) review(r *Request, o *placed) {
	p := s.peers
	unheard := s.cluster.peers &^ o.heard
	switch {
	case o.isOverLimit:
	case unheard&p.working&^p.caughtUp != 0:
		o.err = errBehind
	case s.holds.parked[o.id]-o.sale.parkedOf(o.id) > 0:
		o.err = fmt.Errorf("%w: a basket that has yet to be decided holds some of the counter", ErrUnavailable)
	case o.id.isQuota() && unheard != 0 && o.units <= s.counters.leftOf(o.id, o.limit):
		o.err = fmt.Errorf("%w: the rest of the quota is with other members", ErrUnavailable)
	default:
		r.Unheard = p.names(s.cluster.peers & (^p.working | ^p.caughtUp | o.timedOut))
	}
}

// keep records what a spend or a deposit has taken, and opens its hold if it has one.
func (s *sales) keep(line *Request, id counterID, units int64) {
	line.Taken = units
	if line.Hold == 0 {
		return
	}
	expires := Never
	if line.Hold != Never {
		expires = s.round.wall + line.Hold
	}
	s.holds.open(line.Key, holdRecord{receipt: receiptOf(line), Start: id.start, Limit: line.Limit, Expires: expires})
}

func (s *sales) end(sale *sale, err error) {
	r := sale.request
	r.Err = err
	if !errors.Is(err, ErrSoldOut) {
		r.Unheard = nil
	}
	s.releaseParked(sale)
	if h := sale.settles; h != nil && !h.isClosed {
		h.isSettling = false
		s.holds.expiries.set(h, h.Expires)
	}
	sale.request = nil
	s.ended = append(s.ended, r)
}

// giveUp ends a request at its deadline. One that wants as much as there is takes what is at hand.
func (s *sales) giveUp(sale *sale) {
	if sale.want == nil {
		s.end(sale, errLate)
		return
	}
	sale.orders[0] = nil
	s.tryFor(sale, 0)
	s.hearOrders()
	if sale.request != nil {
		s.took(sale, 0)
	}
}

// takeUpTo tries for all that is wanted, then for what the view shows within reach, and last for what is at hand.
func (s *sales) takeUpTo(sale *sale, want *Request) {
	sale.want = want
	units := want.Amount
	if want.Period != 0 {
		units = min(units, MaxLimit) // a replica refuses far more as an overflow, and does not ask its peers for their shares
	}
	s.place(sale, 0, want, units, new(placed))
}

func (s *sales) hearTry(sale *sale, o *placed) {
	switch {
	case o.err == nil:
		s.took(sale, o.units)
	case sale.isLastTry || s.folder.draining():
		s.took(sale, 0)
	default:
		reach := s.counters.withinReach(o.id, o.limit, s.peers.working&^o.timedOut)
		if reach >= o.units { // and still did not come
			reach = 0
		}
		s.tryFor(sale, reach)
	}
}

// tryFor asks for some units, or else for those at hand if they are no fewer.
func (s *sales) tryFor(sale *sale, units int64) {
	want := sale.want
	atHand := s.counters.withinReach(idAt(want.Name, want.Period, s.folder.Clock), want.Limit, 0)
	sale.isLastTry = atHand >= units
	units = min(max(units, atHand), want.Amount)
	if units <= 0 {
		s.took(sale, 0)
		return
	}
	s.place(sale, 0, want, units, new(placed))
}

func (s *sales) took(sale *sale, units int64) {
	if sale.settles != nil {
		s.settle(sale.request, sale.settles, units)
	} else {
		s.keep(sale.want, idAt(sale.want.Name, sale.want.Period, s.folder.Clock), units)
	}
	s.end(sale, nil)
}
