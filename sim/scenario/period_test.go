package scenario

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func loadDated(t *testing.T, top, setting, times string) *Scenario {
	t.Helper()
	return mustLoadWith(t, ordersWith("columns: {time: t}", setting)+top, "t\n"+strings.ReplaceAll(times, "|", "\n"))
}

func periodsOfOrders(s *Scenario) (numbers []int64) {
	for _, order := range s.Orders {
		numbers = append(numbers, s.PeriodAt(order.At))
	}
	return numbers
}

func TestDatedOrdersFallInThePeriodsOfTheCalendar(t *testing.T) {
	const newYork = "zone: America/New_York"
	for _, c := range []struct {
		top, setting, times string
		want                []int64
	}{
		{"period: 1d", "", "2024-03-01 15:43|2024-03-02 09:00", []int64{1, 2}},
		{"period: 1d", "", "1709307780|1709337599|1709337600", []int64{1, 1, 2}},
		{"period: 1d", "times: seconds", "1709307780|1709337600", []int64{1, 2}},
		{"period: 1d", "times: days", "45352.9|45353.1", []int64{1, 2}},
		{"period: 1d", "times: seconds", "80000|90000", []int64{1, 1}},
		{"period: 1d", "", "15h|33h", []int64{1, 1}},
		{"period: 1d", "", "2024-03-01 18:00 -0500|2024-03-01 23:59 -0500|2024-03-02T00:00:00-05:00", []int64{1, 1, 2}},
		{"period: 1d", newYork, "2024-03-09 12:00|2024-03-10 23:59|2024-03-11 00:00|2024-03-12T03:59Z", []int64{1, 2, 3, 3}},
		{"period: 1d", newYork, "2024-11-02 12:00|2024-11-03 23:59|2024-11-04 00:00", []int64{1, 2, 3}},
		{"period: 1d", "zone: America/Sao_Paulo", "2018-11-03 12:00|2018-11-03 23:59|2018-11-04 01:00|2018-11-05 00:00", []int64{1, 1, 2, 3}},
		{"period: 1h", newYork, "2024-11-03 01:30 EDT|2024-11-03 01:30 EST|2024-11-03 02:00 EST", []int64{1, 2, 3}},
		{"period: 1h", "zone: Asia/Kolkata", "2024-03-01 09:50|2024-03-01 10:00|2024-03-01 10:59", []int64{1, 2, 2}},
		{"period: 1m", "", "2024-03-01 09:50:59|2024-03-01 09:51:00", []int64{1, 2}},
		{"period: 2d", "", "2024-03-02 12:00|2024-03-03 23:59|2024-03-04 00:00", []int64{1, 1, 2}},
		{"period: 1w", "", "2024-03-01|2024-03-03 23:59|2024-03-04", []int64{1, 1, 2}},
		{"period: 1w", "", "2024-03-03|2024-03-04|2024-03-10", []int64{1, 2, 2}},
		{"period: 1mo", "", "2024-01-31 23:00|2024-02-01|2024-02-29 23:59|2024-03-01|2025-01-01", []int64{1, 2, 2, 3, 13}},
		{"period: 3 months", "", "2024-03-31|2024-04-01|2024-06-30", []int64{1, 2, 2}},
		{"period: 5mo", "", "2024-03-31|2024-07-31|2024-08-01", []int64{1, 1, 2}},
		{"period: 1d\nperiod_start: 2024-03-01 15:43", "", "2024-03-01 15:43|2024-03-02 09:00|2024-03-02 15:43", []int64{1, 1, 2}},
		{"period: 1d\nperiod_start: 2030-07-01 06:00", newYork, "2024-03-01 05:59|2024-03-01 06:00", []int64{1, 2}},
		{"period: 1d\nperiod_start: 1970-01-01T00:00Z", newYork, "2024-07-01 19:59|2024-07-01 20:00", []int64{1, 2}},
		{"period: 1d\nperiod_start: 0s", newYork, "2024-03-09 15:43|2024-03-10 16:42|2024-03-10 16:43", []int64{1, 1, 2}},
		{"period: 1d\nperiod_start: 2h", "", "0s|2h|25h", []int64{1, 2, 2}},
		{"period: 1mo\nperiod_start: 2024-01-31", "", "2024-02-28|2024-02-29|2024-03-30|2024-03-31", []int64{1, 2, 2, 3}},
		{"period: 1mo\nperiod_start: 2024-03-01T00:00+09:00", "", "2024-03-31 14:59|2024-03-31 15:00", []int64{1, 2}},
		{"period: 1mo\nperiod_start: 2023-02-01", "", "0s|27d|28d", []int64{1, 1, 2}},
		{"period: 1mo", "", "0s|30d|31d|59d", []int64{1, 1, 2, 3}},
	} {
		t.Run(c.top+" "+c.times, func(t *testing.T) {
			s := loadDated(t, c.top, c.setting, c.times)
			equal(t, periodsOfOrders(s), c.want)
			equal(t, s.Periods(), c.want[len(c.want)-1])
		})
	}
}

