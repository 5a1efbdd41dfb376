package audit_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/audit"
	"github.com/escrowsim/escrowsim/internal/analysis/audit/logfile"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/sim"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func from(first int64) audit.Rules { return audit.Rules{First: func(string) int64 { return first }} }

func every(length time.Duration, limit int64) audit.Rules {
	rules := from(limit)
	rules.Period.Length = length
	return rules
}

func skewed(rules audit.Rules, skew time.Duration) audit.Rules {
	rules.Skew = skew
	return rules
}

func checkOps(t testing.TB, ops []audit.Operation, rules audit.Rules) *audit.Result {
	t.Helper()
	var h audit.History
	defer func() { check(t, h.Close()) }()
	for i := range ops {
		ops[i].Line = i + 1
		check(t, h.Add(&ops[i]))
	}
	result, err := audit.Check(t.Context(), &h, rules)
	check(t, err)
	return result
}

func checkFile(t testing.TB, path string, rules audit.Rules) (*audit.Result, *logfile.Log) {
	t.Helper()
	log, err := logfile.Read(t.Context(), []string{path}, logfile.Options{Amounts: table.Amounts{Max: math.MaxInt64}})
	check(t, err)
	t.Cleanup(func() { check(t, log.Close()) })
	result, err := audit.Check(t.Context(), &log.History, rules)
	check(t, err)
	return result, log
}

// checkRows takes rows parted by semicolons, whose cells are parted by spaces. The first is on line 2.
func checkRows(t *testing.T, rules audit.Rules, rows string) *audit.Result {
	t.Helper()
	text := "start,end,type,amount,outcome,replica,key,hold,limit,period,replayed,counter\n"
	for row := range strings.SplitSeq(rows, ";") {
		text += strings.Join(strings.Fields(row), ",") + "\n"
	}
	path := filepath.Join(t.TempDir(), "log.csv")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	result, _ := checkFile(t, path, rules)
	return result
}

