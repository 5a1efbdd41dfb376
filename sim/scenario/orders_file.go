package scenario

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/timestamp"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/orders"
)

// ordersFile is an entry of the workload whose rows are read.
type ordersFile struct {
	entry *node
	spec  *ordersSpec
	rows  *orders.Rows[Order]
}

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
	rows, mistakes := orders.Read[Order](r.dataPath(spec.file), r.ordersOptions(&spec))
	r.failInTable(spec.file, mistakes)
	r.failed[n] = rows == nil
	if rows != nil {
		r.waiting = append(r.waiting, ordersFile{n, &spec, rows})
	}
	if !r.followsCalendar() {
		r.keepWaitingOrders()
	}
}

// keepWaitingOrders starts each file at time 0. Where periods follow the calendar, the dated ones share it instead.
func (r *reader) keepWaitingOrders() {
	keepsDates := r.followsCalendar() && r.settleDate()
	for _, f := range r.waiting {
		name, date := f.spec.file.Text, f.rows.Date()
		isPlaced := keepsDates && !date.IsZero()
		var delay time.Duration
		if isPlaced {
			delay = date.Sub(r.s.Calendar.Date)
		}
		if delay > 0 && delay >= r.s.Period {
			r.note("%s: by its dates, it begins %s into the run; to start every file at time 0, add period_start: 0s", name, quantity.FormatDuration(delay))
		}
		file := f.rows.Finish(delay)
		r.joinOrders(f.entry, f.spec.hold, file)
		r.keepOrders(name, file, isPlaced)
	}
	r.waiting = nil
}

// settleDate gives time 0 the date of the earliest order, in the zone of the first dated file, and reports
// whether one run can hold the dates of all files. If not, they are unrelated, and only the first has a say.
func (r *reader) settleDate() (holdsAll bool) {
	dated := slices.DeleteFunc(slices.Clone(r.waiting), func(f ordersFile) bool { return f.rows.Date().IsZero() })
	if len(dated) == 0 {
		return true
	}
	first := dated[0].rows.Date()
	if dated[0].rows.LacksZone() && r.s.Period > time.Hour && !r.periodStartHasOffset() {
		r.note("%s: its times have several offsets, so periods follow UTC; for another midnight add a zone, such as zone: America/New_York", dated[0].spec.file.Text)
	}
	earliest, latest := first, first
	for _, f := range dated {
		own := f.rows.Date()
		inFirstZone := own.In(first.Location())
		if !wallClock(own).Equal(wallClock(inFirstZone)) {
			r.note("%s: periods follow the zone of the first dated file, in which this one begins at %s", f.spec.file.Text, timestamp.Format(inFirstZone))
		}
		if own.Before(earliest) {
			earliest = inFirstZone
		} else if own.After(latest) {
			latest = own
		}
	}
	if apart := latest.Sub(earliest); apart > maxTime || apart/r.s.Period >= maxPeriods {
		r.s.Calendar.Date = first
		return false
	}
	r.s.Calendar.Date = earliest
	return true
}

func (r *reader) ordersOptions(spec *ordersSpec) orders.Options {
	o := spec.Options
	o.File = spec.file.Text
	o.Replicas = r.names
	o.Labels = r.labels
	o.EarlierOrders = len(r.s.Orders)
	for _, f := range r.waiting {
		o.EarlierOrders += f.rows.Len()
	}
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
	if file.Counters == nil && len(file.Orders) > 0 {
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

func (r *reader) keepOrders(name string, file *orders.File[Order], isPlacedByDate bool) {
	r.noteAbout(name, file.Notes)
	r.s.Sources = append(r.s.Sources, r.ordersSource(name, file))
	if r.s.Orders == nil {
		r.s.Orders, r.firstOrigin = file.Orders, file.Origin
		return
	}
	r.s.Orders = append(r.s.Orders, file.Orders...)
	if r.firstOrigin != file.Origin && !isPlacedByDate {
		r.note("%s: time 0 is its own earliest row, %s, which is not the first file's", name, file.Start)
	}
}

func (r *reader) ordersSource(name string, file *orders.File[Order]) Source {
	source := Source{File: name, Kind: "orders", RowsKept: len(file.Orders), Start: file.Start}
	if len(file.Orders) > 0 {
		source.Span = file.Orders[len(file.Orders)-1].At - file.Orders[0].At
	}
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
