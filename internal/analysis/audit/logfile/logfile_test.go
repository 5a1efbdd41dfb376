package logfile_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/analysis/audit"
	"github.com/escrowsim/escrowsim/internal/analysis/audit/logfile"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/timestamp"
)

// outcomeOf audits files named a, b and so on from a first value of 5, and returns the error, or the figures and the notes.
func outcomeOf(t *testing.T, options logfile.Options, files ...string) string {
	t.Chdir(t.TempDir())
	var paths []string
	for i, text := range files {
		paths = append(paths, string(rune('a'+i)))
		if err := os.WriteFile(paths[i], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	options.Amounts = table.Amounts{Max: math.MaxInt64}
	log, err := logfile.Read(t.Context(), append(paths, "./a"), options)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = log.Close() }()
	r, err := audit.Check(t.Context(), &log.History, audit.Rules{First: func(string) int64 { return 5 }})
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%s: %d operations, %d served, from %s. %s", r.Verdict, r.Operations, r.Spends.Served.Units, r.From, append(log.Notes, r.Gaps...))
}

func zipped(text string) string {
	var file bytes.Buffer
	to := gzip.NewWriter(&file)
	_, _ = to.Write([]byte(text))
	_ = to.Close()
	return file.String()
}

// rowsOf returns the intent and the answer that a journal has for a change.
func rowsOf(number int, kind string, amount int, counter string) (intent, answer string) {
	const row = `{"version":1,"intent":"RUN.%d","start":"2026-03-01T00:00:%02[1]dZ","end":"2026-03-01T00:00:%02[1]d%sZ","replica":"us","type":%q,"amount":%d,"outcome":%q,"counter":%q}` + "\n"
	return fmt.Sprintf(row, number, "", kind, amount, "unknown", counter), fmt.Sprintf(row, number, ".5", kind, amount, "served", counter)
}

func TestFiles(t *testing.T) {
	const header = "end,type,amount,outcome,counter\n"
	const spend, line = "1s,spend,2,served,mug\n", `{"end":"1s","type":"spend","amount":0}` + "\n"
	intent1, answer1 := rowsOf(1, "deposit", 3, "mug")
	intent2, answer2 := rowsOf(2, "spend", 8, "mug")
	intent3, answer3 := rowsOf(3, "spend", 1, "mug")
	_, answer4 := rowsOf(4, "spend", 1, "mug")
	_, spaced := rowsOf(3, "spend", 1, " mug")
	_, early := rowsOf(1, "spend", 6, "mug")
	atNight := func(deposit, spend string) string {
		return "end,type,amount\n2026-10-25 " + deposit + ",deposit,1\n2026-10-25 " + spend + ",spend,6\n"
	}
	in := func(name string) logfile.Options {
		zone, _ := timestamp.ParseZone(name)
		return logfile.Options{Times: timestamp.Column{Zone: zone}}
	}
	one := func(text string) []string { return []string{text} }
	for name, c := range map[string]struct {
		files   []string
		options logfile.Options
		want    string
	}{
		"as a spreadsheet saves it": {files: one("\ufeffSales\r\n\r\nEnd;Type;Amount;Outcome\r\n01/03/2026 10:00;Spend;1 200;Sold Out\r\n13/03/2026 10:00; SPEND ;2,0;served\r\nTotal;;1202;\r\n"),
			want: "pass: 2 operations, 2 served, from 2026-03-01T10:00:00Z"},
		"in its own words": {files: one("ts,end,status\n1s,x,200\n2s,x,409\n"), want: "pass: 2 operations, 1 served",
			options: logfile.Options{Columns: map[string]string{"end": "ts", "outcome": "status", "type": "", "amount": ""}, Values: map[string]string{"200": "served", "409": "sold_out"}}},
		"nested":                      {files: one(`{"at":{"end":"1s"},"type":"spend","amount":6}`), options: logfile.Options{Columns: map[string]string{"end": "at.end"}}, want: "fail: 1 operations"},
		"a key that first shows late": {files: one(strings.Repeat(line, 30_000) + `{"end":"2s","type":"spend","amount":9,"outcome":"refused"}`), want: "pass: 30001 operations, 0 served"},
		"joined with their headers":   {files: one(header + spend + header + spend), want: "pass: 2 operations"},
		"an empty and a zipped one":   {files: []string{"", zipped(header + spend), zipped(""), header}, want: "pass: 1 operations"},
		"a torn row":                  {files: one(header + spend + "2s,spend,9,served"), want: "pass: 1 operations, 2 served, from 1s. [a: last rows that are cut short"},
		"a last row with no end":      {files: one(header + spend + "2s,spend,9,served,mug"), want: "fail: 2 operations"},
		"a wrong one":                 {files: one(header + spend + "2s,spend,9,done,mug"), want: `a:3:12: in the column "outcome", "done" is none of`},
		"a torn line":                 {files: []string{intent1 + answer1 + intent2[:50], intent2[:5]}, want: "pass: 1 operations"},
		"one that is not the last":    {files: one(intent1 + answer1[:50] + "\n" + intent2), want: "a:2: this line is not valid JSON"},
		"rotated, in any order":       {files: []string{answer2 + intent3 + answer3, answer1 + intent2, intent1}, want: "fail: 3 operations, 9 served"},
		"a deposit with no answer":    {files: one(intent1 + intent2 + answer2), want: "pass: 2 operations"},
		"a file left out":             {files: one(intent2 + answer2), want: `inconclusive: 1 operations, 8 served, from 2026-03-01T00:00:02Z. [the journal of "us" lacks 1 operation`},
		"before first values":         {files: one(intent2 + answer2), options: logfile.Options{HasFirstValues: true}, want: "fail:"},
		"a copy":                      {files: []string{intent1 + answer1, intent1 + answer1 + intent2}, want: "pass: 2 operations, 0 served"},
		"an overlap":                  {files: []string{intent1 + answer1 + intent2 + answer2, intent2 + answer2}, want: "pass: 2 operations, 8 served"},
		"another row of one intent":   {files: one(answer1 + answer2 + strings.Replace(answer2, ":8,", ":1,", 1)), want: "fail: 3 operations, 9 served"},
		"a slow answer opens a file":  {files: one(strings.Replace(answer1, "01.5Z", "03.2Z", 1) + answer3 + answer4), options: logfile.Options{HasFirstValues: true}, want: "served, from 2026-03-01T00:00:01Z. []"},
		"a file between is left out":  {files: one(answer1 + answer2 + answer4), options: logfile.Options{HasFirstValues: true}, want: "inconclusive: 3 operations"},
		"or one after a violation":    {files: one(early + answer2 + answer4), want: `fail: 3 operations, 15 served, from 2026-03-01T00:00:01Z. [the journal of "us" lacks 1`},
		"times with no unit":          {files: one("end,amount\n0,3\n1.5,3\n"), options: logfile.Options{HasNoDurations: true}, want: "fail: 2 operations, 6 served, from 0s. [a: the times have no unit"},
		"which a hold needs":          {files: one("end,amount,hold\n0,3,1s\n"), options: logfile.Options{HasNoDurations: true}, want: "is a number with no unit"},
		"the hour that repeats":       {files: one(atNight("02:59:00", "02:01:00")), options: in("Europe/Paris"), want: "pass: 2 operations"},
		"in the west":                 {files: one(atNight("00:59:00", "00:01:00")), options: in("Atlantic/Azores"), want: "pass: 2 operations"},
		"but not the next":            {files: one(atNight("03:59:00", "03:01:00")), options: in("Europe/Paris"), want: "fail: 2 operations"},
		"nor with offsets":            {files: one(atNight("02:59:00+01:00", "02:01:00+01:00")), options: in("Europe/Paris"), want: "fail: 2 operations"},
		"a journal's names are exact": {files: one(intent1 + answer1 + intent2 + answer2 + spaced), want: "pass: 3 operations"},
		"a later version":             {files: one(strings.Replace(intent1, ":1,", ":2,", 1)), want: `the journal is of version "2"`},
		"names that look alike":       {files: one(header + spend + "2s,spend,4,served,MUG\n"), want: `pass: 2 operations, 6 served, from 1s. [names that differ only in case`},
		"no outcome, but a status":    {files: one("end,type,amount,status\n1s,spend,1,409\n"), want: `no outcome (all were served), no counter (all are of one), no key (none is a repeat); --columns can name one that is not read: status`},
		"no type, but an op":          {files: one("end,op,amount\n1s,add,9\n"), want: `a:1: there is no column "type"; name it, as in --columns type=HEADER; the file has op`},
		"no time":                     {files: one("ts,type,amount\n1s,spend,9\n"), want: `a:1: there is no column "end"`},
		"dates in doubt":              {files: one("end,amount\n01/02/2026,1\n"), want: "add --times day-first or --times month-first"},
		"a time of 0":                 {files: one("end,amount\n1970-01-01,1\n2026-01-01,1\n"), want: "a:2 is at 1970-01-01T00:00:00Z and a:3 at 2026"},
		"a sign":                      {files: one("end,amount\n1s,-1\n"), want: `a:2:4: in the column "amount", "-1" is below zero`},
		"no amount":                   {files: one(header + "1s,deposit,,unknown,mug\n"), want: "there is no amount, though"},
		"half a quota":                {files: one("end,amount,limit\n1s,1,5\n"), want: "needs both its limit and its period"},
		"nothing":                     {files: one(header), want: "there is no operation to audit"},
		"a mistake far down":          {files: one(header + strings.Repeat(spend, 9000) + "x,spend,1,served,mug\n"), want: `a:9002:1: in the column "end", "x" is not a time`},
	} {
		t.Run(name, func(t *testing.T) {
			if got := outcomeOf(t, c.options, c.files...); !strings.Contains(got, c.want) {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}
