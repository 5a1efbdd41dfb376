package scenario

import (
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/escrowsim/escrowsim/internal/testutil/property"
)

func TestValidateCatchesWhatOnlyGoCanBuild(t *testing.T) {
	for want, spoil := range map[string]func(*Scenario){
		"Network.Links[0]: there is no replica 3":             func(s *Scenario) { s.Network.Links = append([]Link{{A: 3}}, s.Network.Links...) },
		"Streams[0]: there is no replica -1":                  func(s *Scenario) { s.Streams[0].Replicas[0] = -1 },
		"Streams[0]: the stream has no replica":               func(s *Scenario) { s.Streams[0].Replicas = nil },
		"Streams[1]: 2d is after the duration":                func(s *Scenario) { s.Streams[1].Until = 2 * maxWait / 365 },
		"Streams[1]: rate is 3/0s":                            func(s *Scenario) { s.Streams[1].Rate.Per = 0 },
		"Orders[1]: 1ns follows 2ns; sort by time":            func(s *Scenario) { s.Orders = []Order{{At: 2, Amount: 1}, {At: 1, Amount: 1}} },
		"Orders[0]: amount is 0":                              func(s *Scenario) { s.Orders = []Order{{}} },
		"Orders[0]: the units requested add up":               func(s *Scenario) { s.Orders = []Order{{Amount: MaxTotal}, {Amount: MaxTotal}} },
		"test.yaml:38:5: Script[2]: 0s follows 1s":            func(s *Scenario) { s.Script[2].At = 0 },
		"test.yaml:36:5: Script[0]: action is 99":             func(s *Scenario) { s.Script[0].Action = 99 },
		"test.yaml:37:5: Script[1]: deposit is -1":            func(s *Scenario) { s.Script[1].Amount = All },
		"test.yaml:38:5: Script[2]: there is no replica 7":    func(s *Scenario) { s.Script[2].To = 7 },
		"test.yaml:39:5: Script[3]: the partition has no gro": func(s *Scenario) { s.Script[3].Groups = nil },
		"test.yaml:42:5: Script[6]: when is 9":                func(s *Scenario) { s.Script[6].When = 9 },
	} {
		s := mustParse(t, everyKey)
		equal(t, s.Validate(), nil)
		spoil(s)
		refused(t, s.Validate(), want)
	}
	refused(t, new(Scenario).Validate(), "there are 0 replicas", "timeout is 0s", "gossip.every is 0s")
}

func numbersIn(v reflect.Value) (numbers []reflect.Value) {
	switch {
	case !v.CanInterface(): // as within a time.Time
	case v.CanInt() || v.CanUint():
		return []reflect.Value{v}
	case v.Kind() == reflect.Pointer && !v.IsNil():
		return numbersIn(v.Elem())
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			numbers = append(numbers, numbersIn(v.Index(i))...)
		}
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			numbers = append(numbers, numbersIn(v.Field(i))...)
		}
	}
	return numbers
}

// Whatever the numbers are, Validate does not panic, and Parse accepts what it accepts.
func TestValidateAndParseAgree(t *testing.T) {
	extremes := rapid.SampledFrom([]int64{0, 1, -1, 2, 5, maxReplicas, MaxTotal, int64(maxTime), math.MaxInt64, math.MinInt64})
	property.Check(t, func(t *rapid.T) {
		s := drawScenario(t)
		numbers := numbersIn(reflect.ValueOf(s))
		for range 1 + below(t, 3) {
			if number, value := numbers[below(t, len(numbers))], extremes.Draw(t, "value"); number.CanInt() {
				number.SetInt(value)
			} else {
				number.SetUint(uint64(value))
			}
		}
		if s.Validate() == nil {
			data, err := s.MarshalYAML()
			equal(t, err, nil)
			mustParse(t, string(data))
		}
	})
}

func TestValidateAllocatesLittle(t *testing.T) {
	s := mustParse(t, everyKey)
	if allocations := testing.AllocsPerRun(10, func() { _ = s.Validate() }); allocations > 6 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkValidate(b *testing.B) {
	s := mustParse(b, everyKey)
	b.ReportAllocs()
	for b.Loop() {
		if err := s.Validate(); err != nil {
			b.Fatal(err)
		}
	}
}
