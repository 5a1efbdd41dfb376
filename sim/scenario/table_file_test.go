package scenario

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"
	"time"
)

func gzipped(text string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed) // none of these can fail
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

const cakeLines = `{"When": "2011-04-03T08:00:00Z", "Item": "cake", "Qty": 5, "Country": "United Kingdom"}
{"Country": "Espa\u00f1a", "Qty": 1.2e3, "When": 1301817600, "Item": "cake", "gift": {"to": [{}]}}

{"When": "2011-04-03 07:00:00", "Item": "tea", "Qty": null}
{"When": "2011-04-04 08:00:00", "Item": " cake", "Qty": "-3", "Country": "France"}
{"When": "2011-04-13 20:00:00", "Item": "cake", "Qty": 7, "Country": "United Kingdom"}`

func TestOrdersInOtherForms(t *testing.T) {
	half := strings.Index(cleanOrders, "tea")
	for name, c := range map[string]struct{ data, setting string }{
		"gzip":             {data: gzipped(cleanOrders)},
		"joined gzip":      {data: gzipped(cleanOrders[:half]) + gzipped(cleanOrders[half:])},
		"JSON lines":       {data: cakeLines},
		"fenced JSON":      {data: "```json\n// orders\n" + cakeLines + "\n```\n"},
		"wide letters":     {data: swapInOrders("cake", "ｃａｋｅ")},
		"zipped JSON":      {data: gzipped(utf16LE(strings.ReplaceAll(cakeLines, "\n", "\r\n")))},
		"Windows-1252":     {swapInOrders("ñ", "\xf1"), "encoding: Windows-1252"},
		"a mark overrules": {"\ufeff" + cleanOrders, "encoding: cp1252"},
		"UTF-16, no mark":  {utf16LE(cleanOrders)[2:], "encoding: utf-16le"},
		"cents":            {swapInOrders(",5,", ",0.05,", "1200", "$12.00", "-3", "($0.03)", ",7,", ",$ .07,"), "scale: 100"},
		"euros":            {swapInOrders(",5,", ";0,05 €;", "1200", "12\u00a0€", "-3", "-€0,03", ",7,", ";0,07€;", ",", ";"), "scale: 100"},
		"date and hour":    {withTimes("2011040308", "2011040408", "2011041320"), "times: year-first"},
		"space by a quote": {data: swapInOrders("España", `"España" `, "cake", ` "cake"  `)},
	} {
		t.Run(name, func(t *testing.T) { equal(t, mustLoadWith(t, cakes(c.setting), c.data).Orders, cakeOrders) })
	}
}

func amountsOf(s *Scenario) (amounts []int64) {
	for _, order := range s.Orders {
		amounts = append(amounts, order.Amount)
	}
	return amounts
}

func TestNestedKeysAddUp(t *testing.T) {
	s := mustLoadWith(t, ordersWith("columns: {time: at, amount: [usage.in, usage.tokens.out]}"), `{"at": "0s", "usage": {"in": 9007199254740001, "tokens": {"out": 2}}}
{"at": "1s", "usage.in": 3, "usage": {"tokens.out": 4}}
{"at": "2s", "usage": {"in": 5}}
{"at": "3s", "usage": null}`)
	equal(t, amountsOf(s), []int64{9007199254740003, 7, 5})
	hasNotes(t, s, "rows with no amount, which are skipped: 1, the first on line 4")
}

func TestMoneyIsExact(t *testing.T) {
	s := mustLoadWith(t, ordersWith("columns: {time: t, amount: [net, tax]}", "scale: 100"),
		"t,net,tax\n0s,19.99,\n1s,\"$1,200.00\",0.29\n2s,NULL,\n3s,$-,1.15\n4s,80000000000000.01,-\n")
	equal(t, amountsOf(s), []int64{1999, 120029, 115, 8000000000000001})
	equal(t, s.Sources[0].Skipped, []RowCount{{"no amount", 1}})
	hasNotes(t, s, "which counts as 0: 2, the first on line 2")
}

