package scenario

import (
	"fmt"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/input"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/timestamp"
)

// ordersSpec is a workload entry that names a file.
type ordersSpec struct {
	file      *node
	columns   orderColumns
	where     []named[[]string]
	mapped    []named[int]
	otherwise *int
	weights   []named[int64]
	negative  negativeRule
	times     timestamp.Style
	decimal   quantity.Mark
}

// orderColumns names columns. Amount and replica may be nil.
type orderColumns struct {
	time            []*node
	amount, replica *node
}

// negativeRule is what becomes of a row whose amount is below zero.
type negativeRule uint8

const (
	refuseNegative negativeRule = iota
	depositNegative
	skipNegative
)

var ordersKeys = mapping[ordersSpec]{
	field("file", nodeForm, func(o *ordersSpec) **node { return &o.file }, "a table of orders, one in a row").must(),
	field("columns", columnKeys.form(orderColumns{}), func(o *ordersSpec) *orderColumns { return &o.columns },
		"the headers of the columns to read, such as {time: Date, amount: Quantity, replica: Region}").must(),
	field("where", entriesOf(listOf(textForm)), func(o *ordersSpec) *[]named[[]string] { return &o.where }, "keep only the rows with such a value in each of these columns"),
	field("map", entriesOf(replicaForm), func(o *ordersSpec) *[]named[int] { return &o.mapped }, "the replica for each value of the replica column"),
	field("otherwise", optional(replicaForm), func(o *ordersSpec) **int { return &o.otherwise }, "the replica for any other value"),
	field("weights", entriesOf(weightForm), func(o *ordersSpec) *[]named[int64] { return &o.weights }, "each replica's share of the rows, where no column names one"),
	field("negative", oneOf[negativeRule]("", "deposit", "skip"), func(o *ordersSpec) *negativeRule { return &o.negative }, "what a negative amount is"),
	field("times", oneOf[timestamp.Style](timestamp.StyleNames...), func(o *ordersSpec) *timestamp.Style { return &o.times }, "the order of day, month and year, or the unit of times that are numbers"),
	field("decimal", markForm, func(o *ordersSpec) *quantity.Mark { return &o.decimal }, "the decimal mark, where it is in doubt"),
}

var columnKeys = mapping[orderColumns]{
	field("time", listOf(nodeForm), func(c *orderColumns) *[]*node { return &c.time }, "the column of times, or [date, time of day]").must(),
	field("amount", nodeForm, func(c *orderColumns) **node { return &c.amount }, "the column of amounts; without it each row spends 1"),
	field("replica", nodeForm, func(c *orderColumns) **node { return &c.replica }, "the column that says where an order arrives; without it rows are spread by weights"),
}

var weightForm = scalar(spelled(3, "70%"), "3 or 70%", func(text string) (int64, error) {
	weight, err := quantity.ParseShare(text)
	if weight < 0 || weight > maxWeight*quantity.Billion {
		err = input.Wrong("a weight is "+text, fmt.Sprintf("use 0 to %d", maxWeight))
	}
	return weight, err
}, nil)

// checkOrdersSpec refuses keys that would have no effect.
func (r *reader) checkOrdersSpec(n *node, spec *ordersSpec) {
	if len(spec.columns.time) == 0 {
		r.fail(n.Get("columns"), "time names no column", "give the header of the column of times")
	}
	for _, name := range []string{"map", "otherwise"} {
		if value := n.Get(name); value != nil && spec.columns.replica == nil {
			r.fail(value, name+" needs a replica column", "add replica to columns, or spread the rows with weights")
		}
	}
	if value := n.Get("weights"); value != nil && spec.columns.replica != nil {
		r.fail(value, "weights spread the rows of a file with no replica column", "remove weights, or replica from columns")
	}
}

// weightsOf returns a weight for each replica: by default the same.
func (r *reader) weightsOf(n *node, spec *ordersSpec) []int64 {
	weights, total := make([]int64, len(r.names)), int64(0)
	if n.Get("weights") == nil {
		for i := range weights {
			weights[i] = 1
		}
		return weights
	}
	for _, entry := range spec.weights {
		var replica int
		if !r.try(entry.key, func() { r.readReplica(entry.key, &replica) }) {
			return nil
		}
		total += entry.value - weights[replica]
		weights[replica] = entry.value
		if total > maxWeight*quantity.Billion {
			r.fail(entry.key, fmt.Sprintf("the weights add up to more than the limit of %d", maxWeight), "scale them down")
			return nil
		}
	}
	if total == 0 {
		r.fail(n.Get("weights"), "no replica has any weight", "give one a weight above zero")
	}
	return weights
}
