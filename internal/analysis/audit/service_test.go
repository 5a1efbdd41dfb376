package audit_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/audit"
	"github.com/escrowsim/escrowsim/sim"
)

// service is a sound counter or quota with holds and keys, behind replicas whose clocks differ and whose answers get lost.
type service struct {
	*rand.Rand
	rules   audit.Rules
	isQuota bool
	clocks  [3]time.Duration

	now    time.Duration
	left   int64
	holds  []*openHold
	served map[string]audit.Outcome
	ops    []audit.Operation
}

type openHold struct {
	audit.Operation
	expires, period time.Duration
}

const serviceLimit, servicePeriod = 12, 100

func (s *service) period() time.Duration {
	if s.isQuota || s.rules.Period.Length > 0 {
		return s.now / servicePeriod
	}
	return 0
}

func (s *service) advance() {
	before := s.period()
	s.now += time.Duration(1 + s.IntN(12))
	if s.period() != before {
		s.left = serviceLimit
	}
	s.holds = slices.DeleteFunc(s.holds, func(h *openHold) bool {
		if h.expires <= s.now && h.period == s.period() {
			s.left += h.Amount
		}
		return h.expires <= s.now
	})
}

func (s *service) step() {
	s.advance()
	op := audit.Operation{Amount: 1 + s.Int64N(4), Replica: fmt.Sprint(s.IntN(3)), Key: fmt.Sprint(len(s.ops))}
	switch kind := s.IntN(10); {
	case kind == 0 && len(s.ops) > 0: // again, perhaps elsewhere
		replica := op.Replica
		op = s.ops[s.IntN(len(s.ops))]
		if op.Type == audit.Settle {
			return
		}
		op.Replica = replica
	case kind <= 2 && len(s.holds) > 0:
		s.settle(s.IntN(len(s.holds)))
		return
	case kind == 3 && !s.isQuota:
		op.Type = audit.Deposit
	case kind <= 6:
		op.Hold = time.Duration(1 + s.IntN(150))
	}
	if s.isQuota {
		op.Limit, op.Period = serviceLimit, audit.Period{Length: servicePeriod}
	}
	s.apply(&op)
	s.log(op)
}

func (s *service) apply(op *audit.Operation) {
	earlier, isRepeat := s.served[op.Replica+op.Key]
	op.Outcome, op.Replay = audit.Served, audit.NotReplayed
	switch {
	case s.IntN(8) == 0:
		op.Outcome = audit.Refused
		return
	case isRepeat:
		op.Outcome, op.Replay = earlier, audit.Replayed
	case op.Type == audit.Deposit:
		s.left += op.Amount
	case op.Amount > s.left:
		op.Outcome = audit.SoldOut
	default:
		s.left -= op.Amount
		if op.Hold > 0 {
			s.holds = append(s.holds, &openHold{*op, s.now + op.Hold, s.period()})
		}
	}
	s.served[op.Replica+op.Key] = op.Outcome
}

func (s *service) settle(i int) {
	h := s.holds[i]
	s.holds = slices.Delete(s.holds, i, i+1)
	kept := min(s.Int64N(h.Amount+3), h.Amount+s.left)
	if kept > h.Amount || h.period == s.period() {
		s.left += h.Amount - kept
	}
	s.log(audit.Operation{Terms: audit.Terms{Type: audit.Settle}, Amount: kept, Replica: h.Replica, Key: h.Key})
}

func (s *service) log(op audit.Operation) {
	clock := s.now + s.clocks[op.Replica[0]-'0']
	op.Start, op.End = clock-time.Duration(s.IntN(15)), clock+time.Duration(s.IntN(15))
	if s.IntN(8) == 0 {
		op.Outcome, op.Replay = audit.Unknown, audit.NotReplayed
		op.End = min(op.End, op.Start+time.Duration(s.IntN(20))) // its client may give up before it takes effect
	}
	s.ops = append(s.ops, op)
}

func newService(seed uint64) *service {
	s := &service{Rand: rand.New(rand.NewPCG(seed, 1)), rules: from(serviceLimit), left: serviceLimit, served: map[string]audit.Outcome{}, isQuota: seed%3 == 1}
	if seed%3 == 2 {
		s.rules.Period.Length = servicePeriod
	}
	s.rules.Skew = time.Duration(s.IntN(3) * 10)
	earliest := -time.Duration(s.Int64N(int64(s.rules.Skew) + 1))
	for i := range s.clocks {
		s.clocks[i] = earliest + time.Duration(s.Int64N(int64(s.rules.Skew)+1))
	}
	return s
}

func TestASoundServiceIsNeverAccused(t *testing.T) {
	const seeds = 4500
	var caught [3]int
	for seed := range uint64(seeds) {
		s := newService(seed)
		for range 60 {
			s.step()
		}
		s.Shuffle(len(s.ops), func(i, j int) { s.ops[i], s.ops[j] = s.ops[j], s.ops[i] })
		if r := checkOps(t, s.ops, s.rules); r.Verdict != sim.Pass || r.WronglySoldOut.Count > 0 || len(r.Gaps) > 0 {
			t.Fatalf("seed %d: %+v %+v %v", seed, r.Violations, r.WronglySoldOut, r.Gaps)
		}
		s.rules.First = from(serviceLimit / 3).First
		for i := range s.ops {
			s.ops[i].Limit /= 3
		}
		if checkOps(t, s.ops, s.rules).Verdict == sim.Fail {
			caught[seed%3]++
		}
	}
	if slices.Min(caught[:]) < seeds/3/2 {
		t.Errorf("held to a third of their limit, only %v of %d of each kind are caught", caught, seeds/3)
	}
}

// canBePaid tries every way to give spends of one unit to the periods that they touch.
func canBePaid(spends []audit.Operation, used map[time.Duration]int, limit int) bool {
	if len(spends) == 0 {
		return true
	}
	for period := spends[0].Start / 10; period <= spends[0].End/10; period++ {
		used[period]++
		isPaid := used[period] <= limit && canBePaid(spends[1:], used, limit)
		used[period]--
		if isPaid {
			return true
		}
	}
	return false
}

func TestAQuotaFailsJustIfNoPeriodsCanPay(t *testing.T) {
	verdicts := map[bool]int{}
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 2))
		spends := make([]audit.Operation, 4+r.IntN(6))
		for i := range spends {
			start := time.Duration(r.IntN(35))
			spends[i] = audit.Operation{Start: start, End: start + time.Duration(r.IntN(cmp.Or(r.IntN(2)*25, 5))), Amount: 1}
		}
		want := canBePaid(spends, map[time.Duration]int{}, 2)
		verdicts[want]++
		if got := checkOps(t, spends, every(10, 2)).Verdict; (got == sim.Pass) != want {
			t.Fatalf("seed %d: %s for %+v", seed, got, spends)
		}
	}
	if min(verdicts[true], verdicts[false]) < 500 {
		t.Errorf("the verdicts are too much alike: %v", verdicts)
	}
}
