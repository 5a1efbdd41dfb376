package scenario

import (
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/timestamp"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/orders"
)

// ordersSpec is a workload entry that names a file.
type ordersSpec struct {
	orders.Options
	file    *node
	hold    *Hold
	weights []yamltree.Named[int64]
}

var ordersKeys = mapping[ordersSpec]{
	field("file", nodeForm, func(o *ordersSpec) **node { return &o.file }, "a table of orders, one in a row").must(),
	field("columns", columnKeys.form(orders.Columns{}), func(o *ordersSpec) *orders.Columns { return &o.Columns },
		"the headers of the columns to read, such as {time: Date, amount: Quantity, replica: Region}").must(),
	field("where", matchForm, func(o *ordersSpec) *table.Match { return &o.Selection.Where }, whereDoc),
	field("except", exceptForm, func(o *ordersSpec) *[]table.Match { return &o.Selection.Except }, exceptDoc),
	field("map", entriesOf(replicaForm), func(o *ordersSpec) *[]yamltree.Named[int] { return &o.Map }, "the replica for each value of the replica column"),
	field("otherwise", optional(replicaForm), func(o *ordersSpec) **int { return &o.Otherwise }, "the replica for any other value"),
	field("weights", entriesOf(weightForm), func(o *ordersSpec) *[]yamltree.Named[int64] { return &o.weights }, "each replica's share of the rows, where no column names one"),
	field("negative", oneOf[orders.Negative]("", "deposit", "skip"), func(o *ordersSpec) *orders.Negative { return &o.Negative }, "what a negative amount is"),
	field("times", oneOf[timestamp.Style](timestamp.StyleNames...), func(o *ordersSpec) *timestamp.Style { return &o.Times }, "the order of day, month and year, or the unit of times that are numbers"),
	field("decimal", markForm, func(o *ordersSpec) *quantity.Mark { return &o.Amounts.Decimal }, "the decimal mark, where it is in doubt"),
	field("scale", scaleForm, func(o *ordersSpec) *int64 { return &o.Amounts.Scale }, scaleDoc),
	field("encoding", encodingForm, func(o *ordersSpec) *input.Encoding { return &o.Encoding }, encodingDoc),
	field("zone", zoneForm, func(o *ordersSpec) **time.Location { return &o.Zone }, zoneDoc),
	field("hold", holdForm, func(o *ordersSpec) **Hold { return &o.hold }, holdDoc),
}

var columnKeys = mapping[orders.Columns]{
	field("time", listOf(nodeForm), func(c *orders.Columns) *[]*node { return &c.Time }, "the column of times, or [date, time of day]").must(),
	field("amount", columnsForm, func(c *orders.Columns) *[]*node { return &c.Amount }, "the column of amounts, or several that add up; without it each row spends 1"),
	field("replica", nodeForm, func(c *orders.Columns) **node { return &c.Replica }, "the column that says where an order arrives; without it rows are spread by weights"),
	field("counter", nodeForm, func(c *orders.Columns) **node { return &c.Counter }, "the column that names the counter, such as a product's code; without it there is one counter"),
	field("basket", nodeForm, func(c *orders.Columns) **node { return &c.Basket }, "the column that rows share if they were ordered together"),
}

var weightForm = scalar(spelled(3, "70%"), "3 or 70%", func(text string) (int64, error) {
	weight, err := quantity.ParseShare(text)
	if weight < 0 || weight > maxWeight*quantity.Billion {
		err = wording.Wrong("a weight is "+text, fmt.Sprintf("use 0 to %d", maxWeight))
	}
	return weight, err
}, nil)

// checkOrdersSpec refuses keys that would have no effect.
func (r *reader) checkOrdersSpec(n *node, spec *ordersSpec) {
	if len(spec.Columns.Time) == 0 {
		r.fail(n.Get("columns"), "time names no column", "give the header of the column of times")
	}
	for _, name := range []string{"map", "otherwise"} {
		if value := n.Get(name); value != nil && spec.Columns.Replica == nil {
			r.fail(value, name+" needs a replica column", "add replica to columns, or spread the rows with weights")
		}
	}
	if value := n.Get("scale"); value != nil && len(spec.Columns.Amount) == 0 {
		r.fail(value, "scale needs a column of amounts", "add amount to columns")
	}
	if value := n.Get("weights"); value != nil && spec.Columns.Replica != nil {
		r.fail(value, "weights spread the rows of a file with no replica column", "remove weights, or replica from columns")
	}
}

// weightsOf returns a weight for each replica from the entries of n, or nil if n is.
func (r *reader) weightsOf(n *node, entries []yamltree.Named[int64]) []int64 {
	if n == nil {
		return nil
	}
	weights := make([]int64, len(r.names))
	total := int64(0)
	for _, entry := range entries {
		var replica int
		if !r.try(entry.Key, func() { r.readReplica(entry.Key, &replica) }) {
			return nil
		}
		total += entry.Value - weights[replica]
		weights[replica] = entry.Value
		if total > maxWeight*quantity.Billion {
			r.fail(entry.Key, fmt.Sprintf("the weights add up to more than the limit of %d", maxWeight), "scale them down")
			return nil
		}
	}
	if total == 0 {
		r.fail(n, "no replica has any weight", "give one a weight above zero")
	}
	return weights
}