func TestOversold(t *testing.T) {
	paris, err := time.LoadLocation("Europe/Paris")
	check(t, err)
	inParis := every(24*time.Hour, 5)
	inParis.Zone = paris
	monthly := audit.Rules{First: from(5).First, Period: audit.Period{Months: 1}}
	fromThe15th := monthly
	fromThe15th.PeriodStart = new(time.Duration(time.Date(2025, 6, 15, 0, 0, 0, 0, time.UTC).UnixNano()))
	at := func(date string) string { return date + " " + date + " spend 5 served;" }
	for name, c := range map[string]struct {
		rules audit.Rules
		rows  string
		want  int64
	}{
		"a later deposit hides nothing":              {from(5), "1s 2s spend 7 served; 3s 4s deposit 10 served", 2},
		"a deposit counts from its start":            {from(5), "1s 2s spend 7 served; 2s 9s deposit 2 served", 0},
		"an unknown deposit counts":                  {from(5), "1s 2s spend 7 served; 0s - deposit 2 unknown", 0},
		"a refused one does not":                     {from(5), "1s 2s spend 7 served; 0s 1s deposit 2 refused", 2},
		"a huge unknown one overflows nothing":       {from(5), "0s - deposit 9e18 unknown; 0s - deposit 9e18 unknown; 1s 2s spend 7 served", 0},
		"an unknown spend does not":                  {from(5), "0s 1s spend 7 unknown; 1s 2s spend 5 served", 0},
		"skew covers a gap":                          {skewed(from(0), time.Second), "0s 1s spend 1 served; 2s 3s deposit 1 served", 0},
		"and no more":                                {skewed(from(0), time.Second), "0s 1s spend 1 served; 2001ms 3s deposit 1 served", 1},
		"a floor":                                    {audit.Rules{First: from(5).First, Floor: -2}, "0s 1s spend 8 served", 1},
		"a counter may begin below its floor":        {audit.Rules{Floor: 5}, "0s 1s deposit 2 served; 2s 3s deposit 9 served; 4s 5s spend 6 served", 0},
		"counters are apart":                         {from(5), "0s 1s deposit 9 served a - - - - - x; 1s 2s spend 7 served a - - - - - y", 2},
		"a key at one replica is one spend":          {from(5), "0s 1s spend 5 served a k; 2s 3s spend 5 served a k", 0},
		"which counts from its first answer":         {from(0), "0s 9s spend 5 served a k; 1s 2s spend 5 served a k; 5s 6s deposit 5 served", 5},
		"and one deposit":                            {from(0), "0s 1s deposit 5 unknown a k; 2s 3s deposit 5 served a k; 4s 5s spend 6 served", 1},
		"which counts from its first attempt":        {from(0), "0s 1s deposit 5 unknown a k; 1s 2s spend 5 served; 3s 4s deposit 5 served a k", 0},
		"but not from one that was refused":          {from(0), "0s 1s deposit 5 refused a k; 1s 2s spend 5 served; 3s 4s deposit 5 served a k", 5},
		"a key at two replicas is two":               {from(5), "0s 1s spend 5 served a k; 2s 3s spend 5 served b k", 5},
		"unless one replays it":                      {from(5), "0s 1s spend 5 served a k; 2s 3s spend 5 served b k - - - true", 0},
		"a key that was forgotten is two spends":     {from(5), "0s 1s spend 5 served a k - - - false; 2s 3s spend 5 served a k - - - false", 5},
		"or two deposits":                            {from(0), "0s 1s deposit 5 served a k - - - false; 2s 3s deposit 5 served a k - - - false; 4s 5s spend 10 served", 0},
		"a replay of a spend before the history":     {from(0), "0s 1s spend 5 served a k - - - true", 0},
		"a replay shows an unknown spend served":     {from(0), "0s - spend 9 unknown a k - - - false; 2s 3s spend 5 served a k - - - true", 5},
		"the lines of a basket may share a key":      {from(1), "0s 1s spend 2 served a k - - - - x; 0s 1s spend 2 served a k - - - - y", 2},
		"the gaps of an export are no key":           {from(1), "0s 1s spend 1 served a NULL; 2s 3s spend 1 served a NULL", 1},
		"a hold is taken":                            {from(5), "0s 1s spend 5 served a k 10s; 2s 3s spend 1 served", 1},
		"until it may have expired":                  {from(5), "0s 1s spend 5 served a k 10s; 9s 10s spend 5 served", 0},
		"a settlement gives back the rest":           {from(5), "0s 1s spend 5 served a k 10s; 2s 9s settle 2 served a k; 2s 3s spend 3 served", 0},
		"and what it keeps does not expire":          {from(5), "0s 1s spend 5 served a k 10s; 2s 3s settle 2 served a k; 20s 21s spend 4 served", 1},
		"unless its outcome is unknown":              {from(5), "0s 1s spend 5 served a k 10s; 2s - settle 2 unknown a k; 3s 4s spend 3 served; 20s 21s spend 2 served", 0},
		"it may take more":                           {from(5), "0s 1s spend 2 served a k 10s; 2s 3s settle 6 served a k", 1},
		"it gives back once":                         {from(5), "0s 1s spend 5 served a k 10s; 2s 3s settle 0 served a k; 4s 5s settle 0 served a k; 20s 21s spend 6 served", 1},
		"it shows an unknown hold served":            {from(5), "0s - spend 5 unknown a k 10s; 2s 3s settle 4 served a k; 20s 21s spend 2 served", 1},
		"one that is honoured late may oversell":     {from(5), "0s 1s spend 5 served a k 10s; 11s 12s spend 5 served; 13s 14s settle 5 served a k", 5},
		"or not":                                     {from(5), "0s 1s spend 5 served a k 10s; 11s 12s spend 5 served; 13s 13s deposit 5 served; 14s 15s settle 5 served a k", 0},
		"it leaves another replica's hold to expire": {from(10), "0s 1s spend 5 served a k 10s; 1s 2s spend 5 served b k 10s; 3s 4s settle 5 served b k; 20s 21s spend 5 served", 0},
		"but may come at any replica":                {from(5), "0s 1s spend 5 served a k; 2s 3s settle 0 served b k; 4s 5s spend 5 served", 0},
		"each period begins anew":                    {every(time.Minute, 5), "50s 51s spend 5 served; 70s 71s spend 5 served", 0},
		"and carries nothing over":                   {every(time.Minute, 5), "1s 2s deposit 9 served; 70s 71s spend 6 served; 130s 131s spend 7 served", 3},
		"but a deposit that may come late":           {every(time.Minute, 5), "1s 2s deposit 1 unknown; 130s 131s spend 6 served", 0},
		"either period may pay at an edge":           {every(time.Minute, 5), "59s 61s spend 5 served; 70s 71s spend 5 served", 0},
		"but one must":                               {every(time.Minute, 5), "1s 2s spend 5 served; 59s 61s spend 2 served; 70s 71s spend 5 served", 2},
		"skew widens the edge":                       {skewed(every(time.Minute, 5), time.Second), "1s 2s spend 5 served; 58s 59s spend 5 served", 0},
		"a day of UTC":                               {every(24*time.Hour, 5), at("2026-03-01T22:30:00Z") + at("2026-03-01T23:30:00Z"), 5},
		"a day of Paris":                             {inParis, at("2026-03-01T22:30:00Z") + at("2026-03-01T23:30:00Z"), 0},
		"weeks begin on Mondays":                     {every(7*24*time.Hour, 5), at("2026-03-01T12:00:00Z") + at("2026-03-02T12:00:00Z") + at("2026-03-08T12:00:00Z"), 5},
		"months":                                     {monthly, at("2026-02-28T12:00:00Z") + at("2026-03-01T12:00:00Z") + at("2026-03-31T12:00:00Z"), 5},
		"months from the 15th":                       {fromThe15th, at("2026-03-14T12:00:00Z") + at("2026-03-15T12:00:00Z"), 0},
		"a quota has its own limit":                  {from(100), "1s 2s spend 4 served a - - 5 1m; 3s 4s spend 4 served a - - 5 1m; 5s 6s spend 100 served", 3},
		"the highest of its period":                  {from(0), "1s 2s spend 8 served a - - 5 1m; 0s 1s spend 99 sold_out a - - 8 1m; 70s 71s spend 6 served a - - 5 1m", 1},
		"a hold gives back to its own period":        {from(0), "50s 51s spend 5 served a k 1m 5 1m; 70s 71s settle 0 served a k; 72s 73s spend 6 served a - - 5 1m", 1},
		"and takes more from the settlement's":       {from(0), "50s 51s spend 5 served a k 1m 5 1m; 70s 71s settle 10 served a k", 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := checkRows(t, c.rules, c.rows)
			if r.Oversold != c.want || (r.Verdict == sim.Fail) != (c.want > 0) || (len(r.Violations) > 0) != (c.want > 0) {
				t.Errorf("%s with %d oversold, want %d: %+v", r.Verdict, r.Oversold, c.want, r.Violations)
			}
		})
	}
}

