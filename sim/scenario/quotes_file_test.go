package scenario

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/escrowsim/escrowsim/internal/testutil/property"
)

func TestQuotesInNamesSwallowNoRow(t *testing.T) {
	closed := []string{`lid`, `pan 10"`, `"Big" 12" pan`, `"Best" pot`}
	all := slices.Concat([]string{`"Chef pan`}, closed, []string{`"first`, `"last`})
	for layout, names := range map[string][]string{
		"%s\t%s\t%s\n": all, "%[2]s\t%[1]s\t%[3]s\n": all, "%[1]s\t%[3]s\t%[2]s\r\n": all,
		"%[2]s,%[1]s,%[3]s\n": closed, "%[1]s;%[3]s;%[2]s\r\n\r\n": closed,
	} {
		data := fmt.Sprintf(layout, "t", "name", "n")
		for _, name := range names {
			data += fmt.Sprintf(layout, "1s", name, "2")
		}
		equal(t, counterNames(mustLoadWith(t, ordersWith("columns: {time: t, amount: n, counter: name}"), data)), names)
	}
}

func TestQuotesThatCouldBeReadInTwoWays(t *testing.T) {
	const spans, asText, short = "takes in the lines below", "opening quote is read as plain text", "short by just the delimiters"
	for _, c := range []struct {
		data    string
		amounts []int64
		note    string
	}{
		{"t,n,to\n1s,1,\"Jo Doe\n12 High St, Apt 4, Leeds\"\n2s,2,x\n", []int64{1, 2}, spans},
		{"t,n,log\n1s,1,\"history:\n0s,500,cancelled\"", []int64{1}, spans},
		{"t;n;log\r\n1s;1;\"" + strings.Repeat("0s;500;\"\"x\"\"\r\n", 5000) + "\"\r\n2s;2;x\r\n", []int64{1, 2}, spans},
		{"t,name,size,n,price\n1s,\"pan,10\",1,50\n", []int64{50}, short},
		{"t\tname\tsize\tn\tprice\n1s\t\"Chef pan\t10\"\t1\t50\n", []int64{1}, asText},
		{"t\tn\tname\tnote\n1s\t1\t\"Chef pan\tx\n2s\t2\tlid\n3s\t4\tpan 10\"\tx\n", []int64{1, 2, 4}, asText},
		{"t\tn\tname\tnote\n1s\t1\t\"Chef pan\n2s\t2\tlid\n3s\t4\tpan 10\"\n", []int64{1, 2, 4}, asText},
		{"t\tname\tn\n1s\tpan\t1\n2s\t\"\t2\n3s\t\"\t4\n", []int64{1, 2, 4}, asText},
		{"t\tname\tn\n1s\t\"a\tb\"\t1\n2s\t\"Jo Doe\nLeeds\"\t2\n", []int64{1, 2}, ""},
		{"t\tn\tto\n1s\t1\t\"Jo Doe\n\tLeeds\"\n", []int64{1}, spans},
	} {
		s := mustLoadWith(t, ordersWith("columns: {time: t, amount: n}", "weights: {a: 1}"), c.data)
		equal(t, amountsOf(s), c.amounts)
		if c.note == "" {
			equal(t, len(s.Notes), 0)
		} else {
			hasNotes(t, s, c.note)
		}
	}
}

func TestAnOpenQuoteInCSVIsNeverText(t *testing.T) {
	_, err := loadWith(t, ordersWith("columns: {time: t, amount: n}"), "t,n,log\n1s,1,\""+strings.Repeat("0s,500,x\n", 1<<17)+"\"\n")
	refused(t, err, "data:2: the row is longer than the limit")
	_, err = loadWith(t, ordersWith("columns: {time: t, amount: n}"), "t,n,name\n1s,1,\"Chef pan\n2s,2,lid\n")
	refused(t, err, "data:2: a quoted cell of this row does not end at a quote")
}

func TestWellQuotedCellsStayWhole(t *testing.T) {
	t.Chdir(t.TempDir())
	property.Check(t, func(r *rapid.T) {
		remarks := rapid.SliceOfN(rapid.StringOfN(rapid.SampledFrom([]rune("1 ,\"\n")), 0, 12, -1), 1, 5).Draw(r, "remarks")
		var data strings.Builder
		rows := [][]string{{"t", "before", "n", "after"}}
		for _, remark := range remarks {
			rows = append(rows, []string{"1s", remark, "7", remark})
		}
		equal(r, csv.NewWriter(&data).WriteAll(rows), nil)
		write(t, "data", data.String())
		s := mustParse(r, ordersWith("columns: {time: t, amount: n}", "weights: {a: 1}"))
		equal(r, s.Sources[0].Demand[0].SpendUnits, int64(7*len(remarks)))
		equal(r, len(s.Notes) > 0, slices.ContainsFunc(remarks, func(remark string) bool {
			return strings.Contains(remark, "\n") && strings.Contains(remark, ",")
		}))
	})
}
