package sim

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/model/node"
)

// demand makes the requests of the scenario's streams and orders. Each source
// has only its next arrival in the queue.
type demand struct {
	streams   []random.Stream
	nextOrder int
	lastOp    node.Op
}

func (w *world) startDemand() {
	w.demand.streams = make([]random.Stream, len(w.sc.Streams))
	for i := range w.sc.Streams {
		w.demand.streams[i] = random.New(w.luck, firstDemandStream+uint64(i))
		w.scheduleArrival(i, w.sc.Streams[i].From)
	}
	w.scheduleOrder()
}

// scheduleArrival treats a stream's replicas as one Poisson process, whose
// arrivals are dealt out at random. That is the same as one process for each.
func (w *world) scheduleArrival(i int, after time.Duration) {
	stream := &w.sc.Streams[i]
	count := stream.Rate.Count * int64(len(stream.Replicas))
	if count == 0 {
		return
	}
	at := after + time.Duration(w.demand.streams[i].Exponential(int64(stream.Rate.Per), count))
	if at <= min(stream.Until, w.sc.Duration) {
		*w.queue.add(at) = event{kind: arrivalDue, value: int64(i)}
	}
}

func (w *world) arrive(i int) {
	stream, draws := &w.sc.Streams[i], &w.demand.streams[i]
	h := &w.hosts[stream.Replicas[draws.Below(len(stream.Replicas))]]
	amount := random.Between(draws, stream.Amount.Min, stream.Amount.Max)
	w.scheduleArrival(i, w.now)
	r := w.newRequest(h, requestType(stream.Deposit), amount)
	if stream.Hold != nil {
		r.heldFor = w.drawHold(stream.Hold)
	}
	w.submit(h, r)
}

func (w *world) scheduleOrder() {
	if next := w.demand.nextOrder; next < len(w.sc.Orders) {
		*w.queue.add(w.sc.Orders[next].At) = event{kind: orderDue}
	}
}

func (w *world) placeOrder() {
	order := w.sc.Orders[w.demand.nextOrder]
	w.demand.nextOrder++
	w.scheduleOrder()
	h := &w.hosts[order.Replica]
	r := w.newRequest(h, requestType(order.Deposit), order.Amount)
	r.basket = order.Basket
	if order.Hold > 0 {
		r.heldFor = w.drawHold(&w.sc.Holds[order.Hold-1])
	}
	w.submit(h, r)
}

func requestType(deposit bool) node.Type {
	if deposit {
		return node.Deposit
	}
	return node.Spend
}
