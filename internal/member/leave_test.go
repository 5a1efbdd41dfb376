package member

import (
	"fmt"
	"testing"
	"time"
)

func (s *script) forceOut(at *machine, others ...*machine) {
	for _, c := range others {
		c.removed = true
		s.gets(nil, at, Request{Kind: ForceRemove, Name: c.name})
	}
}

func TestAnIdleMemberHearsOfItsRemovalSoonAfterTheHeal(t *testing.T) {
	s, all := newScript(t, 3)
	s.isolate(all[0])
	s.forceOut(all[1], all[0])
	s.runFor(time.Hour / 10)
	s.halts(all[0], nil)
	s.drops = nil
	s.runFor(1100 * time.Millisecond)
	s.halts(all[0], ErrRemoved)
}

func TestOfTwoSidesThatRemovedEachOtherOneStops(t *testing.T) {
	for _, c := range []struct{ members, cutAt, firstLoser, losers int }{{3, 1, 0, 1}, {3, 2, 2, 1}, {2, 1, 1, 1}, {4, 2, 2, 2}} {
		s, all := newScript(t, c.members)
		low, high := all[:c.cutAt], all[c.cutAt:]
		s.drops = func(from, to *machine, _ []byte) bool { return from.slot < high[0].slot != (to.slot < high[0].slot) }
		s.forceOut(low[0], high...)
		s.forceOut(high[0], low...)
		s.kill(all...)
		s.start(all...)
		s.runFor(time.Minute)
		s.drops = nil
		s.runFor(4 * time.Second)
		for i, m := range all {
			if i < c.firstLoser || i >= c.firstLoser+c.losers {
				s.halts(m, nil)
				continue
			}
			s.halts(m, ErrRemoved)
			s.says(m.stopped.Error(), "each removed the other")
			s.start(m)
			s.halts(m, ErrRemoved)
		}
	}
}

func TestAMemberIsRemovedOnlyOnceItsDrainHasEnded(t *testing.T) {
	s, all := newScript(t, 3)
	a, b := all[0], all[1]
	s.stock(a, 100)
	remove := Request{Kind: Remove, Name: a.name}
	s.gets(ErrLosesBudget, b, remove)
	s.gets(nil, a, Request{Kind: Drain})
	var refusals int
	for ; s.await(b, remove).Err != nil; refusals++ {
		s.runFor(50 * time.Millisecond)
	}
	if refusals < 10 {
		t.Fatalf("the drain was over after %d refusals, so this shows nothing", refusals)
	}
	for i := range 100 {
		s.runFor(time.Second / 10)
		s.gets(nil, b, Request{Kind: Spend, Name: fmt.Sprint("sku", i), Amount: 10})
	}
}

func TestADrainWaitsForADeadMembersLastGrant(t *testing.T) {
	s, all := newScript(t, 3)
	y, d, x := all[0], all[1], all[2]
	s.drops = func(from, to *machine, packet []byte) bool { return to == d && from == x && packet[1] == batchKind }
	s.stock(x, 30) // whose news comes first
	s.gets(nil, x, deposit(120, ""))
	s.gets(nil, x, Request{Kind: Drain}) // which grants 60 to each
	s.runFor(10 * time.Second)
	s.kill(x)
	s.gets(nil, d, Request{Kind: Drain})
	s.forceOut(y, x)
	for d.member.phase() != Drained {
		s.runFor(time.Millisecond)
	}
	s.kill(d)
	s.gets(nil, y, Request{Kind: Remove, Name: d.name})
	s.gets(nil, y, spend(120, ""))
}

func TestASilentPeerIsNoticed(t *testing.T) {
	s, all := newScript(t, 2)
	isSilent := func() bool {
		var r Report
		all[0].member.Report(&r)
		return r.Peers[0].Silent
	}
	s.runFor(time.Minute)
	if isSilent() {
		t.Fatal("an idle peer is taken for silent")
	}
	s.isolate(all[0])
	s.runFor(5 * time.Second)
	if !isSilent() {
		t.Fatal("the cut is not noticed")
	}
	s.says(s.log.String(), "a peer is silent")
	s.drops = nil
	s.runFor(1100 * time.Millisecond)
	if isSilent() {
		t.Fatal("the heal is not noticed")
	}
}

func TestADrainStrandsNothingThoughItsLastGrantsAreNotYetKnownToAll(t *testing.T) {
	s, all := newScript(t, 3, func(c *Config) { c.GossipEvery = time.Second })
	a, b := all[0], all[1]
	s.gets(nil, a, deposit(90, ""))
	s.takes(6, a, held(6, "cart", 3*time.Second))
	s.gets(nil, a, Request{Kind: Drain})
	for s.await(b, Request{Kind: Remove, Name: a.name}).Err != nil {
		s.runFor(ms)
	}
	if stranded := b.member.counters.stranded; stranded != (Stranded{}) {
		t.Errorf("got %+v", stranded)
	}
}
