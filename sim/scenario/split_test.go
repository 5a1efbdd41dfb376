package scenario

import (
	"fmt"
	"strings"
	"testing"
)

func budgetsOf(s *Scenario) string {
	var budgets []int64
	for _, replica := range s.Replicas {
		budgets = append(budgets, replica.Budget)
	}
	return fmt.Sprint(budgets)
}

func TestSplitSetsTheFirstBudgets(t *testing.T) {
	const base = "initial: 12\nfloor: 2\nreplicas: [a, b, c]\nduration: 10s\n"
	for text, want := range map[string]string{
		"split: even":                      "[4 3 3]",
		"split: {a: 3, b: 1}":              "[8 2 0]",
		"split: {a: 10%, b: 25%, c: 0.65}": "[1 3 6]",
		"split: demand":                    "[4 3 3]",
		"split: Demand\nworkload: [{replicas: [b], rate: 3/s, spend: 1..3}, {rate: 9/s, deposit: 9}]\nscript: [{at: 1s, replica: c, spend: 15}]": "[0 8 2]",
	} {
		s, err := Parse("s.yaml", []byte(base+text))
		if err != nil {
			t.Fatal(err)
		}
		if got := budgetsOf(s); got != want {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}

func TestEachCounterIsSplitAlike(t *testing.T) {
	s := &Scenario{Initial: 8, Replicas: []Replica{{"a", 4}, {"b", 4}}, Counters: []Counter{{"x", 8}, {"y", 101}, {"z", MaxTotal}}}
	split := s.SplitBy([]int64{1 << 50, 3 << 50})
	got := fmt.Sprint(budgetsOf(s.ForCounter(1)), budgetsOf(split.ForCounter(0)), budgetsOf(split.ForCounter(1)), budgetsOf(split.ForCounter(2)))
	if want := "[51 50][2 6][25 76][2251799813685248 6755399441055743]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMistakesInSplitAndPeriod(t *testing.T) {
	for text, want := range map[string]string{
		"replicas: {a: 1, b: 2}\nsplit: even":          "budgets cannot be given together with split",
		"replicas: [a, b]\nsplit: evenly":              "expected even, demand or weights",
		"replicas: [a, b]\nsplit: {c: 1}":              `unknown replica "c"`,
		"replicas: [a, b]\nsplit: {a: 0}":              "no replica has any weight",
		"replicas: [a, b]\nperiod: -1s":                "period is -1s",
		"replicas: [a, b]\nperiod: 1s\nduration: 1w\n": "",
		"replicas: [a, b]\nperiod: 1s\nduration: 2w":   "there are 1209600 periods, and the limit is 1000000",
	} {
		_, err := Parse("s.yaml", []byte("initial: 9\n"+text))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}
