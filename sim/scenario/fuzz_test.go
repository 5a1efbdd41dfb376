package scenario

import (
	"strings"
	"testing"
)

// checkOutcome demands a valid scenario, or mistakes that each say where, what and how.
func checkOutcome(t *testing.T, s *Scenario, err error) {
	t.Helper()
	if err == nil {
		equal(t, s.Validate(), nil)
	} else if len(mistakesOf(err)) == 0 {
		t.Fatalf("not an Error: %v", err)
	}
	for _, mistake := range mistakesOf(err) {
		if mistake.Position.File == "" || mistake.Cause == "" || mistake.Remedy == "" {
			t.Fatalf("incomplete: %#v", mistake)
		}
	}
}

func FuzzScenario(f *testing.F) {
	f.Add(everyKey)
	f.Add(base + "script:\n- &s\n  at: 1s\n  crash: a\n- <<: *s\n  ? at\n  : |\n    2s\n")
	f.Add(`{"initial": 1e3, "replicas": 2, "network": {"topology": "ring"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "file") {
			t.Skip("would open any path")
		}
		s, err := Parse("test.yaml", []byte(text))
		if checkOutcome(t, s, err); err != nil || len(s.Replicas) > 50 {
			return
		}
		written, err := s.MarshalYAML()
		equal(t, err, nil)
		again, err := mustParse(t, string(written)).MarshalYAML()
		equal(t, err, nil)
		equal(t, string(again), string(written))
	})
}

func fuzzData(f *testing.F, scenario string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data string) {
		write(t, dir+"/data", data)
		s, err := Parse(dir+"/s.yaml", []byte(scenario))
		checkOutcome(t, s, err)
	})
}

func FuzzOrders(f *testing.F) {
	fuzzData(f, cakes(), cleanOrders, cakeLines, swapInOrders("tea", `"tea`, "France", `France"`, "1200", "$12"), withTimes("03/04/11 8:00 AM", "1301904000.5", "13.04.2011"), swapInOrders(",5,", ";(1.000,0);", ",", ";"))
}
