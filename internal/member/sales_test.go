package member

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"
)

func held(amount int64, key string, lasts time.Duration) Request {
	return Request{Name: "stock", Amount: amount, Key: key, Hold: lasts}
}

func settlement(amount int64, key string) Request {
	return Request{Kind: Settle, Amount: amount, Key: key}
}

func (s *script) takes(want int64, c *machine, r Request) {
	s.t.Helper()
	if got := s.gets(nil, c, r).Taken; got != want {
		s.t.Fatalf("%+v at %s took %d, want %d", r, c.name, got, want)
	}
}

func TestAHoldEndsOnce(t *testing.T) {
	s, all := newScript(t, 2)
	a, b := all[0], all[1]
	s.gets(nil, b, deposit(20, ""))
	for _, key := range []string{"part", "released", "more", "lapses"} {
		s.takes(4, a, held(4, key, time.Minute))
	}
	s.gets(ErrNoHold, b, settlement(1, "part"))
	for range 2 {
		s.takes(1, a, settlement(1, "part"))
		s.takes(0, a, settlement(0, "released"))
		s.takes(15, a, settlement(100, "more")) // all but the two other holds
		s.kill(a)
		s.start(a)
	}
	s.gets(ErrKeyReused, a, settlement(2, "part"))
	s.sees(b, 0)

	s.kill(a) // a hold lasts by the wall clock
	s.runFor(time.Minute)
	s.start(a)
	s.gets(ErrExpired, a, settlement(4, "lapses"))
	s.takes(4, a, held(4, "lapses", time.Minute))
	s.sees(b, 4)
}

func TestAHoldOutlastsItsKeysLifetimeAndHoldsUpADrain(t *testing.T) {
	s, all := newScript(t, 2, func(c *Config) { c.KeyLifetime, c.MaxHolds = time.Second, 1 })
	a := all[0]
	s.gets(nil, a, deposit(10, ""))
	s.gets(nil, a, held(4, "cart", time.Hour))
	s.gets(ErrUnavailable, a, held(1, "one too many", time.Hour))
	s.gets(nil, a, Request{Kind: Drain})
	s.runFor(time.Minute)
	if !s.gets(nil, a, held(4, "cart", time.Hour)).Replayed || a.member.phase() != Draining {
		t.Fatal("the hold is forgotten, or the drain has not waited for it")
	}
	s.takes(1, a, settlement(1, "cart"))
	s.runFor(time.Second)
	s.gets(nil, all[1], Request{Kind: Remove, Name: a.name})
	s.gets(nil, all[1], spend(9, ""))
}

func TestAWriteOffTakesWhatIsWithinReach(t *testing.T) {
	s, all := newScript(t, 3)
	for i, c := range all {
		s.gets(nil, c, deposit(int64(10<<i), ""))
	}
	s.runFor(time.Second)
	s.kill(all[2])
	writeOff := Request{Name: "stock", Amount: math.MaxInt64, UpTo: true}
	s.takes(30, all[0], writeOff)
	s.takes(0, all[1], writeOff)
	s.start(all[2])
	s.takes(7, all[1], Request{Name: "stock", Amount: 7, UpTo: true})
	s.takes(33, all[0], writeOff)
}

func TestRationingTurnsAwayNoWriteOffAndNoBasket(t *testing.T) {
	for _, last := range []Request{{Name: "stock", Amount: 1e6, UpTo: true}, {Kind: Basket, Lines: []Request{{Name: "stock", Amount: 100}}}, {Kind: Basket, Lines: []Request{{Name: "stock", Amount: 60}}}} {
		s, all := newScript(t, 3, func(c *Config) { c.Policy.Name = "diffuse" })
		s.gets(nil, all[0], deposit(100, ""))
		for i := range 9 {
			s.takes(10, all[i%3], held(10, fmt.Sprint(i), time.Minute))
			s.takes(0, all[i%3], settlement(0, fmt.Sprint(i)))
			s.runFor(50 * ms)
		}
		for i := range 9 {
			s.await(all[i%3], s.allow(all[i%3], spend(150, "")))
			s.runFor(50 * ms)
		}
		if got := s.gets(nil, all[0], last); last.UpTo && got.Taken != 100 {
			t.Errorf("the write-off took %d of 100", got.Taken)
		}
	}
}

func TestAKeyIsBoundToItsWholeBasket(t *testing.T) {
	s, all := newScript(t, 1)
	a := all[0]
	s.gets(nil, a, deposit(30, ""))
	s.gets(ErrSoldOut, a, basketOf("order", "stock", "none"))
	s.gets(ErrSoldOut, a, basketOf("order", "none", "stock"))
	s.gets(ErrKeyReused, a, basketOf("order", "stock"))

	s.gets(nil, a, spend(1, "alone"))
	s.gets(ErrKeyReused, a, Request{Kind: Basket, Lines: []Request{spend(1, "alone"), {Name: "none", Amount: 9}}})
}

