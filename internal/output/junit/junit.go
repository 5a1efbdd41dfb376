// Package junit writes the result of a sweep as the XML report that CI systems read.
package junit

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/sim"
)

type suites struct {
	XMLName xml.Name `xml:"testsuites"`
	counts
	Suite suite `xml:"testsuite"`
}

type suite struct {
	Name string `xml:"name,attr"`
	counts
	// Skipped is not among the counts, since Jenkins xUnit's schema forbids it on testsuites.
	Skipped int        `xml:"skipped,attr"`
	Cases   []testCase `xml:"testcase"`
}

type counts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type testCase struct {
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	Failure *finding `xml:"failure"`
	Error   *finding `xml:"error"`
	Skipped *finding `xml:"skipped"`
}

type finding struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// newFinding repeats the message in the text, which is all that GitLab shows.
func newFinding(message string, more ...string) *finding {
	return &finding{message, strings.Join(append([]string{message}, more...), "\n")}
}

// Write writes a test case for each check, however many seeds there were. advice
// returns the lines that say what to do about the first failure of a check.
func Write(to io.Writer, title string, r *sim.SweepResult, advice func(sim.Failure) []string) error {
	s := suite{Name: title}
	for _, check := range append(sim.Invariants(), sim.Expectation, sim.Determinism) {
		c := testCase{Name: string(check), Class: title}
		switch {
		case r.FailedBy[check] > 0:
			c.Failure = failure(r, check, advice)
			s.Failures++
		case slices.Contains(r.Skipped, string(check)):
			c.Skipped = newFinding("the design does not report enough for this check")
			s.Skipped++
		case slices.Contains(r.Unclaimed, string(check)):
			c.Skipped = newFinding("the design does not claim this")
			s.Skipped++
		}
		s.Cases = append(s.Cases, c)
	}
	finished := testCase{Name: "finished", Class: title}
	if r.Inconclusive > 0 {
		finished.Error = newFinding(fmt.Sprintf("%d of %d seeds reached a limit first", r.Inconclusive, r.Seeds))
	} else if r.Verdict == sim.Inconclusive {
		finished.Error = newFinding(fmt.Sprintf("the sweep was ended early, after %d seeds", r.Seeds))
	}
	if finished.Error != nil {
		s.Errors++
	}
	s.Cases = append(s.Cases, finished)
	s.Tests = len(s.Cases)

	data, err := xml.MarshalIndent(suites{counts: s.counts, Suite: s}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(to, "%s%s\n", xml.Header, data)
	}
	return err
}

func failure(r *sim.SweepResult, check sim.Invariant, advice func(sim.Failure) []string) *finding {
	var failures []sim.Failure
	var seeds []string
	for _, f := range r.Failures {
		if f.Invariant == check {
			failures = append(failures, f)
			seeds = append(seeds, fmt.Sprint(f.Seed))
		}
	}
	message := fmt.Sprintf("failed in %d of %d seeds; in seed %d: %s", r.FailedBy[check], r.Seeds, failures[0].Seed, failures[0].Detail)
	return newFinding(message, append(advice(failures[0]), "first seeds: "+strings.Join(seeds, " "))...)
}