func TestFilesKeepTheirDatesUnderACalendar(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "eu", "t\n2024-03-02 09:00\n2024-03-03 09:00\n")
	write(t, "us", "t\n2024-03-01 15:00\n")
	const scenario = base + "period: 1d\nworkload: [{file: eu, columns: {time: t}, weights: {a: 1}}, {file: us, columns: {time: t}, weights: {b: 1}}]\n"
	s := mustParse(t, scenario)
	equal(t, s.Orders, []Order{{Amount: 1, Replica: 1}, {At: 18 * time.Hour, Amount: 1}, {At: 42 * time.Hour, Amount: 1}})
	equal(t, s.Sources[0].Until, utc("2024-03-03 09:00"))
	equal(t, strings.Contains(strings.Join(s.Notes, ""), "time 0"), false)
	equal(t, len(mustParse(t, scenario+"duration: 1h").Orders), 1)
	equal(t, periodsOfOrders(mustParse(t, scenario+"period_start: 0s")), []int64{1, 1, 2})
	hasNotes(t, mustParse(t, strings.Replace(scenario, "file: us", "file: us, zone: America/New_York", 1)), "this one begins at 2024-03-01 20:00 UTC")
}

func TestFilesOfOtherYearsOpenTogether(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "new", "t\n2023-11-16 18:17:30\n2023-11-16 18:18:00\n")
	write(t, "old", "t\n2011-12-09 08:39\n")
	write(t, "older", "t\n1971-12-09 08:39\n")
	load := func(period, other string) *Scenario {
		return mustParse(t, base+"period: "+period+"\nworkload: [{file: new, columns: {time: t}}, {file: "+other+", columns: {time: t}}]")
	}
	tooManyPeriods := load("1m", "old")
	equal(t, periodsOfOrders(tooManyPeriods), []int64{1, 1, 2})
	hasNotes(t, tooManyPeriods, "old: time 0 is its own earliest row")
	equal(t, load("1d", "older").Duration, 30*time.Second)
	hasNotes(t, load("1d", "old"), "new: by its dates, it begins 4360d9h38m30s into the run; to start every file at time 0, add period_start: 0s")
}

func TestADateKeepsTheZoneThatItsCellNames(t *testing.T) {
	s := loadDated(t, "period: 1d", "", "2024-03-01 23:00 PST|2024-03-02 01:00 PST")
	equal(t, periodsOfOrders(s), []int64{1, 2})
	equal(t, s.Sources[0].From.Format("15:04 MST"), "23:00 PST")
}