func TestTimesInAZone(t *testing.T) {
	for _, c := range []struct {
		settings, first, second string
		apart                   time.Duration
	}{
		{"zone: America/Los_Angeles", "2024-03-10 01:59:00 PST", "2024-03-10 03:00:00 PDT", time.Minute},
		{"zone: America/Los_Angeles", "3 Nov 2024 1:59 AM PDT", "Nov 3 2024 1:00 AM PST", time.Minute},
		{"zone: America/Los Angeles", "2024-03-10 01:59:00", "2024-03-10 03:00 PT", time.Minute},
		{"zone: America/Los_Angeles", "2024-03-10T09:59:00Z", "2024-03-10T03:00:00", time.Minute},
		{"zone: Europe/London", "2024-07-01 12:00 GMT", "2024-07-01 13:01 BST", time.Minute},
		{"zone: Europe/Paris", "2024-07-01 12:00 +00:00", "2024-07-01 14:01 Europe/Paris", time.Minute},
		{"zone: America/Los_Angeles\n  times: days", "45361", "45362", 23 * time.Hour},
	} {
		s := mustLoadWith(t, ordersWith("columns: {time: t}", c.settings), "t\n"+c.first+"\n"+c.second)
		equal(t, s.Orders[1].At, c.apart)
		equal(t, s.Sources[0].Start, c.first)
	}
}

func TestOtherFilesAreToldWhatTheyAre(t *testing.T) {
	money := ordersWith("columns: {time: t, amount: n}", "scale: 100")
	times := ordersWith("columns: {time: t}")
	for _, c := range []struct{ scenario, data, want string }{
		{cakes(), "PK\x03\x04\x14\x00", "s.yaml:4:9: data: this is a spreadsheet…save the sheet as CSV"},
		{cakes(), gzipped("\xd0\xcf\x11\xe0"), "…this is a spreadsheet (.xls)"},
		{cakes(), `::1 - - [10/Oct/2000:13:55:36 -0700] "GET /a,b HTTP/1.0" 200 2326 "-" "curl"`, "…this is a web server's log…awk"},
		{cakes(), "#Software: IIS\n#Fields: date time\n", "…this is a web server's log"},
		{cakes(), "[\n  {\n    \"When\": 1\n  }\n]", "…this is a JSON array…jq -c"},
		{cakes(), "{\n  \"When\": 1\n}", "data:1: this line is not valid JSON…one whole object on each line"},
		{cakes(), "<html><table>", "…this is HTML or XML"},
		{cakes(), cakeLines + "\n{\"When\": ", "data:7: this line is not valid JSON"},
		{cakes(), cakeLines + "\n[1]", "data:7: this line is no JSON object"},
		{cakes(), strings.ReplaceAll(cakeLines, "Qty", "Qtty"), `…have no key "Qty"; did you mean "Qtty"?`},
		{ordersWith("columns: {time: When, counter: gift.to.sku}"), cakeLines, `…"gift.to" is a list of objects`},
		{cakes(), gzipped(cleanOrders)[:60], "…the gzip file is cut short"},
		{"// a shop\n{\"initial\": 1}", "", "s.yaml:1:1: not valid YAML: a comment starts with //"},
		{cakes("encoding: ansi"), cleanOrders, `…unknown encoding "ansi"`},
		{cakes("zone: Local"), cleanOrders, `…unknown zone "Local"`},
		{cakes("scale: 0.01"), cleanOrders, `…scale is "0.01"`},
		{ordersWith("columns: {time: t, amount: []}"), "", "…this names no column"},
		{money, "t,n\n0s,1.005\n", `data:2:4: …"1.005" times the scale of 100 is not a whole number`},
		{money, "t,n\n0s,€1.200\n", `data:2:4: …"€1.200" may hold thousands or a fraction`},
		{money, "t,n\n0s,$1\n1s,1 EUR\n", `data:3:4: …"1 EUR" is in EUR, and earlier amounts are in $`},
		{money, "t,n\n0s,$5k\n", `data:2:4: …"$5k" is not a number`},
		{times, "t\n2024-03-10 01:00 PST\n2024-03-10 03:00 PDT\n", "data:3:1: …zone: America/Los_Angeles"},
		{times + "  zone: Europe/Paris", "t\n2024-03-10 01:00 PST\n", "data:2:1: …is in PST, which is no time of the zone Europe/Paris"},
		{times, "t\n2024030910\n2024031010\n2024031024\n", `data:2:1: …"2024030910" may be a Unix time, or a date…times: year-first`},
		{times, "t\n2024030923\n2024030924\n", "data:2:1: …may be a Unix time, or a date…times: year-first"},
		{times, "t\n2024030924\n", "data:2:1: …may be a Unix time, or a date…times: year-first"},
		{times, "t\n0903241015\n", "data:2:1: …may be a Unix time, or a date"},
		{times, "t\n0903202410\n", "data:2:1: …may be a Unix time, or a date"},
		{times, "t\n903202410\n1303202410\n", "data:2:1: …may be a Unix time, or a date"},
		{times, "t\n1225202424\n", "data:2:1: …may be a Unix time, or a date"},
		{times, "t\n2403091015\n", "data:2:1: …may be a Unix time, or a date"},
		{times, "t\n2024030910150000\n", "data:2:1: …may be a Unix time, or a date"},
		{times + "  times: year-first", "t\n2024030910\n2024033210\n", "data:3:1: …the rows above hold a date in ten digits"},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := loadWith(t, c.scenario, c.data)
			refused(t, err, c.want)
		})
	}
}