func lines(rows []audit.Row) (numbers []int) {
	for _, row := range rows {
		numbers = append(numbers, row.Line)
	}
	return numbers
}

func TestAViolationIsToldUpToTheSpendThatBrokeIt(t *testing.T) {
	r := checkRows(t, from(2), `0s 1s deposit 3 served; 1s 2s spend 2 served a h 1s; 1s 3s spend 1 served; 1s 4s spend 1 served;
		4s 5s spend 2 served; 4s 5s spend 2 served b last; 4s 5s spend 9 served; 7s 8s deposit 20 served`)
	v := r.Violations[0]
	if v.Time != "5s" || v.Served != 8 || v.Existed != 7 || v.Released != 2 || !slices.Equal(lines(v.Operations), []int{2, 5, 6, 7}) ||
		v.Operations[3].Key != "last" || v.NextCredit.Line != 9 || v.NextCreditAfter != 2000 || r.Oversold != 10 {
		t.Errorf("%+v", v)
	}
}

func TestASettlementWithNoHoldLeavesOpenWhatItMayExplain(t *testing.T) {
	const oversell = "; 2s 3s spend 1 served a - - - - - x"
	for settlement, want := range map[string]sim.Verdict{
		"0s 1s settle 0 served a k":           sim.Inconclusive,
		"3s 4s settle 0 served a k - - - - x": sim.Inconclusive,
		"0s 1s settle 0 served a k - - - - y": sim.Fail,
		"4s 5s settle 0 served a k":           sim.Fail,
	} {
		if r := checkRows(t, from(0), settlement+oversell); r.Verdict != want || r.Oversold != 1 || len(r.Gaps) != 1 {
			t.Errorf("%s: %s with %d oversold, and the gaps %q", settlement, r.Verdict, r.Oversold, r.Gaps)
		}
	}
}