func basketOf(key string, counters ...string) Request {
	r := Request{Kind: Basket}
	for _, name := range counters {
		r.Lines = append(r.Lines, Request{Name: name, Amount: 10, Key: key + "/" + name})
	}
	return r
}

func TestOfTwoBasketsThatEachHoldWhatTheOtherNeedsOneIsServed(t *testing.T) {
	s, all := newScript(t, 2)
	s.gets(nil, all[0], Request{Kind: Deposit, Name: "x", Amount: 10})
	s.gets(nil, all[1], Request{Kind: Deposit, Name: "y", Amount: 10})
	s.runFor(time.Second)
	var served int
	for i, order := range [][]string{{"x", "y"}, {"y", "x"}} {
		all[i].call(s.allow(all[i], basketOf("basket", order...)), func(r Result) {
			if r.Err == nil {
				served++
			}
		})
	}
	s.runFor(time.Second / 2)
	if served != 1 {
		t.Errorf("%d were served", served)
	}
}

func TestABasketFetchesItsLinesTogetherAndFailsWhole(t *testing.T) {
	s, all := newScript(t, 2, func(c *Config) { c.MaxAwake = 1000 })
	a, b := all[0], all[1]
	s.stock(b, 200)
	var names []string
	for i := range 200 { // which one after another would take longer than the timeout
		names = append(names, fmt.Sprint("sku", i))
	}
	if got := s.gets(ErrSoldOut, a, basketOf("first", append(names, "typo")...)); got.Line != 201 {
		t.Errorf("line %d is blamed", got.Line)
	}
	s.runFor(time.Second)
	s.gets(nil, b, basketOf("second", names...))
	s.gets(nil, b, basketOf("second", names...))
	s.gets(ErrKeyReused, b, basketOf("second", "sku0", "another"))
}

// The ledger holds each write to its receipts.
func TestWhatABasketGivesBackAtItsDeadlineIsSoldWithItsReceipt(t *testing.T) {
	const latency = 600 * ms // one line is fetched within the timeout, but not two in turn
	s, all := newScript(t, 2, func(c *Config) { c.Latency = func(string, string) time.Duration { return latency } })
	a, b := all[0], all[1]
	s.gets(nil, b, Request{Kind: Deposit, Name: "sku0", Amount: 20})
	s.gets(nil, a, Request{Kind: Deposit, Name: "sku1", Amount: 10})
	s.gets(nil, b, Request{Kind: Deposit, Name: "sku1", Amount: 10})
	s.runFor(5 * time.Second)
	s.latency = latency
	a.call(s.allow(a, basketOf("late", "sku0", "sku1")), ignore)
	s.runFor(5 * ms)
	s.gets(nil, a, Request{Name: "sku1", Amount: 10}) // so the second line waits past the basket's deadline
	s.runFor(1900 * ms)
	s.gets(nil, a, Request{Name: "sku0", Amount: 10, Key: "next"})
}

func TestACrashLeavesNoneOfABasket(t *testing.T) {
	s, all := newScript(t, 2)
	a := all[0]
	s.gets(nil, a, deposit(10, ""))
	s.gets(nil, all[1], Request{Kind: Deposit, Name: "toys", Amount: 10})
	s.runFor(time.Second)
	a.call(s.allow(a, basketOf("basket", "stock", "toys")), ignore)
	s.runFor(5 * ms)
	if len(a.member.holds.byKey) != 1 {
		t.Fatal("no line is parked, so this shows nothing")
	}
	s.kill(a)
	s.start(a)
	s.gets(nil, a, basketOf("basket", "stock", "toys"))
}

// uses spends from a quota at each member in turn until it is refused, and returns how much that was.
func (s *script) uses(limit int64, machines ...*machine) (units int64) {
	r := Request{Name: tenant, Amount: 1, Limit: limit, Period: s.quotas.period}
	for _, c := range machines {
		for s.await(c, r).Err == nil {
			units++
		}
		s.runFor(time.Second)
	}
	return units
}

func (s *script) nextPeriod() {
	_, end := s.quotas.period.around(s.machines[0].wall())
	s.runFor(end - s.machines[0].wall() + 10*ms)
}

func (s *script) sells(want, limit int64, machines ...*machine) {
	s.t.Helper()
	if got := s.uses(limit, machines...); got != want {
		s.t.Fatalf("%d were sold, want %d", got, want)
	}
}