func TestTimesWithSeveralOffsetsAskForAZone(t *testing.T) {
	for start, asks := range map[string]bool{"": true, "period_start: 2024-03-01 09:00": true, "period_start: 2024-03-01T09:00-05:00": false} {
		s := loadDated(t, "period: 1d\n"+start, "", "2024-03-09T12:00-05:00|2024-03-11T12:00-04:00")
		equal(t, strings.Contains(strings.Join(s.Notes, ""), "several offsets, so periods follow UTC"), asks)
	}
}

func TestBadPeriods(t *testing.T) {
	for keys, want := range map[string]string{
		"period: 0mo":                           `s.yaml:3:9: period is "0mo"; use 1mo to 599mo`,
		"period: 99999999999999999999mo":        `s.yaml:3:9: period is`,
		"period: 1M":                            `s.yaml:3:9: "1M" is not a duration; …1mo for a month`,
		"period_start: 2024-03-01":              "s.yaml:3:15: period_start needs a period",
		"period: 1mo\nperiod_start: 0s":         "s.yaml:4:15: …is no date",
		"period: 1mo\nperiod_start: 03/04/2024": "s.yaml:4:15: …may be several; write it like 2024-03-01 15:43",
		"period: 1d\nperiod_start: 06:00":       "s.yaml:4:15: …is no date",
		"period: 1d\nperiod_start: 60000d":      "s.yaml:4:…more than the limit",
	} {
		_, err := Parse("s.yaml", []byte(base+keys))
		refused(t, err, want)
	}
}

func TestPeriodsTileTheRun(t *testing.T) {
	zones := []string{"UTC", "America/New_York", "America/Havana", "Australia/Lord_Howe", "Pacific/Apia", "Asia/Kathmandu"}
	lengths := []time.Duration{7 * time.Minute, time.Hour, 61 * time.Minute, 2 * time.Hour, 24 * time.Hour, 168 * time.Hour, Month, 5 * Month}
	rapid.Check(t, func(rt *rapid.T) {
		zone, err := time.LoadLocation(rapid.SampledFrom(zones).Draw(rt, "zone"))
		equal(rt, err, nil)
		_, change := utc("2011-01-01 00:00").AddDate(0, rapid.IntRange(0, 24).Draw(rt, "month"), 0).In(zone).ZoneBounds()
		if change.IsZero() {
			change = utc("2011-01-01 00:00").In(zone)
		}
		s := Scenario{Period: rapid.SampledFrom(lengths).Draw(rt, "period"), Calendar: Calendar{
			Date:  change.Add(time.Duration(rapid.IntRange(-3000, 200).Draw(rt, "date")) * time.Minute),
			Start: time.Duration(rapid.IntRange(-1e6, 1e6).Draw(rt, "start")) * 30 * time.Minute,
		}}
		s.Calendar.Months = int(s.Period / Month)
		var previous time.Duration
		for number := int64(1); number < 40; number++ {
			start, end := s.PeriodSpan(number)
			equal(rt, []any{start, end >= start}, []any{previous, true})
			if end > start {
				equal(rt, []int64{s.PeriodAt(start), s.PeriodAt(end - 1)}, []int64{number, number})
			}
			previous = end
		}
	})
}

func TestPeriodsAreWrittenWhereAFileCanSayThem(t *testing.T) {
	for _, c := range []struct{ top, times string }{
		{"period: 1d", "2024-03-01 15:43|2024-03-02 09:00|2024-03-03 00:00"},
		{"period: 1mo", "2024-02-01|2024-02-29|2024-03-01"},
	} {
		s := loadDated(t, c.top, "", c.times)
		text, err := s.MarshalYAML()
		equal(t, err, nil)
		again := mustParse(t, string(text))
		equal(t, []any{again.Expiry(), again.Periods(), again.SpellPeriod()}, []any{s.Expiry(), s.Periods(), s.SpellPeriod()})
	}
	_, err := loadDated(t, "period: 1d", "zone: America/New_York", "2024-03-09 12:00|2024-03-12").MarshalYAML()
	refused(t, err, "periods of unequal length")
}
