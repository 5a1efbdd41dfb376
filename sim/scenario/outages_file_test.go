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
		From: utc("2022-06-01 00:00"), Until: utc("2022-06-01 10:00"),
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
		{withLog(""), header + ",1s,eu\n", "data:2", `no start; give it one, or skip such rows with except: {began: ""}`},
		{withLog(", where: {regions: us}"), header + "1s,2s,eu\n", "s.yaml:6", "no incident is left after where"},
		{withLog(", except: {regions: eu}"), header + "1s,2s,eu\n", "s.yaml:6", "no incident is left after except"},
		{withLog(", except: {status: x}"), header + "1s,2s,eu\n", "s.yaml:6", `has no column "status"`},
		{withLog(", except: {ended: }"), header + "1s,2s,eu\n", "s.yaml:6", `names no value`},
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

func struckBy(t *testing.T, top, cell string) (struck []string, s *Scenario) {
	t.Helper()
	t.Chdir(t.TempDir())
	write(t, "rtt", "from,to,rtt\nEU (London) eu-west-2,North Europe,9\nNorth Europe,Asia Pacific (Sydney) ap-southeast-2,200\n"+
		"North Europe,US East (N. Virginia),70\nNorth Europe,Africa (Cape Town),150\n")
	write(t, "data", "began\tended\tregions\n0s\t1s\t"+cell+"\n")
	s = mustParse(t, "initial: 9\n"+top+"\nfaults: {outages: [{file: data, columns: {start: began, end: ended, replica: regions}}]}")
	for _, incident := range s.Faults.Logs()[0].Incidents {
		struck = append(struck, s.Replicas[incident.Replica].Name)
	}
	return struck, s
}

func TestWhomAnIncidentStrikes(t *testing.T) {
	const listed, labelled = "replicas: [eu-west-1, us-east-1]", "network: {file: rtt}"
	both, london := []string{"eu-west-1", "us-east-1"}, []string{"EU (London) eu-west-2"}
	for _, c := range []struct {
		top, cell string
		want      []string
	}{
		{listed, "Global Accelerator eu-west-1", both[:1]},
		{listed, "Global Accelerator", nil},
		{listed, "global, us-east-1", both[1:]},
		{listed, "GLOBAL", both},
		{listed, `["global"]`, both},
		{listed, "Ireland (eu-west-1), N. Virginia (us-east-1)", both},
		{listed, "{us-east-1,eu-west-1,eu-west-1}", both},
		{labelled, "Europe (London)", london},
		{labelled, "EC2 eu-west-2", london},
		{labelled, "Amazon EC2 (N. Virginia)", []string{"US East (N. Virginia)"}},
		{labelled, "Storage - Cape Town and N. Virginia.", []string{"US East (N. Virginia)", "Africa (Cape Town)"}},
		{labelled, "US West (N. California)", nil},
		{"replicas: [N. Virginia, Ohio]", "Amazon EC2 (N. Virginia)", []string{"N. Virginia"}},
		{labelled, "Storage, North Europe", []string{"North Europe"}},
		{labelled, "Storage - North Europe and West Europe.", []string{"North Europe"}},
		{labelled, "North Europe.", []string{"North Europe"}},
		{labelled, "North Europe 2", nil},
		{listed, "eu-west-1/us-east-1", both},
		{"replicas: [a/1, b/1]", "a/1 b/1", []string{"a/1", "b/1"}},
		{labelled, "West Europe", nil},
		{labelled, "Asia Pacific (Tokyo)", nil},
	} {
		t.Run(c.cell, func(t *testing.T) {
			struck, _ := struckBy(t, c.top, c.cell)
			equal(t, struck, c.want)
		})
	}
	_, s := struckBy(t, listed, "West Europe, global")
	hasNotes(t, s, `are left out: "West Europe"`, "rows with global among other words")
}

func TestAnIncidentThatHasNotEndedGoesOn(t *testing.T) {
	const h = time.Hour
	for _, end := range []string{"", "NULL", "Ongoing", "0001-01-01T00:00:00Z", "9999-12-31"} {
		s := mustLoadWith(t, withLog(""), "began,ended,regions\n2022-06-01 00:00,2022-06-01 02:00,us\n2022-06-01 05:00,"+end+",eu\n")
		equal(t, s.Faults.Logs()[0].Incidents, []Incident{{0, 2 * h, 1}, {5 * h, maxTime, 0}})
		equal(t, s.Sources[0].Span, 5*h)
		hasNotes(t, s, "incidents that have not ended, and go on to the end: 1, the first on line 3")
	}
	repeating := mustLoadWith(t, withLog(""), "began,ended,regions\n0s,,us\n5s,9s,eu\n9s,,São Paulo\n")
	equal(t, repeating.Faults.Logs()[0].Incidents, []Incident{{0, 9 * time.Second, 1}, {5 * time.Second, 9 * time.Second, 0}})
}

func TestALogReportsSeveralMistakes(t *testing.T) {
	_, err := loadWith(t, withLog(""), "began,ended,regions\n0s,soon,us\n1s,2s,eu\n,3s,eu\n1s,2s,eu,us\n")
	refused(t, err, "data:2:4: …not a time", "data:4:1: …no start", "data:5:10: …4 cells")
	_, err = loadWith(t, withLog(""), "began,ended,regions\n2s,1s,us\n4s,3s,eu\n")
	refused(t, err, "data:2:4: …before the start", "data:3:4: …before the start")
	_, err = loadWith(t, withLog(""), "from,to,regions\n")
	refused(t, err, `s.yaml:6:…no column "began"`, `s.yaml:6:…no column "ended"`)
}

func TestALogOfNumbersStartsAtAWrittenDate(t *testing.T) {
	for style, row := range map[string]string{"year-first": "1803091030,1803091130", "seconds": "1520591400,1520595000", "days": "43168.4375,43168.5"} {
		s := mustLoadWith(t, withLog(", start: 2018-03-09 10:00, times: "+style), "began,ended,regions\n"+row+",eu\n")
		equal(t, s.Faults.Logs()[0].Start.Max, -30*time.Minute)
	}
}
