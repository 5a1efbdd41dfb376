package scenario

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
)

const cleanOrders = `When,Item,Qty,Country
2011-04-03 08:00:00,cake,5,United Kingdom
2011-04-03 08:00:00,cake,1200,España
2011-04-03 07:00:00,tea,1,France
2011-04-04 08:00:00,cake,-3,France
2011-04-13 20:00:00,cake,7,United Kingdom
`

// ordersWith has the entry's keys from line 5 on.
func ordersWith(keys ...string) string {
	return base + "workload:\n- file: data\n  " + strings.Join(keys, "\n  ") + "\n"
}

const allColumns = "columns: {time: When, amount: Qty, replica: Country}"

func cakes(more ...string) string {
	keys := []string{allColumns, "where: {Item: cake}", "map: {United Kingdom: a, España: b}", "otherwise: c", "negative: deposit"}
	return ordersWith(append(keys, more...)...)
}

var cakeOrders = []Order{{At: 0, Amount: 5, Replica: 0}, {At: 0, Amount: 1200, Replica: 1}, {At: 24 * time.Hour, Amount: 3, Replica: 2, Deposit: true}, {At: 252 * time.Hour, Amount: 7, Replica: 0}}

func swapInOrders(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanOrders) }

func withTimes(first, second, third string) string {
	return swapInOrders("2011-04-03 08:00:00", first, "2011-04-04 08:00:00", second, "2011-04-13 20:00:00", third)
}

func TestOrdersAsPeopleSaveThem(t *testing.T) {
	lines := strings.SplitAfter(cleanOrders, "\n")
	for name, c := range map[string]struct{ data, setting string }{
		"clean":             {data: cleanOrders},
		"semicolons":        {data: swapInOrders(",5,", ";5,0;", ",", ";")},
		"tabs":              {data: swapInOrders(",", "\t")},
		"Windows":           {data: "\uFEFF" + swapInOrders("\n", "\r\n")},
		"UTF-16":            {data: utf16LE(cleanOrders)},
		"no last newline":   {data: strings.TrimSpace(cleanOrders)},
		"title":             {data: "Orders by Country, Qty and When,,,\n\n" + cleanOrders},
		"blank rows":        {data: swapInOrders("\n", "\n\n , ,,\n")},
		"case and spaces":   {data: swapInOrders("Qty", " QTY ", "United Kingdom", "united  KINGDOM ", "cake", " Cake", "ñ", "n\u0303")},
		"headers as words":  {data: swapInOrders("When", "w-hen", "Country", "COUN TRY", "Item", "it_em")},
		"code fence":        {data: "```csv\n" + cleanOrders + "```\n"},
		"quotes":            {data: swapInOrders("tea", "\"tea,\n\"\"green\"\"\"", ",España", `, "España"`)},
		"trailing commas":   {data: swapInOrders("España", "España,,")},
		"inches":            {data: swapInOrders("tea", `7" pot`)},
		"inches and tabs":   {data: swapInOrders("tea", `a "big" pot`, ",", "\t")},
		"no accents":        {data: swapInOrders("España", "ESPANA")},
		"comment as header": {data: "# " + cleanOrders},
		"year first":        {withTimes("11/04/03 08:00", "11/04/04 08:00", "11/04/13 20:00"), "times: year-first"},
		"number spellings":  {data: swapInOrders(",5,", ",5.0,", "1200", "1 200", "-3", "(3)", ",7,", ",7.000,")},
		"thousands":         {swapInOrders("1200", `"1,200"`), "decimal: point"},
		"rows out of order": {data: lines[0] + lines[5] + lines[4] + lines[1] + lines[3] + lines[2]},
		"offsets":           {data: withTimes("2011-04-03T08:00:00Z", "2011-04-04T10:00:00+02:00", "2011-04-13 15:00:00.0-05")},
		"basic ISO":         {data: withTimes("20110403T080000Z", "20110404T100000+0200", "20110413T200000Z")},
		"day first":         {data: withTimes("03/04/2011 08:00", "04/04/2011 08:00", "13/04/2011 20:00")},
		"month first":       {data: withTimes("4/3/11 8:00 AM", "4/4/11 8:00 AM", "4/13/11 8:00 PM")},
		"dots":              {withTimes("03.04.2011 08:00", "04.04.2011 08:00", "13.04.2011 20:00"), "times: day-first"},
		"Unix times":        {data: withTimes("1301817600", "1301904000000", "1302724800.0")},
		"elapsed":           {data: withTimes("1h", "25h", "10d13h")},
		"spreadsheet days":  {withTimes("40636.25", "40637.25", "40646.75"), "times: days"},
	} {
		t.Run(name, func(t *testing.T) {
			s := mustLoadWith(t, cakes(c.setting), c.data)
			equal(t, s.Orders, cakeOrders)
			equal(t, s.Duration, 252*time.Hour)
		})
	}
}

