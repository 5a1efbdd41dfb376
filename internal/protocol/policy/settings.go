package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
)

// Settings reads a policy's settings, and keeps the mistakes for Err.
type Settings struct {
	policy   string
	given    map[string]string
	known    []string
	mistakes []error
}

// NewSettings returns a reader of what a scenario gives a policy.
func NewSettings(policy string, given map[string]string) *Settings {
	return &Settings{policy: policy, given: given}
}

// Period returns a duration above zero, or usual if the setting is not given.
func (s *Settings) Period(name string, usual time.Duration) time.Duration {
	return read(s, name, usual, quantity.ParseDuration, time.Nanosecond, 365*quantity.Day, "1ns to 365d")
}

// Whole is like Period, for a number in a range.
func (s *Settings) Whole(name string, usual, low, high int64) int64 {
	return read(s, name, usual, quantity.ParseWhole, low, high, fmt.Sprintf("%d to %d", low, high))
}

// Share is like Period, for parts per billion from none to all.
func (s *Settings) Share(name string, usual int64) int64 {
	return read(s, name, usual, quantity.ParseShare, 0, quantity.Billion, "0% to 100%")
}

// ByReplica returns a number from 0 to high for each replica, which is 0 for one
// that the setting leaves out. It returns nil if the setting is not given.
func (s *Settings) ByReplica(name string, replicas []string, high int64) (values []int64) {
	s.known = append(s.known, name)
	if _, isPlain := s.given[name]; isPlain {
		s.fail(name, "it is not a mapping; write it like {a: 3, b: 1}")
	}
	var places map[string]int
	for _, key := range slices.Sorted(maps.Keys(s.given)) {
		replica, isPart := strings.CutPrefix(key, name+".")
		if !isPart {
			continue
		}
		if values == nil {
			values = make([]int64, len(replicas))
			places = make(map[string]int, len(replicas))
			for i, name := range replicas {
				places[name] = i
			}
		}
		value := s.Whole(key, 0, 0, high)
		if i, found := places[replica]; found {
			values[i] = value
		} else {
			s.fail(name, fmt.Sprintf("there is no replica %q; name one of the scenario's", replica))
		}
	}
	return values
}

func read[T ~int64](s *Settings, name string, usual T, parse func(string) (T, error), low, high T, limits string) T {
	s.known = append(s.known, name)
	text, given := s.given[name]
	if !given {
		return usual
	}
	value, err := parse(text)
	switch {
	case err != nil:
		s.fail(name, err.Error())
	case value < low || value > high:
		s.fail(name, fmt.Sprintf("%s is out of range; give %s", text, limits))
	default:
		return value
	}
	return usual
}

func (s *Settings) fail(name, why string) {
	s.mistakes = append(s.mistakes, reject("policy."+name, "policy %s, setting %s: %s", s.policy, name, why))
}

// Err returns the mistakes. A setting that was given and never read is one.
func (s *Settings) Err() error {
	slices.Sort(s.known)
	for _, name := range slices.Sorted(maps.Keys(s.given)) {
		if _, isKnown := slices.BinarySearch(s.known, name); isKnown {
			continue
		}
		remedy := "remove it"
		if names := slices.DeleteFunc(slices.Clone(s.known), func(name string) bool { return strings.Contains(name, ".") }); len(names) > 0 {
			remedy = "use one of " + strings.Join(names, ", ")
		}
		return errors.Join(append(s.mistakes, reject("policy."+name, "policy %s has no setting %q; %s", s.policy, name, remedy))...)
	}
	return errors.Join(s.mistakes...)
}
