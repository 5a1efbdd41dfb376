package member

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestSoldOutIsFinalForItsKey(t *testing.T) {
	s, all := newScript(t, 2)
	a := all[0]
	s.gets(ErrSoldOut, a, spend(3, "order"))
	s.gets(nil, a, deposit(10, ""))
	s.kill(a)
	s.start(a)
	if !s.gets(ErrSoldOut, a, spend(3, "order")).Replayed {
		t.Error("the repeat is not marked")
	}
	s.gets(ErrKeyReused, a, spend(2, "order"))
	s.sees(a, 10)
}

func TestSoldOutNamesThePeersThatWereNotHeard(t *testing.T) {
	s, all := newScript(t, 3)
	if unheard := s.gets(ErrSoldOut, all[0], spend(1, "")).Unheard; unheard != nil {
		t.Errorf("%v are unheard", unheard)
	}
	s.kill(all[2])
	for range 3 {
		s.runFor(2 * time.Second)
		if unheard := s.gets(ErrSoldOut, all[0], spend(1, "")).Unheard; !slices.Equal(unheard, []string{all[2].name}) {
			t.Errorf("%v are unheard", unheard)
		}
	}
}

// neverSoldOut spends from stocked counters for as long as news of them is on its way, the last to be told first.
func neverSoldOut(s *script, c *machine, counters int) {
	s.t.Helper()
	for i := counters - 1; i >= 0; i-- {
		err := s.await(c, s.allow(c, Request{Kind: Spend, Name: fmt.Sprint("sku", i), Amount: 1})).Err
		if errors.Is(err, ErrSoldOut) {
			s.t.Fatalf("sku%d is sold out", i)
		}
	}
	s.runFor(time.Minute)
	s.gets(ErrSoldOut, c, Request{Kind: Spend, Name: "sku0", Amount: 11})
}

func TestNewsThatIsOnItsWayIsNotTakenForSoldOut(t *testing.T) {
	const counters = 300
	for _, policy := range []string{"on-demand", "static", "diffuse"} {
		withPolicy := func(c *Config) { c.Policy.Name = policy }
		t.Run(policy+" at a new member", func(t *testing.T) {
			s, all := newScript(t, 2, withPolicy)
			s.stock(all[0], counters)
			c := s.addMachine()
			s.start(c)
			if c.member.phase() != Joining {
				t.Error("it serves before it has heard of the counters")
			}
			s.kill(c)
			s.start(c)
			neverSoldOut(s, c, counters)
		})
		t.Run(policy+" after an outage", func(t *testing.T) {
			s, all := newScript(t, 2, withPolicy)
			s.isolate(all[0])
			s.stock(all[0], counters)
			s.runFor(time.Minute)
			s.drops = nil
			s.runFor(time.Second / 2)
			neverSoldOut(s, all[1], counters)
		})
	}
}

func TestANewMemberServesOnceItKnowsEveryCounter(t *testing.T) {
	s, all := newScript(t, 2)
	s.stock(all[0], 200)
	c := s.addMachine()
	s.start(c)
	for c.member.phase() == Joining {
		s.runFor(10 * time.Millisecond)
	}
	if known := len(c.member.counters.stocked); known != 200 {
		t.Errorf("it serves, and knows %d counters", known)
	}
}