func TestSourceSaysWhatWasRead(t *testing.T) {
	s := mustLoadWith(t, strings.Replace(cakes(), "España: b", "España: b, Eire: b", 1)+"duration: 1d", cleanOrders+"2011-04-03,cake,0,Peru\n")
	equal(t, s.Orders, cakeOrders[:3])
	equal(t, s.Sources, []Source{{
		File: "data", Kind: "orders", RowsKept: 3, RowsSkipped: 3,
		Skipped: []RowCount{{"where", 1}, {"zero", 1}, {"past duration", 1}},
		Start:   "2011-04-03 08:00:00", Span: 24 * time.Hour, From: utc("2011-04-03 08:00"), Until: utc("2011-04-04 08:00"),
		Demand:    []Demand{{"a", 1, 5, 0, 0}, {"b", 1, 1200, 0, 0}, {"c", 0, 0, 1, 3}},
		Otherwise: []RowCount{{"France", 1}},
	}})
	equal(t, s.Notes, []string{"data: rows past the duration of 1d, which are dropped: 1", "data: no row has these values of map: Eire"})
}

func TestRowsThatAreNoOrdersAreSkippedWithANote(t *testing.T) {
	s := mustLoadWith(t, ordersWith("columns: {time: t, amount: n, replica: at}"),
		"t,n,at\n0s,1,a\n\ufefft,n,at\n1s,2,b\nTotal,3,\n,3,Summe:\n(2 rows)\nExported on 2 May,,\n")
	equal(t, s.Orders, []Order{{At: 0, Amount: 1, Replica: 0}, {At: time.Second, Amount: 2, Replica: 1}})
	equal(t, s.Sources[0].Skipped, []RowCount{{"no order", 5}})
	equal(t, s.Notes, []string{"data: rows that are a total, a line of text or the header again, which are skipped: 5, the first on line 3"})
}

func TestCellsNameReplicasWithoutAMap(t *testing.T) {
	s := mustLoadWith(t, ordersWith("columns: {time: [Day, Time], replica: At}"), "Day,Time,At\n2011-04-03,08:00,B\n2011-04-03,08:01,c\n")
	equal(t, s.Orders, []Order{{At: 0, Amount: 1, Replica: 1}, {At: time.Minute, Amount: 1, Replica: 2}})
}

func TestCodesThatWereSavedAsFractionsStillMatch(t *testing.T) {
	s := mustLoadWith(t, ordersWith("columns: {time: t, replica: shop}", "where: {sku: [12, 13]}", "map: {7: b}", "otherwise: c"),
		"t,sku,shop\n0s,12,7\n1s,12.0,7.00\n2s,12.000,7\n3s,120,7\n4s,12,70\n")
	equal(t, s.Orders, []Order{{At: 0, Amount: 1, Replica: 1}, {At: time.Second, Amount: 1, Replica: 1}, {At: 4 * time.Second, Amount: 1, Replica: 2}})
	equal(t, s.Notes[1], "data: no row that is kept has these values of where: 13")
}

func TestFilesAreMergedInOrderOfTime(t *testing.T) {
	const entry = "- {file: data, columns: {time: When, amount: Qty}, negative: skip, where: {Country: [%s]}, weights: {%s: 1}}\n"
	s := mustLoadWith(t, base+"workload:\n"+fmt.Sprintf(entry, "United Kingdom", "a")+fmt.Sprintf(entry, "France, España", "b"), cleanOrders)
	equal(t, s.Orders, []Order{{At: 0, Amount: 5, Replica: 0}, {At: 0, Amount: 1, Replica: 1}, {At: time.Hour, Amount: 1200, Replica: 1}, {At: 252 * time.Hour, Amount: 7, Replica: 0}})
	equal(t, s.Notes, []string{"data: time 0 is its own earliest row, 2011-04-03 07:00:00, which is not the first file's"})
}