func TestKeysAtTwoReplicas(t *testing.T) {
	for rows, want := range map[string][3]int64{ // charged, credited, perhaps
		"0s 1s spend 3 served a k; 2s 3s spend 3 served b k; 4s 5s spend 3 served c k":                                           {6, 0, 0},
		"0s 1s spend 3 served a k; 2s 3s spend 3 served a k":                                                                     {},
		"0s 1s spend 3 refused a k; 2s 3s spend 3 served b k":                                                                    {},
		"0s 1s spend 3 unknown a k; 2s 3s spend 3 served b k":                                                                    {0, 0, 3},
		"0s 1s spend 3 unknown a k; 2s 3s spend 3 served b k; 4s 5s spend 3 served a k - - - true":                               {3, 0, 0},
		"0s 1s spend 3 unknown a k; 2s 3s spend 3 served b k; 4s 5s spend 3 sold_out a k":                                        {},
		"0s 1s spend 3 served a k 1m; 2s 3s spend 3 served b k 1m; 4s 5s settle 3 served b k":                                    {},
		"0s 1s spend 3 served a k 1m; 2s 3s spend 3 served b k 1m; 4s 5s settle 3 served b k; 4s 5s settle 2 served a k":         {2, 0, 0},
		"0s 1s deposit 3 served a k; 2s 3s deposit 3 served b k":                                                                 {0, 3, 0},
		"0s 1s deposit 3 served a k; 2s - deposit 3 unknown b k - - - false; 4s 5s deposit 3 served b k - - - true":              {},
		"0s 1s spend 3 served a k; 2s 3s deposit 3 served b k; 0s 1s spend 3 served c k - - - - other; 0s 1s spend 3 served d j": {},
	} {
		r := checkRows(t, from(100), rows)
		var corrected int64
		for _, c := range r.Corrections {
			corrected += c.Amount
		}
		if got := [3]int64{r.ChargedTwice, r.CreditedTwice, r.PerhapsChargedTwice}; got != want || corrected != want[0]+want[1] {
			t.Errorf("%s: got %v with corrections of %d, want %v", rows, got, corrected, want)
		}
	}
}

func TestACorrectionIsAskedForOnce(t *testing.T) {
	const rows = "0s 1s spend 3 served a k; 2s 3s spend 3 served b k;"
	// Histories hold this key, so it must never change.
	want := audit.Correction{Type: "deposit", Amount: 3, Key: "correction/c3d31922c50b1b63/ef46db3751d8e999/1"}
	if got := checkRows(t, from(9), rows).Corrections; !slices.Equal(got, []audit.Correction{want}) {
		t.Fatalf("%+v", got)
	}
	if r := checkRows(t, from(9), rows+"4s 5s deposit 3 served a "+want.Key); len(r.Corrections)+len(r.Repeats) > 0 || r.Corrected != 3 || r.ChargedTwice != 3 {
		t.Errorf("%+v", r)
	}
}