func TestLimitsHoldForUnzippedBytes(t *testing.T) {
	_, err := loadWith(t, allOfTheFile, strings.Repeat(gzipped(strings.Repeat("\n", 1<<20)), maxNetworkBytes>>20+1))
	refused(t, err, "s.yaml:2:17: data: once it is unzipped, the file is larger than the limit of 64 MiB")
}

func counterNames(s *Scenario) (names []string) {
	for _, order := range s.Orders {
		names = append(names, s.Counters[order.Counter].Name)
	}
	return names
}

const shopExport = `Name,Created,Status,Country,Item,Qty
#1,0s,paid,France,tea,1
#2,1s,void,Spain,tea,2
#1,1s,,,jam,3
#2,1s,,,jam,4
#3,2s,paid,France,tea,5
`

func TestBlankCellsOfLaterLines(t *testing.T) {
	const columns, rest = "columns: {time: Created, amount: Qty, replica: Country", "map: {France: b}\n  otherwise: c"
	hasNotes(t, mustLoadWith(t, ordersWith(columns+"}", rest, "where: {Status: paid}"), shopExport),
		`rows with nothing under "Status", which where skips: 2, the first on line 4; if an order's cells`)
	hasNotes(t, mustLoadWith(t, ordersWith(columns+"}", rest), shopExport),
		`rows with nothing under "Country", which go to otherwise: 2, the first on line 4; if an order's cells`)

	s := mustLoadWith(t, ordersWith(columns+", basket: Name}", rest, "where: {Status: paid}"), shopExport+"#3,,,,jam,6\n,,,,bun,7\n,,,,Total,28\n")
	equal(t, s.Orders, []Order{
		{Amount: 1, Replica: 1, Basket: 1}, {At: time.Second, Amount: 3, Replica: 1, Basket: 1},
		{At: 2 * time.Second, Amount: 5, Replica: 1, Basket: 2}, {At: 2 * time.Second, Amount: 6, Replica: 1, Basket: 2}, {At: 2 * time.Second, Amount: 7, Replica: 1, Basket: 2},
	})
	equal(t, s.Notes, []string{"data: rows whose empty cells under \"Created\", \"Country\", \"Status\" are filled from another line of their basket: 4, the first on line 4"})
}

func TestAColumnThatIsPerLineIsNotFilled(t *testing.T) {
	const blank, differs = "#1,0s,paid,mug,1\n#1,,,,2\n", "#2,1s,paid,mug,4\n#2,,,pan,8\n#2,,,mug,16\n"
	for _, c := range []struct {
		header, rows string
		amounts      []int64
	}{
		{"kind", blank + differs, []int64{1, 4, 16}},
		{"kind", differs + blank, []int64{1, 4, 16}},
		{"kind", strings.Replace(blank, ",2", ",-2", 1) + differs, []int64{1, 4, 16}},
		{"Lineitem sku", blank, []int64{1}},
	} {
		s := mustLoadWith(t, ordersWith("columns: {time: t, amount: n, basket: id}", "weights: {a: 1}", "where: {status: paid, "+c.header+": mug}"),
			"id,t,status,"+c.header+",n\n"+c.rows)
		equal(t, amountsOf(s), c.amounts)
		hasNotes(t, s, `nothing under "`+c.header+`", which where skips: 1`, `under "t", "status" are filled`)
	}
}

func TestHoursFrom1To24(t *testing.T) {
	s := mustLoadWith(t, ordersWith("columns: {time: t}", "times: year-first"), "t\n2024030923\n2024030924\n2024031001\n")
	equal(t, []time.Duration{s.Orders[1].At, s.Orders[2].At}, []time.Duration{time.Hour, 2 * time.Hour})
}

