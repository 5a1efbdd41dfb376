package junit_test

import (
	"bytes"
	"encoding/xml"
	"slices"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/output/junit"
	"github.com/escrowsim/escrowsim/sim"
)

type finding struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

type suite struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
	Cases    []struct {
		Name    string   `xml:"name,attr"`
		Failure *finding `xml:"failure"`
		Error   *finding `xml:"error"`
		Skipped *finding `xml:"skipped"`
	} `xml:"testcase"`
}

// report returns the suite as a CI system reads it, and its findings by case and kind.
func report(t *testing.T, title string, r *sim.SweepResult) (suite, map[string]finding) {
	t.Helper()
	var file bytes.Buffer
	if err := junit.Write(&file, title, r, func(f sim.Failure) []string { return []string{"replay " + f.Detail} }); err != nil {
		t.Fatal(err)
	}
	var read struct {
		Suite suite `xml:"testsuite"`
	}
	if err := xml.Unmarshal(file.Bytes(), &read); err != nil {
		t.Fatalf("%v:\n%s", err, &file)
	}
	s, findings := read.Suite, map[string]finding{}
	for _, c := range s.Cases {
		for kind, f := range map[string]*finding{" failure": c.Failure, " error": c.Error, " skipped": c.Skipped} {
			if f != nil {
				findings[c.Name+kind] = *f
				if !strings.HasPrefix(f.Text, f.Message) {
					t.Errorf("GitLab would show %q, without %q", f.Text, f.Message)
				}
			}
		}
	}
	if s.Tests != len(s.Cases) || s.Failures+s.Errors+s.Skipped != len(findings) {
		t.Errorf("the counts do not match the cases:\n%s", &file)
	}
	return s, findings
}

func TestAPassingSweepHasACaseForEachCheck(t *testing.T) {
	s, findings := report(t, "swarm", &sim.SweepResult{Verdict: sim.Pass, Seeds: 1_000_000})
	if len(findings) > 0 || s.Tests != len(sim.Invariants())+3 {
		t.Errorf("%d cases, with %v", s.Tests, findings)
	}
}

func TestFailuresLimitsAndSkips(t *testing.T) {
	_, findings := report(t, "swarm", &sim.SweepResult{
		Verdict: sim.Fail, Seeds: 500, Inconclusive: 2, Skipped: []string{"total-avail", "converged (views)"},
		FailedBy: map[sim.Invariant]int64{sim.Rights: 130, sim.Determinism: 1},
		Failures: []sim.Failure{{Seed: 4, Invariant: sim.Rights, Detail: "2 > 1"}, {Seed: 6, Invariant: sim.Determinism}, {Seed: 9, Invariant: sim.Rights}},
	})
	want := finding{"failed in 130 of 500 seeds; in seed 4: 2 > 1", "failed in 130 of 500 seeds; in seed 4: 2 > 1\nreplay 2 > 1\nfirst seeds: 4 9"}
	if findings["rights failure"] != want || len(findings) != 4 {
		t.Errorf("%q", findings)
	}
	for _, name := range []string{"determinism failure", "total-avail skipped", "finished error"} {
		if findings[name].Message == "" {
			t.Errorf("no %s in %q", name, findings)
		}
	}
}

func TestAnInterruptedSweepIsNotGreen(t *testing.T) {
	s, findings := report(t, "swarm", &sim.SweepResult{Verdict: sim.Inconclusive, Seeds: 3})
	if s.Errors != 1 || findings["finished error"].Message != "the sweep was ended early, after 3 seeds" {
		t.Errorf("%+v, %q", s, findings)
	}
}

func TestNamesStayText(t *testing.T) {
	const name = `R&D "east" <b>]]></failure> São Paulo`
	s, findings := report(t, name, &sim.SweepResult{
		Verdict: sim.Fail, Seeds: 1, FailedBy: map[sim.Invariant]int64{sim.Floor: 1},
		Failures: []sim.Failure{{Invariant: sim.Floor, Detail: name + "\x1b"}},
	})
	if f := findings["floor failure"]; s.Name != name || !strings.Contains(f.Message, name) || !strings.Contains(f.Text, name) {
		t.Errorf("%q, %q", s.Name, findings)
	}
}

// The lists are the attributes that junit-10.xsd of Jenkins's xUnit plugin allows, less those of no use here.
func TestOnlyWhatJenkinsAllows(t *testing.T) {
	said := []string{"message", "type"}
	allowed := map[string][]string{
		"testsuites": {"name", "time", "tests", "failures", "errors"},
		"testsuite":  {"name", "time", "tests", "failures", "errors", "skipped"},
		"testcase":   {"name", "time", "classname"},
		"failure":    said, "error": said, "skipped": said,
	}
	var file bytes.Buffer
	err := junit.Write(&file, "swarm", &sim.SweepResult{
		Seeds: 2, Inconclusive: 1, Unclaimed: []string{"quiet"},
		FailedBy: map[sim.Invariant]int64{sim.Floor: 1}, Failures: []sim.Failure{{Invariant: sim.Floor}},
	}, func(sim.Failure) []string { return nil })
	seen := map[string]bool{}
	for decoder := xml.NewDecoder(&file); err == nil; {
		var token xml.Token
		token, err = decoder.Token()
		if element, ok := token.(xml.StartElement); ok {
			seen[element.Name.Local] = true
			for _, attribute := range element.Attr {
				if !slices.Contains(allowed[element.Name.Local], attribute.Name.Local) {
					t.Errorf("<%s> may not have %s", element.Name.Local, attribute.Name.Local)
				}
			}
		}
	}
	if len(seen) != len(allowed) {
		t.Errorf("the report has the elements %v, and ends with %v", seen, err)
	}
}