func TestKeysAreSpeltFromDisk(t *testing.T) {
	var ops []audit.Operation
	for i := range 20_000 {
		ops = append(ops, audit.Operation{Amount: 1, Replica: "a", Key: fmt.Sprintf("%01000d", i)})
	}
	for _, i := range []int{7, 19_999} {
		ops = append(ops, audit.Operation{Amount: 1, Replica: "b", Key: ops[i].Key})
	}
	r := checkOps(t, ops, from(1e6))
	if len(r.Repeats) != 2 || r.Repeats[0].Operations[1].Key != ops[7].Key || r.Repeats[1].Operations[0].Key != ops[19_999].Key {
		t.Errorf("%d repeats, or with other keys", len(r.Repeats))
	}
}

func TestWrongAnswersOfSoldOut(t *testing.T) {
	const refusal = "; 10s 11s spend 3 sold_out"
	for name, c := range map[string]struct {
		rules   audit.Rules
		rows    string
		existed int64 // or 0 if it may be right
	}{
		"enough was left":                       {from(5), "0s 1s spend 1 served" + refusal, 4},
		"a spend may have come first":           {from(5), "11s 12s spend 3 served" + refusal, 0},
		"but not one that began later":          {from(5), "12s 13s spend 3 served" + refusal, 5},
		"unless clocks differ":                  {skewed(from(5), time.Second), "12s 13s spend 3 served" + refusal, 0},
		"an unknown spend may have been served": {from(5), "0s 1s spend 3 unknown" + refusal, 0},
		"a deposit may have come later":         {from(0), "0s 10500ms deposit 3 served" + refusal, 0},
		"or never":                              {from(0), "0s 1s deposit 3 unknown" + refusal, 0},
		"one surely came":                       {from(0), "0s 9s deposit 3 served" + refusal, 3},
		"a hold may not have expired":           {from(5), "0s 2s spend 5 served a k 9s" + refusal, 0},
		"it surely has":                         {from(5), "0s 2s spend 5 served a k 7s" + refusal, 5},
		"or may have been kept":                 {from(5), "0s 2s spend 5 served a k 7s; 3s - settle 5 unknown a k" + refusal, 0},
		"the last period's spends are gone":     {every(9*time.Second, 5), "0s 1s spend 5 served" + refusal, 5},
		"it may be of the last period":          {every(10500*time.Millisecond, 5), "0s 1s spend 5 served" + refusal, 0},
		"a replay is as old as its key":         {from(5), "10s 11s spend 3 sold_out a k - - - true", 0},
	} {
		w := checkRows(t, c.rules, c.rows).WronglySoldOut
		if w.Count != min(c.existed, 1) || w.Count > 0 && w.First[0].Existed != c.existed {
			t.Errorf("%s: %+v", name, w)
		}
	}
}

func TestAttemptsAreOneOrder(t *testing.T) {
	r := checkRows(t, from(10), "0s 1s spend 4 refused a k; 2s 3s spend 4 unknown b k; 4s 5s spend 4 served c k; 8s 9s spend 4 served c k; 6s 7s spend 5 refused b")
	if r.Operations != 4 || r.Attempts != 5 || r.Spends.Requested != (sim.Tally{Count: 2, Units: 9}) || r.Answer.Max != 5000 ||
		r.Lost != (sim.Tally{Count: 1, Units: 5}) || r.Replicas[0].Spends.Served.Units != 4 || r.Replicas[0].ShareServed != 1 || r.Replicas[1].ShareServed != 0 {
		t.Errorf("%+v", r)
	}
}
