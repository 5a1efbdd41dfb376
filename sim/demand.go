package sim

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/seeds"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// demand makes the requests of the scenario's streams and orders. Each source has only its next
// arrival in the queue. No draw depends on what a design does, so all designs meet the same.
type demand struct {
	run     *run
	fleet   *fleet
	clients *clients
	cluster *cluster

	streams   []random.Stream
	holdDraws random.Stream
	nextOrder int
}

func (d *demand) start() {
	r := d.run
	d.holdDraws = random.New(r.partSeed, seeds.Holds)
	d.streams = make([]random.Stream, len(r.sc.Streams))
	for i := range r.sc.Streams {
		d.streams[i] = random.New(r.partSeed, seeds.FirstDemand+uint64(i))
		d.scheduleArrival(i, r.sc.Streams[i].From)
	}
	d.scheduleOrder()
}

// scheduleArrival treats a stream's replicas as one Poisson process, whose
// arrivals are dealt out at random. That is the same as one process for each.
func (d *demand) scheduleArrival(i int, after time.Duration) {
	stream := &d.run.sc.Streams[i]
	count := stream.Rate.Count * int64(len(stream.Replicas))
	if count == 0 {
		return
	}
	at := after + time.Duration(d.streams[i].Exponential(int64(stream.Rate.Per), count))
	if at <= min(stream.Until, d.run.sc.Duration) {
		*d.run.queue.Add(at) = task{kind: arrivalDue, value: int64(i)}
	}
}

// arrive makes the next request of a stream.
func (d *demand) arrive(i int) {
	stream, draws := &d.run.sc.Streams[i], &d.streams[i]
	h := &d.fleet.hosts[stream.Replicas[draws.Below(len(stream.Replicas))]]
	amount := random.Between(draws, stream.Amount.Min, stream.Amount.Max)
	d.scheduleArrival(i, d.run.now)
	r := d.clients.newRequest(h, requestType(stream.Deposit), amount)
	if stream.Hold != nil {
		d.drawHold(r, stream.Hold)
	}
	d.cluster.submit(h, r)
}

func (d *demand) scheduleOrder() {
	if orders := d.run.sc.Orders; d.nextOrder < len(orders) {
		d.run.schedule(orders[d.nextOrder].At, task{kind: orderDue})
	}
}

// placeOrder makes the next request of the scenario's files of orders.
func (d *demand) placeOrder() {
	order := d.run.sc.Orders[d.nextOrder]
	d.nextOrder++
	d.scheduleOrder()
	h := &d.fleet.hosts[order.Replica]
	r := d.clients.newRequest(h, requestType(order.Deposit), order.Amount)
	r.basket = order.Basket
	if order.Hold > 0 {
		d.drawHold(r, &d.run.sc.Holds[order.Hold-1])
	}
	d.cluster.submit(h, r)
}

// drawHold decides how much of a spend its client gives back, and when.
func (d *demand) drawHold(r *request, hold *scenario.Hold) {
	lasts := random.Between(&d.holdDraws, hold.Lasts.Min, hold.Lasts.Max)
	released := d.holdDraws.Chance(int64(hold.Released))
	r.givenBack = r.Amount
	if !released {
		r.givenBack = shareOf(r.Amount, random.Between(&d.holdDraws, hold.Unused.Min, hold.Unused.Max))
	}
	if r.givenBack > 0 {
		r.Holds = true
		r.heldFor = max(lasts, time.Nanosecond)
	}
}

// shareOf rounds down, and cannot overflow.
func shareOf(amount int64, share scenario.Chance) int64 {
	const whole = int64(scenario.Certain)
	return amount/whole*int64(share) + amount%whole*int64(share)/whole
}

func requestType(deposit bool) node.Type {
	if deposit {
		return node.Deposit
	}
	return node.Spend
}
