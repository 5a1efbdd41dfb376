package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// Part names a counter of a catalogue, a period, or both. The parts of a scenario
// share its outages and nothing else, so each is simulated on its own.
type Part struct {
	Counter string `json:"counter,omitempty"`
	// Period counts from 1.
	Period int64 `json:"period,omitempty"`
}

// String returns something like `counter "mug", period 3`, or nothing for the zero Part.
func (p Part) String() string {
	var words []string
	if p.Counter != "" {
		words = append(words, "counter "+wording.Quote(p.Counter))
	}
	if p.Period > 0 {
		words = append(words, fmt.Sprint("period ", p.Period))
	}
	return strings.Join(words, ", ")
}

// FindCounter returns the index of the counter with a name, or else of the only one that has it in another case.
func (s *Scenario) FindCounter(name string) (int, error) {
	if len(s.Counters) == 0 {
		return 0, fmt.Errorf("there is no counter %s, as no file of orders has columns.counter", wording.Quote(name))
	}
	names := make([]string, len(s.Counters))
	for i, counter := range s.Counters {
		names[i] = counter.Name
		if counter.Name == name {
			return i, nil
		}
	}
	alike := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return input.FoldName(other) != input.FoldName(name) })
	switch len(alike) {
	case 0:
		return 0, fmt.Errorf("there is no counter %s; %s", wording.Quote(name), wording.Suggest(name, names))
	case 1:
		return slices.Index(names, alike[0]), nil
	}
	return 0, fmt.Errorf("there is no counter %s; use one of %s", wording.Quote(name), wording.List(alike))
}

// ForCounter returns the scenario of one of Counters.
func (s *Scenario) ForCounter(index int) *Scenario {
	one := *s
	counter := s.Counters[index]
	one.Counters = nil
	one.Split = nil
	one.Orders = nil
	one.Part.Counter = counter.Name
	one.Initial = counter.Initial
	if one.Initial != s.Initial {
		one.Replicas = shareOut(s.Replicas, one.Initial-s.Floor, s.Split)
	}
	for _, order := range s.Orders {
		if int(order.Counter) == index {
			order.Counter = 0
			one.Orders = append(one.Orders, order)
		}
	}
	return &one
}
