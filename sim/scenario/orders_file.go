package scenario

import (
	"slices"

	"github.com/escrowsim/escrowsim/sim/scenario/internal/orders"
)

// readOrders adds the orders of a workload entry to the scenario.
func (r *reader) readOrders(n *node) {
	var spec ordersSpec
	if r.try(n, func() { ordersKeys.read(r, n, &spec) }) {
		r.try(n, func() {
			r.checkOrdersSpec(n, &spec)
			spec.Weights = r.weightsOf(n.Get("weights"), spec.weights)
		})
	}
	if r.failed[n] || r.names == nil || r.errors.overflowed() {
		return
	}
	file, mistakes := orders.Read[Order](r.dataPath(spec.file), r.ordersOptions(&spec))
	r.failInTable(spec.file, mistakes)
	r.failed[n] = file == nil
	if file != nil {
		r.joinOrders(n, spec.hold, file)
		r.keepOrders(spec.file.Text, file)
	}
}

func (r *reader) ordersOptions(spec *ordersSpec) orders.Options {
	o := spec.Options
	o.File = spec.file.Text
	o.Replicas = r.names
	o.Labels = r.labels
	o.EarlierOrders = len(r.s.Orders)
	o.MaxOrders = maxOrders
	o.MaxBytes = maxOrdersBytes
	o.Amounts.Max = MaxTotal
	o.MaxSpan = maxTime
	o.Counters = noCounters
	o.Counters.Fold = r.counters.Fold
	if r.durationGiven && r.s.Duration >= 0 {
		o.Duration = &r.s.Duration
	}
	return o
}

// joinOrders turns the file's own numbers of counters and baskets into the scenario's, and adds the hold.
func (r *reader) joinOrders(n *node, hold *Hold, file *orders.File[Order]) {
	if file.Counters == nil {
		r.uncounted = n
	}
	counters := make([]int32, max(len(file.Counters), 1))
	for i, name := range file.Counters {
		counters[i] = r.addCounter(name)
	}
	var held uint8
	if hold != nil {
		if !slices.Contains(r.s.Holds, *hold) {
			r.s.Holds = append(r.s.Holds, *hold)
			r.nodes[inHolds] = append(r.nodes[inHolds], n)
		}
		held = uint8(1 + slices.Index(r.s.Holds, *hold)) // the validator refuses more than fit
	}
	for i := range file.Orders {
		order := &file.Orders[i]
		order.Counter = counters[order.Counter]
		if order.Basket != 0 {
			order.Basket += r.baskets
		}
		if !order.Deposit {
			order.Hold = held
		}
	}
	r.baskets += file.Baskets
}

func (r *reader) keepOrders(name string, file *orders.File[Order]) {
	r.noteAbout(name, file.Notes)
	r.s.Sources = append(r.s.Sources, r.ordersSource(name, file))
	if r.s.Orders == nil {
		r.s.Orders, r.firstOrigin = file.Orders, file.Origin
		return
	}
	r.s.Orders = append(r.s.Orders, file.Orders...)
	if r.firstOrigin != file.Origin {
		r.note("%s: time 0 is its own earliest row, %s, which is not the first file's", name, file.Start)
	}
}

func (r *reader) ordersSource(name string, file *orders.File[Order]) Source {
	source := Source{File: name, Kind: "orders", RowsKept: len(file.Orders), Start: file.Start, Span: file.Orders[len(file.Orders)-1].At}
	source.setDates(file.Date)
	source.Counters = len(file.Counters)
	source.Baskets = int(file.Baskets)
	for _, count := range file.Skipped {
		source.skip(RowCount(count))
	}
	for _, count := range file.Otherwise {
		source.Otherwise = append(source.Otherwise, RowCount(count))
	}
	for _, name := range r.names {
		source.Demand = append(source.Demand, Demand{Replica: name})
	}
	for _, order := range file.Orders {
		if demand := &source.Demand[order.Replica]; order.Deposit {
			demand.Deposits++
			demand.DepositUnits += order.Amount
		} else {
			demand.Spends++
			demand.SpendUnits += order.Amount
		}
	}
	return source
}
