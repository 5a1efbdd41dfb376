package scenario

import (
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/stock"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// stockSpec is the value of the key stock.
type stockSpec struct {
	stock.Options
	file *node
}

var stockKeys = mapping[stockSpec]{
	field("file", nodeForm, func(o *stockSpec) **node { return &o.file }, "a table of counters, one in a row").must(),
	field("columns", mapping[stock.Columns]{
		field("counter", nodeForm, func(c *stock.Columns) **node { return &c.Counter }, "the column that names the counter").must(),
		field("amount", columnsForm, func(c *stock.Columns) *[]*node { return &c.Amount }, "the column of first values, or several that add up").must(),
	}.form(stock.Columns{}), func(o *stockSpec) *stock.Columns { return &o.Columns }, "the headers of the columns to read, such as {counter: sku, amount: on_hand}").must(),
	field("where", matchForm, func(o *stockSpec) *table.Match { return &o.Selection.Where }, whereDoc),
	field("except", exceptForm, func(o *stockSpec) *[]table.Match { return &o.Selection.Except }, exceptDoc),
	field("scale", scaleForm, func(o *stockSpec) *int64 { return &o.Amounts.Scale }, scaleDoc),
	field("decimal", markForm, func(o *stockSpec) *quantity.Mark { return &o.Amounts.Decimal }, "the decimal mark, where it is in doubt"),
	field("encoding", encodingForm, func(o *stockSpec) *input.Encoding { return &o.Encoding }, encodingDoc),
}

var stockForm = form[Scenario]{stockKeys.schema(), readStock, func(_, _ *Scenario) string { return "" }}

type naming uint8

const (
	looseNames naming = iota
	exactNames
)

var namingForm = oneOf[naming]("loose", "exact")

var namesForm = form[Scenario]{
	schema: namingForm.schema,
	read: func(r *reader, n *node, _ *Scenario) {
		var names naming
		namingForm.read(r, n, &names)
		if names == exactNames {
			r.counters.Fold = nil
		}
	},
	write: func(_, _ *Scenario) string { return "" },
}

// noCounters is a column of counters before its first row. Each spelling in it is a counter.
var noCounters = table.Counters{Max: maxCounters, MaxNameBytes: maxNameBytes}

func readStock(r *reader, n *node, s *Scenario) {
	if r.root.Get("initial") == nil {
		s.Initial = s.Floor
	}
	var spec stockSpec
	if !r.try(n, func() { stockKeys.read(r, n, &spec) }) {
		return
	}
	spec.File = spec.file.Text
	spec.Counters = noCounters
	spec.Amounts.Max = MaxTotal
	spec.MaxBytes = maxStockBytes
	file, mistakes := stock.Read(r.dataPath(spec.file), spec.Options)
	r.failInTable(spec.file, mistakes)
	if file == nil {
		return
	}
	r.noteAbout(spec.File, file.Notes)
	r.stock = file
	r.keepApart(spec.File, file.Counters.Names)
	source := Source{File: spec.File, Kind: "stock", RowsKept: file.Kept, Counters: len(file.Units)}
	source.skip(RowCount{"where", file.ByWhere}, RowCount{"except", file.ByExcept},
		RowCount{"no amount", file.NoAmount}, RowCount{"no counter", file.NoCounter}, RowCount{"no stock", file.NoStock})
	s.Sources = append(s.Sources, source)
}

// keepApart has orders match exactly those names that the stock tells apart only by case or spacing.
func (r *reader) keepApart(file string, stocked []string) {
	if r.counters.Fold == nil {
		return
	}
	spellings := map[string]int{}
	for _, name := range stocked {
		spellings[input.FoldName(name)]++
	}
	alike := slices.DeleteFunc(slices.Clone(stocked), func(name string) bool { return spellings[input.FoldName(name)] == 1 })
	if len(alike) == 0 {
		return
	}
	r.note("%s: counters whose names differ only in case or spacing, which orders must spell exactly: %d (%s)", file, len(alike), wording.List(alike))
	r.counters.Fold = func(name string) string {
		if folded := input.FoldName(name); spellings[folded] < 2 {
			return folded
		}
		return name
	}
}

// addCounter returns the number of a counter that a file names, and notes where files spell one differently.
func (r *reader) addCounter(name string) int32 {
	number := r.counters.Add(name)
	if first := r.counters.Names[number]; first != name {
		r.respelled = append(r.respelled, [2]string{first, name})
	}
	return number
}

// settleCounters gives each counter that the orders or the stock name its first value.
func (r *reader) settleCounters() {
	n := r.root.Get("stock")
	ordered := len(r.counters.Names)
	if ordered > 0 && r.uncounted != nil {
		r.fail(r.uncounted, "this file names no counter, though another does", "add counter to its columns, or move it to a scenario of its own")
	}
	if r.stock != nil && ordered == 0 {
		if !r.failed[r.root.Get("workload")] {
			r.fail(n, "no order names a counter of the stock", "add counter to the columns of a file of orders, or remove stock")
		}
		return
	}
	stocked := map[int32]int64{}
	if r.stock != nil {
		for row, name := range r.stock.Counters.Names {
			stocked[r.addCounter(name)] = r.stock.Units[row]
		}
	}
	if r.respelled != nil {
		r.note("names that the files spell in two ways, which count as one: %d, such as %s and %s%s",
			len(r.respelled), wording.Quote(r.respelled[0][0]), wording.Quote(r.respelled[0][1]), table.KeepApart)
	}
	if len(r.counters.Names) > maxCounters {
		r.fail(r.root.Get("workload"), fmt.Sprintf("the files name more counters than the limit of %d", maxCounters), "keep fewer rows")
		return
	}
	for _, name := range r.counters.Names {
		r.s.Counters = append(r.s.Counters, Counter{name, r.s.Initial})
	}
	if r.stock != nil {
		r.applyStock(n, stocked)
	}
}

// applyStock takes the units of each counter that has a row.
func (r *reader) applyStock(n *node, stocked map[int32]int64) {
	var missing, short []string
	for i := range r.s.Counters {
		counter := &r.s.Counters[i]
		units, found := stocked[int32(i)]
		if !found {
			missing = append(missing, counter.Name)
			continue
		}
		counter.Initial = max(units, r.s.Floor)
		if units < r.s.Floor {
			short = append(short, counter.Name)
		}
	}
	file := n.Get("file").Text
	if short != nil {
		r.note("%s: counters below the floor of %d, which start at the floor: %d (%s)", file, r.s.Floor, len(short), wording.List(short))
	}
	switch {
	case missing == nil:
	case r.root.Get("initial") == nil:
		r.fail(n, fmt.Sprintf("%s has no amount for %d of the counters that are ordered: %s", file, len(missing), wording.List(missing)), r.adviseOnUnstocked(missing[0]))
	default:
		r.note("%s: counters with no amount, which start at the initial of %d: %d (%s)", file, r.s.Initial, len(missing), wording.List(missing))
	}
}

// adviseOnUnstocked does not offer a first value for a counter that the stock may have under another spelling.
func (r *reader) adviseOnUnstocked(name string) string {
	key := input.Fold(input.FoldName(name))
	alike := slices.DeleteFunc(slices.Clone(r.stock.Counters.Names), func(stocked string) bool { return input.Fold(input.FoldName(stocked)) != key })
	if len(alike) > 0 {
		return fmt.Sprintf("it has %s, so spell each counter one way in all files", wording.List(alike))
	}
	return "add them, or give them a first value with initial, such as initial: 0"
}