func TestManyValuesFallToOtherwise(t *testing.T) {
	const maxPlaceValues = 10_000
	var data strings.Builder
	for i := range maxPlaceValues + 7 {
		fmt.Fprintf(&data, "1s,customer %d\n", i)
	}
	s := mustLoadWith(t, ordersWith("columns: {time: t, replica: who}", "otherwise: a"), "t,who\n"+data.String()+"1s,b\n")
	equal(t, s.Sources[0].Otherwise[maxPlaceValues:], []RowCount{{"(values after the first 10000)", 7}})
	equal(t, s.Sources[0].Demand[1].Spends, 1)
}

func TestBadOrders(t *testing.T) {
	for _, c := range []struct{ scenario, data, want string }{
		{cakes(), withTimes("03/04/2011", "04/04/2011", "05/04/2011"), `data:2:1: in the column "When", "03/04/2011" may have the day or the month first…times: day-first`},
		{cakes(), withTimes("13/04/2011", "14/04/2011", "04/15/2011"), `data:6:1: …"04/15/2011" is no date in a column that is day-first`},
		{cakes(), swapInOrders("2011-04-04 08:00:00", "soon"), `data:5:1: in the column "When", "soon" is not a time`},
		{cakes(), swapInOrders("2011-04-04 08:00:00", "40637"), `data:5:1: …"40637" is a number with no unit; add times`},
		{cakes(), swapInOrders("2011-04-04", "1900-01-01"), `data:5: "1900-01-01 08:00:00" is more than the limit of 18250d before …on line 6`},
		{cakes(), swapInOrders("1200", "1.5"), `data:3:26: in the column "Qty", "1.5" is not a whole number`},
		{cakes(), swapInOrders("1200", "1e16"), `data:3:26: …"1e16" is beyond the limit`},
		{cakes(), swapInOrders("1200", "9e15", ",7,", ",9e15,"), `s.yaml:4:1: the units requested add up`},
		{cakes(), swapInOrders("1200", `"1,200"`), `data:3:26: …"1,200" may hold thousands or a fraction; …decimal: point`},
		{cakes(), swapInOrders("1200", "1,200"), `data:3:32: the row has 5 cells, and the header 4`},
		{cakes(), swapInOrders("ñ", "\xf1"), `data:3:31: …save the file as UTF-8`},
		{cakes(), swapInOrders("tea", `"Best, pot`), `data:4: a quoted cell of this row does not end at a quote`},
		{cakes(), withTimes("24/04/03", "24/04/04", "24/04/13"), `data:5:1: …"24/04/04" may have the year first or last; add times: year-first`},
		{cakes(), "When,Item,Qty,Country\n,cake,1,France", `s.yaml:4:9: data: no order has a time under "When"`},
		{cakes(), "Order ID,When,Item,Qty,Country\n7,0s,cake,1,France\n7,,cake,1,", `data:3:3: …a later line of the order "7"; add basket: Order ID`},
		{cakes("except: {Item: cake}"), cleanOrders, `s.yaml:4:9: data: no order is left after except`},
		{cakes(), cleanOrders + "2011-04-14 08:", `data:7:1: the row "2011-04-14 08:" ends before`},
		{cakes(), cleanOrders + "Apr 14 2011;cake;1;France", `data:7:1: the row …ends before`},
		{cakes(), cleanOrders + "2011-04-14,cake,1", `data:7:17: the row "2011-04-14" ends before the column "Country"`},
		{cakes(), cleanOrders + `"` + strings.Repeat("x\n", 1<<20), `data:7: the row is longer than the limit of 1 MiB`},
		{cakes(), swapInOrders("Qty", "Qtty"), `s.yaml:5:33: the header on line 1 of data has no column "Qty"; did you mean "Qtty"?`},
		{cakes(), swapInOrders("Country", "Country,Qty"), `s.yaml:5:33: …has 2 columns "Qty"`},
		{cakes(), swapInOrders("cake", "pie"), `s.yaml:4:9: data: no order is left after where…"pie" under "Item"`},
		{cakes(), "When,Item,Qty,Country\n", `s.yaml:4:9: data: the table holds no order`},
		{cakes("weights: {a: 1}"), cleanOrders, `s.yaml:10:12: weights spread the rows of a file with no replica column`},
		{ordersWith(allColumns, "otherwise: a"), cleanOrders, `data:5:26: …"-3" is negative; add negative: deposit…or negative: skip`},
		{ordersWith(allColumns, "negative: skip", "map: {France: a, España: a}"), cleanOrders, `data:2:28: …"United Kingdom" is not in map`},
		{ordersWith(allColumns, "map: {France: d}"), cleanOrders, `s.yaml:6:17: unknown replica "d"`},
		{ordersWith("columns: {time: When}", "otherwise: a"), cleanOrders, `s.yaml:6:14: otherwise needs a replica column`},
		{ordersWith("columns: {time: When}", "weights: {a: 0}"), cleanOrders, `s.yaml:6:12: no replica has any weight`},
		{ordersWith("columns: {time: When}", "weights: {a: 1e9, b: 1}"), cleanOrders, `s.yaml:6:21: the weights add up to more than the limit`},
		{ordersWith("columns: {time: When}", "weights: {d: 1}"), cleanOrders, `s.yaml:6:13: unknown replica "d"`},
		{strings.Replace(cakes(), "data", "gone.csv", 1), "", `s.yaml:4:9: gone.csv: there is no such file`},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := loadWith(t, c.scenario, c.data)
			refused(t, err, c.want)
		})
	}
}

