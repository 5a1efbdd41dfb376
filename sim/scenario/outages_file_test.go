package scenario

import (
	"strings"
	"testing"
	"time"
)

func withLog(more string) string {
	return "initial: 9\nreplicas: [eu, us, São Paulo]\nduration: 1h\nfaults:\n  outages:\n    - {file: data, columns: {start: began, end: ended, replica: regions}" + more + "}\n"
}

const someIncidents = `Began,Ended,Regions
2022-06-01T03:00Z,2022-06-01T05:00Z,EU mars
2022-06-01T00:00Z,2022-06-01T01:00Z,venus
2022-06-01T04:00Z,2022-06-01T06:00Z,"São Paulo, eu"
2022-06-01T07:00Z,2022-06-01T07:00Z,us
2022-06-01T11:00+02:00,2022-06-01T10:00Z,global
Total,,
`

func TestALogIsSortedMergedAndAccountedFor(t *testing.T) {
	const h = time.Hour
	s := mustLoadWith(t, withLog(""), someIncidents)
	equal(t, s.Faults.Logs(), []IncidentLog{{
		Name: "data", As: Partition, Start: Range[time.Duration]{0, 9 * h},
		Incidents: []Incident{{3 * h, 6 * h, 0}, {4 * h, 6 * h, 2}, {9 * h, 10 * h, 0}, {9 * h, 10 * h, 1}, {9 * h, 10 * h, 2}},
	}})
	equal(t, s.Sources, []Source{{
		File: "data", Kind: "incidents", RowsKept: 3, RowsSkipped: 3, Start: "2022-06-01T00:00Z", Span: 10 * h,
		Skipped: []RowCount{{"no replica", 1}, {"no length", 1}, {"no incident", 1}},
	}})
	equal(t, s.Notes[0], "data: these names are no replica, and are left out: mars, venus")
	if _, err := s.MarshalYAML(); err == nil {
		t.Error("the log was left out of a written scenario")
	}

	log := mustLoadWith(t, withLog(", as: crash, start: 2022-05-31, map: {venus: us}"), someIncidents).Faults.Logs()[0]
	equal(t, []any{log.As, log.Start, log.Incidents[0]}, []any{Crash, Range[time.Duration]{-24 * h, -24 * h}, Incident{0, h, 1}})
}

func TestALogThatIsShorterThanTheRunRepeats(t *testing.T) {
	s := mustLoadWith(t, withLog(""), "began,ended,regions\n0s,10s,eu\n50s,60s,us\n")
	if log := s.Faults.Logs()[0]; log.Period != time.Minute || len(s.Notes) != 1 || !strings.Contains(s.Notes[0], "repeats") {
		t.Errorf("%+v, with the notes %q", log, s.Notes)
	}
}

func TestALaterRowTellsTheOrderOfALogsDates(t *testing.T) {
	s := mustLoadWith(t, withLog(""), "began;ended;regions\n12/01/2022;01/02/2022;eu\n01/02/2022;13/02/2022;eu\n")
	equal(t, s.Faults.Logs()[0].Incidents, []Incident{{0, 32 * 24 * time.Hour, 0}})
}

func TestMistakesInLogsAndClients(t *testing.T) {
	const header = "began,ended,regions\n"
	for _, c := range []struct{ scenario, data, place, cause string }{
		{withLog(""), "start,ended,regions\n", "s.yaml:6", `has no column "began"`},
		{withLog(""), header, "s.yaml:6", "holds no incident"},
		{withLog(""), header + "1s,2s,eu\n5s,4s,eu\n", "data:3", "is before the start"},
		{withLog(""), header + "1s,,eu\n", "data:2", "the cell is empty"},
		{withLog(""), header + "1s,soon,eu\n", "data:2", "is not a time"},
		{withLog(""), header + "1s,2s,eu,us\n", "data:2", "4 cells"},
		{withLog(""), header + "01/02/2022,03/02/2022,eu\n", "data:2", "the day or the month first"},
		{withLog(""), header + "1950-01-01,2022-01-01,eu\n", "s.yaml:6", "more than the limit"},
		{withLog(""), header + strings.Repeat("1s,2s,global\n", maxIncidents/3+1), "data:333335", "more incidents than the limit"},
		{withLog(", start: june"), someIncidents, "s.yaml:6", "is not a time"},
		{withLog(", as: pause"), someIncidents, "s.yaml:6", "unknown value"},
		{"initial: 1\nreplicas: 1\nclients: {retries: 101}", "", "s.yaml:3", "use 0 to 100"},
		{"initial: 1\nreplicas: 1\nclients: {backoff: 2s..1s}", "", "s.yaml:3", "runs backwards"},
	} {
		if _, err := loadWith(t, c.scenario, c.data); err == nil || !strings.Contains(err.Error(), c.place+":") || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("want %q at %s, got %v", c.cause, c.place, err)
		}
	}
}

func TestALogBuiltInGoIsValidated(t *testing.T) {
	for _, log := range []IncidentLog{
		{As: Pause},
		{As: Crash, Incidents: []Incident{{0, 1, 7}}},
		{As: Crash, Incidents: []Incident{{5, 6, 0}, {1, 2, 0}}},
		{As: Crash, Period: 1, Incidents: []Incident{{0, 2, 0}}},
		{As: Crash, Period: 1, Start: Range[time.Duration]{0, maxTime}},
	} {
		s := mustParse(t, "{initial: 1, replicas: 1}")
		if s.Faults.Outages = (&[]IncidentLog{log}); s.Validate() == nil {
			t.Errorf("%+v passes", log)
		}
	}
}