func TestAQuotaNeedsNoDepositAndItsLimitMayChange(t *testing.T) {
	s, all := newScript(t, 3)
	a, b := all[0], all[1]
	s.nextPeriod()
	s.takes(20, a, Request{Name: tenant, Amount: 20, Limit: 20, Period: 60})
	s.gets(ErrSoldOut, a, Request{Name: tenant, Amount: 1, Limit: 20, Period: 60})
	s.takes(11, a, Request{Name: tenant, Amount: 11, Limit: 31, Period: 60})

	s.nextPeriod()
	s.takes(5, a, Request{Name: tenant, Amount: 5, Limit: 31, Period: 60})
	s.takes(9, a, Request{Name: tenant, Amount: 9, Limit: 31, Period: 60, Key: "estimate", Hold: time.Hour})
	s.takes(2, a, settlement(2, "estimate"))
	s.runFor(time.Second)
	s.sells(3, 10, b, a)

	s.nextPeriod()
	s.isolate(a)
	s.sells(4, 10, a)
	s.gets(ErrUnavailable, a, Request{Name: tenant, Amount: 1, Limit: 10, Period: 60})
	s.drops = nil
	s.nextPeriod()
	for _, c := range all {
		if left := c.keysWithin(string(quotaPrefix), string(quotaPrefix+1)); len(left)+len(c.member.counters.stocked) > 0 {
			t.Errorf("%s keeps %q", c.name, left)
		}
	}
}

func TestALateSettlementKeepsToTheLimitOfItsNewPeriod(t *testing.T) {
	s, all := newScript(t, 1)
	a := all[0]
	s.quotas.highest = 900
	s.nextPeriod()
	s.takes(10, a, Request{Name: tenant, Amount: 10, Limit: 900, Period: 60, Key: "estimate", Hold: time.Hour})
	s.nextPeriod()
	s.takes(25, a, Request{Name: tenant, Amount: 25, Limit: 30, Period: 60})
	s.takes(15, a, settlement(500, "estimate"))
}

func TestASpendKeepsItsDeadlineWhenItsPeriodEnds(t *testing.T) {
	s, all := newScript(t, 2, func(c *Config) { c.PeerWait = 1950 * ms })
	a := all[0]
	s.nextPeriod()
	s.runFor(time.Minute - a.wall()%time.Minute - 1980*ms)
	s.isolate(a)
	s.kill(a)
	a.start() // so that the spend uses up part of its time before it reaches its counter
	whole := Request{Name: tenant, Amount: 12, Limit: 12, Period: 60}
	var answered int
	a.call(whole, func(Result) { answered++ })
	s.after(time.Minute-a.wall()%time.Minute, func() { a.call(whole, ignore) }) // in the round that ends the period
	s.runFor(s.config.Timeout + 2*s.config.DiskSync)
	if answered != 1 {
		t.Error("it waits as long as a later one")
	}
}

func TestAWriteOffOfAnySizeTakesAWholeQuota(t *testing.T) {
	s, all := newScript(t, 3)
	s.quotas.highest = 900
	s.nextPeriod()
	s.takes(900, all[0], Request{Name: tenant, Amount: math.MaxInt64, UpTo: true, Limit: 900, Period: 60})
}

func TestAQuotaShowsWhatCanStillBeSpentAsMembersComeAndGo(t *testing.T) {
	s, all := newScript(t, 3)
	a := all[0]
	shows := func(want int64, c *machine) {
		t.Helper()
		s.runFor(time.Second)
		if got := s.gets(nil, c, Request{Kind: Status, Name: tenant, Period: 60}).Value; got != want {
			t.Errorf("%s shows %d, want %d", c.name, got, want)
		}
	}
	s.quotas.highest = 900
	s.nextPeriod()
	s.takes(601, a, Request{Name: tenant, Amount: 601, Limit: 900, Period: 60})
	d := s.addMachine()
	s.start(d)
	shows(299, d)
	s.gets(ErrSoldOut, d, Request{Name: tenant, Amount: 100, Limit: 500, Period: 60})

	s.nextPeriod()
	s.kill(d)
	s.forceOut(a, d)
	s.takes(5, a, Request{Name: tenant, Amount: 5, Limit: 900, Period: 60})
	shows(670, a)
}

func TestSharesFollowTheMembersFromTheNextPeriod(t *testing.T) {
	s, all := newScript(t, 3)
	a, b, c := all[0], all[1], all[2]
	s.nextPeriod()
	d := s.addMachine()
	s.start(d)
	s.sells(12, 12, d, a)

	s.nextPeriod()
	s.isolate(b)
	s.sells(3, 12, b)
	s.drops = nil
	s.replace(b)
	s.sells(9, 12, b, a)

	s.nextPeriod()
	s.kill(c)
	s.forceOut(a, c)
	s.sells(9, 12, a, d)
	s.nextPeriod()
	s.sells(12, 12, a, d)

	s.nextPeriod()
	s.gets(nil, d, Request{Kind: Drain})
	s.nextPeriod()
	s.sells(12, 12, a, b)
}