func TestSpreadIsCloseOverAFewRows(t *testing.T) {
	s := mustLoadWith(t, ordersWith("columns: {time: t}", "weights: {a: 69.99%, c: 30.01%}"), "t\n"+strings.Repeat("1s\n", 20))
	equal(t, s.Sources[0].Demand, []Demand{{"a", 14, 14, 0, 0}, {"b", 0, 0, 0, 0}, {"c", 6, 6, 0, 0}})
}

// BenchmarkLoadOrders reads rows that are out of order and differ in time, the slowest case.
func BenchmarkLoadOrders(b *testing.B) {
	for _, rows := range []int{500_000, 5_000_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			b.Chdir(b.TempDir())
			write(b, "s.yaml", cakes())
			writeManyOrders(b, rows)
			for b.Loop() {
				if s, err := Load("s.yaml"); err != nil || len(s.Orders) != rows {
					b.Fatal(err)
				}
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(rows), "ns/row")
			b.ReportMetric(float64(memory.Sys>>20), "peak-MiB")
		})
	}
}

func writeManyOrders(b *testing.B, rows int) {
	file, err := os.Create("data")
	if err != nil {
		b.Fatal(err)
	}
	out := bufio.NewWriter(file)
	_, _ = out.WriteString("Invoice,Item,Description,Qty,When,Price,Country\n") // Flush reports any error
	for i := range int64(rows) {
		at := time.Unix(1_300_000_000+i*1_000_003%31_536_000, 0).UTC().Format(time.DateTime)
		country := [...]string{"United Kingdom", "España", "France"}[i%3]
		_, _ = fmt.Fprintf(out, "%d,cake,\"A CAKE, WITH THREE TIERS\",%d,%s,12.75,%s\n", i, 1+i%9, at, country)
	}
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
}

// BenchmarkLoadCatalogue reads a million orders in baskets of four, for few counters and for many.
func BenchmarkLoadCatalogue(b *testing.B) {
	const rows = 1_000_000
	for _, counters := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(counters), func(b *testing.B) {
			b.Chdir(b.TempDir())
			write(b, "s.yaml", ordersWith("columns: {time: t, counter: sku, basket: cart}"))
			data := []byte("t,sku,cart\n")
			for i := range rows {
				data = fmt.Appendf(data, "%d,SKU-%d,%d\n", 1_300_000_000+int64(i/4)*1_000_003%31_536_000, int64(i)*7919%int64(counters), i/4)
			}
			if err := os.WriteFile("data", data, 0o600); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				if s, err := Load("s.yaml"); err != nil || len(s.Counters) != counters {
					b.Fatal(err)
				}
			}
		})
	}
}
