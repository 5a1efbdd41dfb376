package scenario

import (
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/input"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/table"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/timestamp"
)

// readOrders adds the orders of a workload entry to the scenario.
func (r *reader) readOrders(n *node) {
	var spec ordersSpec
	var weights []int64
	if r.try(n, func() { ordersKeys.read(r, n, &spec) }) {
		r.try(n, func() {
			r.checkOrdersSpec(n, &spec)
			weights = r.weightsOf(n, &spec)
		})
	}
	if r.failed[n] || r.names == nil || r.errors.overflowed() {
		return
	}
	scan := r.scanOrders(&spec)
	if scan != nil && scan.times.Misread() {
		spec.times = scan.times.Style
		scan = r.scanOrders(&spec)
	}
	if scan != nil && r.try(n, scan.checkWhole) {
		r.keepOrders(scan, weights)
	}
}

// scanOrders reads the rows once. It returns nil after a mistake.
func (r *reader) scanOrders(spec *ordersSpec) *orderScan {
	file, mistake := input.Open(r.dataPath(spec.file), maxOrdersBytes)
	if mistake != nil {
		r.failInData(spec.file, mistake)
		return nil
	}
	defer func() { _ = file.Close() }()
	rows, mistake := table.New(file, spec.rateHeader)
	if mistake != nil {
		r.failInData(spec.file, mistake)
		return nil
	}
	scan := &orderScan{reader: r, spec: spec, rows: rows, places: newPlacer(r, spec)}
	scan.times = timestamp.Column{Style: spec.times, Mark: rows.Mark(spec.decimal)}
	if !r.try(spec.file, scan.findColumns) || !r.try(spec.file, scan.readRows) {
		return nil
	}
	return scan
}

// checkWhole reports what only the end of the file shows.
func (s *orderScan) checkWhole() {
	switch {
	case s.times.InDoubt():
		s.failInData(s.spec.file, s.doubt)
	case len(s.orders) == 0 && s.skipped[byWhere] > 0:
		s.failInData(s.spec.file, input.Wrong(fmt.Sprintf("no order is left after where, which skips %d rows", s.skipped[byWhere]),
			"check its values; the first row that it skips has "+s.firstFiltered))
	case len(s.orders) == 0:
		s.failInData(s.spec.file, input.Wrong("the table holds no order", "check that this is the right file and column of amounts"))
	case uint64(s.latest.nanos-s.earliest.nanos) > uint64(maxTime):
		s.failInData(s.spec.file, input.Wrong(
			fmt.Sprintf("%s is more than the limit of %s before %s on line %d",
				wording.Quote(s.earliest.text), quantity.FormatDuration(maxTime), wording.Quote(s.latest.text), s.latest.line),
			"correct or remove one of the two rows").At(s.earliest.line, 0))
	}
}

// keepOrders starts the orders at time 0, ends them at the duration, and records the file.
func (r *reader) keepOrders(scan *orderScan, weights []int64) {
	name, orders := scan.spec.file.Text, scan.orders
	for i := range orders {
		orders[i].At -= time.Duration(scan.earliest.nanos)
	}
	orders = sortOrders(orders)
	if r.durationGiven && r.s.Duration >= 0 {
		kept := sort.Search(len(orders), func(i int) bool { return orders[i].At > r.s.Duration })
		if scan.skipped[byDuration] = len(orders) - kept; kept < len(orders) {
			r.note("%s: rows past the duration of %s, which are dropped: %d", name, quantity.FormatDuration(r.s.Duration), len(orders)-kept)
			orders = slices.Clone(orders[:kept])
		}
	}
	if scan.spec.columns.replica == nil {
		spread(orders, weights)
	}
	r.noteOrders(scan)
	r.s.Sources = append(r.s.Sources, scan.source(orders))
	if r.s.Orders == nil {
		r.s.Orders = orders
	} else {
		r.s.Orders = append(r.s.Orders, orders...)
	}
}

func (r *reader) noteOrders(scan *orderScan) {
	name := scan.spec.file.Text
	if scan.spec.columns.amount == nil {
		r.note("%s: columns names no amount, so each row spends 1", name)
	}
	if scan.spec.columns.replica == nil && scan.spec.weights == nil && len(r.names) > 1 {
		r.note("%s: columns names no replica, so the rows are spread evenly", name)
	}
	if rows := scan.skipped[byNoOrder]; rows > 0 {
		r.note("%s: rows that are a total, a line of text or the header again, which are skipped: %d, the first on line %d", name, rows, scan.firstNoOrder)
	}
	if unused := scan.places.unusedKeys(); len(unused) > 0 {
		r.note("%s: no row has these values of map: %s", name, wording.List(unused))
	}
	for _, f := range scan.filters {
		if unmet := f.unmet(); len(unmet) > 0 {
			r.note("%s: no row that is kept has these values of where: %s", name, wording.List(unmet))
		}
	}
	if r.firstOrigin == nil {
		r.firstOrigin = new(scan.earliest.nanos)
	} else if *r.firstOrigin != scan.earliest.nanos {
		r.note("%s: time 0 is its own earliest row, %s, which is not the first file's", name, scan.earliest.text)
	}
}

func (s *orderScan) source(orders []Order) Source {
	source := Source{
		File: s.spec.file.Text, Kind: "orders", RowsKept: len(orders),
		Start: s.earliest.text, Span: orders[len(orders)-1].At, Otherwise: s.places.fallen(),
	}
	for reason, rows := range s.skipped {
		if source.RowsSkipped += rows; rows > 0 {
			source.Skipped = append(source.Skipped, RowCount{skipReasons[reason], rows})
		}
	}
	for _, name := range s.names {
		source.Demand = append(source.Demand, Demand{Replica: name})
	}
	for _, order := range orders {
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