func TestAReplacedFolderCannotSayThatItsPredecessorCountedANewMember(t *testing.T) {
	s, all := newScript(t, 2)
	a, b := all[0], all[1]
	s.nextPeriod()
	s.sells(12, 12, a)
	s.kill(b)
	c := s.addMachine()
	s.start(c)
	s.replace(b)
	s.runFor(2 * time.Second)
	s.sells(0, 12, c, b)
	s.nextPeriod()
	s.sells(12, 12, c)
}

func TestAClockThatIsSetBackOpensNoPeriodAgain(t *testing.T) {
	s, all := newScript(t, 1)
	a := all[0]
	s.nextPeriod()
	s.sells(5, 5, a)
	s.nextPeriod()
	s.kill(a)
	a.skew -= 50 * time.Second
	s.start(a)
	s.sells(5, 5, a)
	s.runFor(55 * time.Second)
	s.sells(0, 5, a)
}

func TestPeriodsFollowTheCalendar(t *testing.T) {
	at := time.Date(2024, 2, 29, 15, 43, 10, 0, time.UTC)
	for text, want := range map[string]string{
		"1m": "02-29 15:43 to 02-29 15:44", "1 d": "02-29 00:00 to 03-01 00:00", "7d": "02-26 00:00 to 03-04 00:00",
		"1mo": "02-01 00:00 to 03-01 00:00", "3MO": "01-01 00:00 to 04-01 00:00",
	} {
		period, err := ParsePeriod(text)
		if err != nil {
			t.Fatal(err)
		}
		start, end := period.around(time.Duration(at.UnixNano()))
		spell := func(d time.Duration) string { return time.Unix(0, int64(d)).UTC().Format("01-02 15:04") }
		if got := spell(start) + " to " + spell(end); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
	for _, text := range []string{"", "0s", "-1m", "500ms", "1.5s", "367d", "13mo", "mo", "-1mo", "1"} {
		if _, err := ParsePeriod(text); !errors.Is(err, ErrInvalid) {
			t.Errorf("%q got %v", text, err)
		}
	}
}

func TestWhatWasStrandedIsListedAndKept(t *testing.T) {
	s, all := newScript(t, 2)
	a, b := all[0], all[1]
	s.stock(a, 3)
	s.gets(nil, b, deposit(30, ""))
	s.gets(nil, b, spend(5, ""))
	s.gets(nil, a, spend(4, ""))
	s.runFor(time.Second)
	s.kill(b)
	s.forceOut(a, b)
	s.says(s.log.String(), "stranded", "units=21", "stock:21")
	s.kill(a)
	s.start(a)
	var r Report
	a.member.Report(&r)
	want := []Row{{Counter: "stock", Member: b.name, Life: 1, Value: 21, Spent: 5, Deposited: 30}}
	if got := s.gets(nil, a, Request{Kind: ListStranded, Amount: 10}).Rows; !slices.Equal(got, want) || r.Stranded != (Stranded{1, 21}) {
		t.Errorf("got %+v and %+v", got, r.Stranded)
	}
	page := s.gets(nil, a, Request{Kind: List, Name: "sku", After: "sku0", Amount: 1})
	last := s.gets(nil, a, Request{Kind: List, Name: "sku", After: page.Next, Amount: 1})
	if !slices.Equal(append(page.Rows, last.Rows...), []Row{{Counter: "sku1", Value: 10, Local: 10}, {Counter: "sku2", Value: 10, Local: 10}}) || last.Next != "" {
		t.Errorf("got %+v, and then %+v", page, last)
	}
}

func TestNobodyTakesTheShareThatAFolderHadWhileItsClockWasAhead(t *testing.T) {
	for name, then := range map[string]func(*script, *machine){
		"its successor":           func(*script, *machine) {},
		"the one after that":      (*script).replace,
		"a member that is added":  func(s *script, _ *machine) { s.start(s.addMachine()) },
		"the heirs of that drain": func(s *script, b *machine) { s.gets(nil, b, Request{Kind: Drain}) },
	} {
		t.Run(name, func(t *testing.T) {
			s, all := newScript(t, 2)
			b := all[1]
			s.nextPeriod()
			s.kill(b)
			b.skew += time.Minute
			s.start(b)
			s.runFor(3 * time.Second)
			sold := s.uses(12, b)
			s.kill(b)
			b.skew -= time.Minute
			s.replace(b)
			then(s, b)
			s.nextPeriod()
			if sold += s.uses(12, s.machines...); sold > 12 {
				t.Errorf("%d sold under a limit of 12", sold)
			}
		})
	}
}