func TestIncidentsInOtherForms(t *testing.T) {
	const scenario = base + "duration: 1h\nfaults:\n  outages:\n  - {file: data, columns: {start: from, end: to, replica: where}, " +
		"start: 2024-03-10 01:00, zone: America/Los_Angeles, encoding: windows-1252, map: {São Paulo: b}}"
	for _, data := range []string{
		"from,to,where\n2024-03-10 01:00 PST,2024-03-10 03:00 PDT,\"a, S\xe3o Paulo\"\n",
		gzipped(`{"from": "2024-03-10T09:00:00Z", "to": "2024-03-10 03:00:00", "where": ["a", "b"]}`),
	} {
		log := mustLoadWith(t, scenario, data).Faults.Logs()[0]
		equal(t, log.Incidents, []Incident{{0, time.Hour, 0}, {0, time.Hour, 1}})
		equal(t, log.Start.Max, 0)
	}
}

func TestOnlyOneDocumentIsRead(t *testing.T) {
	for _, breaks := range []string{"---\n", "---\n# note\n---\n", "---\n---\n---\n", "...\n", "...\n---\n---\n"} {
		_, err := Parse("s.yaml", []byte(base+breaks+"floor: 5\n"))
		refused(t, err, "…a second document starts here")
		equal(t, mustParse(t, "%YAML 1.2\n---\n"+breaks+base+"floor: 5\n"+breaks).Floor, 5)
	}
	equal(t, mustParse(t, `{"$schema": "./scenario.schema.json", "initial": 3, "replicas": 1}`).Initial, 3)
}

func TestDatesThatAreAllDigits(t *testing.T) {
	for _, c := range []struct{ style, cells, from, until string }{
		{"year-first", "1803091030 1803091130", "2018-03-09 10:30", "2018-03-09 11:30"},
		{"year-first", "1903091000 1903091100", "2019-03-09 10:00", "2019-03-09 11:00"},
		{"year-first", "2003091000 2003091145", "2020-03-09 10:00", "2020-03-09 11:45"},
		{"year-first", "0903091030 0903091130", "2009-03-09 10:30", "2009-03-09 11:30"},
		{"year-first", "2011120910 2011122511", "2011-12-09 10:00", "2011-12-25 11:00"},
		{"year-first", "190309101500 190309111500", "2019-03-09 10:15", "2019-03-09 11:15"},
		{"year-first", "14102100 14102223", "2014-10-21 00:00", "2014-10-22 23:00"},
		{"year-first", "180309 180310", "2018-03-09 00:00", "2018-03-10 00:00"},
		{"yymmdd", "2003091000 2003091100", "2020-03-09 10:00", "2020-03-09 11:00"},
		{"seconds", "1803091020 1803091140", "2027-02-20 02:37", "2027-02-20 02:39"},
		{"days", "45361 45362.5", "2024-03-10 00:00", "2024-03-11 12:00"},
	} {
		s := mustLoadWith(t, ordersWith("columns: {time: t}", "times: "+c.style), "t\n"+strings.ReplaceAll(c.cells, " ", "\n"))
		equal(t, []time.Time{s.Sources[0].From, s.Sources[0].Until}, []time.Time{utc(c.from), utc(c.until)})
	}
	hasNotes(t, mustLoadWith(t, ordersWith("columns: {time: t}", "times: year-first"), "t\n2003091000\n2003091100"), "if it has two, add times: yymmdd")

	for _, c := range []struct{ setting, cells string }{
		{"", "1803091030 1803091130"}, {"", "1125181030"}, {"", "903091030"}, {"", "190309101500"}, {"times: day-first", "1303451030"},
	} {
		_, err := loadWith(t, ordersWith("columns: {time: t}", c.setting), "t\n"+strings.ReplaceAll(c.cells, " ", "\n"))
		refused(t, err, "data:2:1: …may be a Unix time, or a date")
	}
	equal(t, mustLoadWith(t, ordersWith("columns: {time: t}"), "t\n1803091030\n1803091075").Duration, 45*time.Second)
	equal(t, mustLoadWith(t, ordersWith("columns: {time: t}", "times: seconds"), "t\n5\n7").Sources[0].From, time.Time{})
}
