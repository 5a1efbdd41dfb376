package member

import (
	"fmt"
	"testing"
	"time"
)

func TestDepositsThatRaceUnderOneKeyAreCreditedOnce(t *testing.T) {
	s, all := newScript(t, 3)
	var first, repeats int
	for _, c := range all {
		c.call(s.allow(c, deposit(10, "delivery")), func(r Result) {
			switch {
			case r.Err != nil:
				t.Error(r.Err)
			case r.Replayed:
				repeats++
			default:
				first++
			}
		})
	}
	s.sees(all[0], 10)
	if first != 1 || repeats != 2 {
		t.Errorf("%d were credited, and %d replayed", first, repeats)
	}
	s.gets(ErrKeyReused, all[2], deposit(11, "delivery"))
}

func TestAKeyedDepositWaitsForEveryMember(t *testing.T) {
	s, all := newScript(t, 3)
	s.gets(nil, all[0], deposit(1, "earlier"))
	s.runFor(time.Second)
	s.isolate(all[2])
	s.says(s.gets(ErrUnavailable, all[0], deposit(10, "delivery")).Err.Error(), all[2].name)
	s.gets(ErrUnavailable, all[2], deposit(10, "delivery"))
	s.gets(nil, all[2], deposit(1, "earlier"))
	s.gets(nil, all[2], deposit(100, ""))
	s.drops = nil
	s.gets(nil, all[1], deposit(10, "delivery"))
	s.runFor(time.Second)
	s.sees(all[0], 111)
}

func TestAKeyOutlastsEveryFolderThatFirstKnewIt(t *testing.T) {
	const keys = 500 // which fill several pages
	s, all := newScript(t, 2)
	for i := range keys {
		s.gets(nil, all[0], deposit(1, fmt.Sprint("delivery", i)))
	}
	s.runFor(time.Second)
	s.replace(all[0])
	s.replace(all[1])
	for i := range keys {
		if !s.gets(nil, all[i%2], deposit(1, fmt.Sprint("delivery", i))).Replayed {
			t.Fatalf("delivery%d is credited again", i)
		}
	}
}

func TestAKeyThatALostFolderMayHaveCreditedIsRefused(t *testing.T) {
	s, all := newScript(t, 3)
	a := all[0]
	a.call(s.allow(a, deposit(10, "delivery")), ignore)
	s.runFor(s.latency) // by when its try is on its way
	s.drops = func(from, _ *machine, _ []byte) bool { return from == a }
	s.runFor(time.Second)
	s.gets(nil, a, spend(10, ""))
	s.kill(a)
	s.drops = nil
	s.replace(a)
	for _, c := range all {
		s.says(s.gets(ErrInDoubt, c, deposit(10, "delivery")).Err.Error(), "may have credited it")
	}
}

func TestATryThatACrashLeftOpenHoldsNobodyUp(t *testing.T) {
	s, all := newScript(t, 2)
	a := all[0]
	a.call(s.allow(a, deposit(10, "delivery")), ignore)
	s.runFor(s.latency)
	s.kill(a)
	s.start(a)
	s.gets(nil, all[1], deposit(10, "delivery"))
	s.sees(a, 10)
}

func TestADrainLeavesNoKeyInDoubt(t *testing.T) {
	for _, runsFor := range []time.Duration{0, 100 * ms} { // after its try has left, and so whether it credits
		s, all := newScript(t, 3)
		a, b := all[0], all[1]
		a.call(s.allow(a, deposit(10, "delivery")), func(Result) {})
		s.runFor(s.latency)
		s.drops = func(from, _ *machine, _ []byte) bool { return from == a }
		s.runFor(runsFor)
		s.kill(a)
		s.drops = nil
		s.start(a)
		s.gets(nil, a, Request{Kind: Drain})
		s.runFor(5 * time.Second)
		s.gets(nil, b, Request{Kind: Remove, Name: a.name})
		s.gets(nil, b, deposit(10, "delivery"))
		s.sees(b, 10)
	}
}
