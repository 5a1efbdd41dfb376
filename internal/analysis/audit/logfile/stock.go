package logfile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/analysis/audit"
	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/stock"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// StockColumnNames are the columns of a stock file, by their usual headers.
var StockColumnNames = []string{"counter", "amount"}

// ReadStock returns the counters of a stock file, and notes. It takes the headers of some of [StockColumnNames].
func ReadStock(path string, columns map[string]string, options Options) ([]scenario.Counter, []string, error) {
	const maxBytes, maxCounters, maxNameBytes = 1 << 30, 10_000_000, 1000
	header := func(name string) *yamltree.Node { return &yamltree.Node{Text: cmp.Or(columns[name], name)} }
	options.Amounts.Max = scenario.MaxTotal
	file, mistakes := stock.Read(path, stock.Options{
		Source:  table.Source{File: "this file", Encoding: options.Encoding, MaxBytes: maxBytes},
		Columns: stock.Columns{Counter: header("counter"), Amount: []*yamltree.Node{header("amount")}},
		Amounts: options.Amounts, Counters: table.Counters{Max: maxCounters, MaxNameBytes: maxNameBytes},
	})
	for _, m := range mistakes.InNames {
		m.Remedy += ", as in --stock-columns counter=sku,amount=on_hand"
	}
	if file == nil {
		return nil, nil, inFile(path, slices.Concat(mistakes.InNames, mistakes.InFile)...)
	}
	counters := make([]scenario.Counter, len(file.Units))
	for i, units := range file.Units {
		counters[i] = scenario.Counter{Name: file.Counters.Names[i], Initial: units}
	}
	var notes []string
	for _, note := range file.Notes {
		notes = append(notes, path+": "+asFlags(note))
	}
	return counters, notes, nil
}

// SetFirstValues gives the rules those of the log's counters, from a list that stands in a file. None starts below the floor. A name
// that the list lacks takes the value of the one that differs only in case or spacing, or else another if that is given, or else 0.
func (l *Log) SetFirstValues(rules *audit.Rules, file string, list []scenario.Counter, otherwise *int64) error {
	names := l.Counters()
	if slices.Equal(names, []string{""}) && len(list) > 0 {
		return fmt.Errorf("%s names counters, and the history names none; name its column, as in --columns counter=HEADER", file)
	}
	if len(list) == 0 && otherwise != nil {
		rules.First = func(string) int64 { return *otherwise }
		return nil
	}
	values := map[string]int64{}
	folded := map[string][]int64{}
	for _, c := range list {
		values[c.Name] = max(c.Initial, rules.Floor)
		folded[input.FoldName(c.Name)] = append(folded[input.FoldName(c.Name)], values[c.Name])
	}
	rules.First = func(name string) int64 { return values[name] }
	var missing []string
	for _, name := range names {
		_, isListed := values[name]
		switch alike := folded[input.FoldName(name)]; {
		case isListed:
			continue
		case len(alike) == 1:
			values[name] = alike[0]
			continue
		case otherwise != nil:
			values[name] = *otherwise
		}
		missing = append(missing, name)
	}
	if missing != nil {
		l.Notes = append(l.Notes, fmt.Sprintf("%s: counters that it lacks, which start at %d: %d (%s)", file, values[missing[0]], len(missing), wording.List(missing)))
	}
	return nil
}
