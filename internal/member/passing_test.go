package member

import (
	"fmt"
	"testing"
	"time"
)

// crowded returns members whose places are all taken, and a counter that sleeps at each.
func crowded(t *testing.T) (*script, []*machine) {
	s, all := newScript(t, 3, func(c *Config) { c.MaxAwake = 4 })
	s.gets(nil, all[0], deposit(10, ""))
	s.runFor(time.Second)
	s.stock(all[0], 12)
	return s, all
}

func (c *machine) isAwake() bool { return c.member.counters.byName["stock"].process != nil }

func TestASpendInPassingWakesNoMemberAndReachesAll(t *testing.T) {
	s, all := crowded(t)
	for left := int64(9); left >= 0; left-- {
		s.gets(nil, all[0], spend(1, ""))
		for _, c := range all {
			s.sees(c, left)
			if c.isAwake() {
				t.Fatalf("%s has woken the counter", c.name)
			}
		}
	}
	s.gets(ErrSoldOut, all[0], spend(1, ""))
}

func TestACounterThatIsUsedTwiceInARowWakes(t *testing.T) {
	s, all := crowded(t)
	s.gets(nil, all[0], spend(1, ""))
	s.gets(nil, all[0], spend(1, ""))
	if !all[0].isAwake() {
		t.Error("it sleeps, so its policy never sees its demand")
	}
	s.sees(all[1], 8)
}

func TestASpendInPassingIsToldWhateverGoesWrong(t *testing.T) {
	mishaps := map[string]func(s *script, all []*machine){
		"a crash": func(s *script, all []*machine) {
			s.kill(all[0])
			s.start(all[0])
		},
		"a cut": func(s *script, all []*machine) {
			s.isolate(all[1])
			s.runFor(5 * time.Second)
			s.drops = nil
		},
		"a peer that is awake": func(s *script, all []*machine) {
			s.isolate(all[1])
			all[1].call(s.allow(all[1], spend(100, "")), ignore)
			s.runFor(5 * ms)
			s.drops = nil
		},
	}
	for name, mishap := range mishaps {
		t.Run(name, func(t *testing.T) {
			s, all := crowded(t)
			s.gets(nil, all[0], spend(3, ""))
			mishap(s, all)
			s.runFor(3 * time.Second)
			s.sees(all[1], 7)
			s.settle()
		})
	}
}

func TestSpendsOnWrongNamesNeedNoWrite(t *testing.T) {
	s, all := newScript(t, 3)
	s.gets(ErrSoldOut, all[0], spend(1, ""))
	s.runFor(5 * time.Second)
	before := s.traffic.writes
	for i := range 100 {
		s.gets(ErrSoldOut, all[0], Request{Name: fmt.Sprint("typo", i), Amount: 1})
	}
	if writes := s.traffic.writes - before; writes > 0 {
		t.Errorf("they made %d", writes)
	}
}
