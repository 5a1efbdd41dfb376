package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/audit"
	"github.com/escrowsim/escrowsim/internal/analysis/audit/logfile"
	"github.com/escrowsim/escrowsim/internal/analysis/live/loopback"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

var kills = flag.Int("kills", 8, "how often TestKillsAndPartitions kills a member")

const (
	members = 3
	clients = 64
	plenty  = 1_000_000_000
)

func startCluster(t testing.TB, config loopback.Config) *loopback.Cluster {
	config.Server, config.Names = "escrowd", []string{"us", "eu", "asia"}
	cluster, err := loopback.Start(t.Context(), config)
	check(t, err)
	t.Cleanup(func() { check(t, cluster.Close()) })
	return cluster
}

func auditFiles(t testing.TB, paths ...string) *audit.Result {
	t.Helper()
	log, err := logfile.Read(t.Context(), paths, logfile.Options{Amounts: table.Amounts{Max: math.MaxInt64}})
	check(t, err)
	defer func() { check(t, log.Close()) }()
	result, err := audit.Check(t.Context(), &log.History, audit.Rules{})
	check(t, err)
	return result
}

// account is a counter as its clients know it.
type account struct {
	name string
	// A deposit counts from before it is sent, and a sale from its answer. A hold is sold as far as it is kept.
	deposited, sold atomic.Int64
	// held is the units of the holds that outlast the faults.
	held atomic.Int64
}

// shop has one scarce counter, whose budget keeps moving and running out. Each member also has
// a plentiful one of its own, in which an order that was charged twice cannot hide behind an oversale.
type shop struct {
	*loopback.Cluster
	t                                *testing.T
	scarce                           account
	own                              [members]account
	outcomes                         [loopback.Expired + 1]atomic.Int64
	settled, baskets, refusedBaskets atomic.Int64
}

// insist makes attempts, which must have a key, until the answer is final.
func (s *shop) insist(ctx context.Context, attempt func() (loopback.Outcome, error)) (served bool) {
	for ctx.Err() == nil {
		outcome, err := attempt()
		s.outcomes[outcome].Add(1)
		if err != nil {
			s.t.Error(err)
			return false
		}
		if outcome == loopback.Served || outcome == loopback.SoldOut || outcome == loopback.Expired {
			return outcome == loopback.Served
		}
		time.Sleep(20 * time.Millisecond)
	}
	s.t.Error("a request got no final answer")
	return false
}

func (s *shop) sell(a *account, units int64) {
	if sold := a.sold.Add(units); sold > a.deposited.Load() {
		s.t.Errorf("%s is oversold: %d of %d", a.name, sold, a.deposited.Load())
	}
}

func (s *shop) place(ctx context.Context, member int, a *account, r loopback.Request) (served bool) {
	r.Counter = a.name
	if r.Deposit {
		a.deposited.Add(r.Amount)
	}
	served = s.insist(ctx, func() (loopback.Outcome, error) { return s.Send(ctx, member, r) })
	if served && !r.Deposit && r.Hold == 0 {
		s.sell(a, r.Amount)
	}
	return served
}

func (s *shop) settle(ctx context.Context, member int, a *account, key string, amount int64) {
	var kept struct{ Amount int64 }
	served := s.insist(ctx, func() (loopback.Outcome, error) {
		return s.Post(ctx, member, "/v1/holds/"+key+"/settle", fmt.Sprintf(`{"amount": %d}`, amount), "", &kept)
	})
	if served {
		s.settled.Add(1)
		s.sell(a, kept.Amount)
	}
}

// hold is settled below or above its amount, which may be too late, or is left to expire.
func (s *shop) hold(ctx context.Context, member int, a *account, r loopback.Request) {
	r.Hold = time.Millisecond + rand.N(time.Second)
	if s.place(ctx, member, a, r) && rand.IntN(4) > 0 {
		s.settle(ctx, member, a, r.Key, rand.Int64N(r.Amount+2))
	}
}

// basket takes its plentiful line first, so that a crash or a refusal has something to give back.
func (s *shop) basket(ctx context.Context, member int, r loopback.Request) {
	own := &s.own[member]
	body := fmt.Sprintf(`{"atomic": true, "operations": [{"type": "spend", "counter": %q, "amount": %d}, {"type": "spend", "counter": %q, "amount": %[2]d}]}`, own.name, r.Amount, s.scarce.name)
	if !s.insist(ctx, func() (loopback.Outcome, error) { return s.Post(ctx, member, "/v1/batch", body, r.Key, nil) }) {
		s.refusedBaskets.Add(1)
		return
	}
	s.baskets.Add(1)
	s.sell(own, r.Amount)
	s.sell(&s.scarce, r.Amount)
}

// client orders until closing is set, and then repeats its last plain order that was served. It returns
// what settles the hold that it has kept open through all the faults.
func (s *shop) client(ctx context.Context, id int, closing *atomic.Bool) (settleOpenHold func()) {
	member := id % members
	a := &s.scarce
	if id%2 == 0 {
		a = &s.own[member]
	}
	open := loopback.Request{Amount: 2, Key: fmt.Sprint("open-", id), Hold: 24 * time.Hour}
	settleOpenHold = func() {}
	if s.place(ctx, member, a, open) {
		a.held.Add(open.Amount)
		settleOpenHold = func() {
			a.held.Add(-open.Amount)
			s.settle(ctx, member, a, open.Key, 1)
		}
	}
	var last loopback.Request
	for n := 0; !closing.Load() && ctx.Err() == nil; n++ {
		r := loopback.Request{Counter: a.name, Amount: 1 + rand.Int64N(3), Key: fmt.Sprint(id, "-", n)}
		if a == &s.scarce && id < 8 && n%2 == 0 {
			r.Deposit = true
			r.Amount *= 24
		}
		switch kind := rand.IntN(3); {
		case !r.Deposit && kind == 0:
			s.hold(ctx, member, a, r)
		case !r.Deposit && kind == 1 && a == &s.scarce:
			s.basket(ctx, member, r)
		default:
			if s.place(ctx, member, a, r) {
				last = r
			}
		}
	}
	if last.Key != "" {
		if err := s.Await(ctx, "a key that was served is not found", func(ctx context.Context) bool {
			outcome, _ := s.Send(ctx, member, last)
			return outcome == loopback.Served
		}); err != nil {
			s.t.Error(err)
		}
	}
	return settleOpenHold
}

func (s *shop) strike(ctx context.Context) {
	nap := func(longest time.Duration) { time.Sleep(rand.N(longest)) }
	for kill := range *kills {
		switch s.Partition(nil); kill % 3 {
		case 1:
			s.Partition([][]int{{rand.IntN(members)}})
		case 2:
			s.Partition([][]int{{0}, {1}})
		}
		victim := rand.IntN(members)
		if kill%4 < 3 { // else it may be killed as it starts
			check(s.t, s.AwaitServing(ctx, victim))
			nap(300 * time.Millisecond)
		}
		s.Kill(victim)
		nap(50 * time.Millisecond)
		check(s.t, s.Restart(victim))
		nap(50 * time.Millisecond)
	}
	s.Partition(nil)
}

// balance waits until, for each of some members, what was sold, is held and can be spent adds up to what was deposited.
func (s *shop) balance(ctx context.Context, a *account, viewers ...int) (left int64) {
	left = a.deposited.Load() - a.sold.Load() - a.held.Load()
	for _, member := range viewers {
		var value, local int64
		if s.Await(ctx, "", func(ctx context.Context) bool {
			var err error
			value, local, err = s.Status(ctx, member, a.name)
			return err == nil && value == left && local <= left
		}) != nil {
			s.t.Fatalf("%s: %d deposited less %d sold and %d held is %d, but member %d sees %d and holds %d",
				a.name, a.deposited.Load(), a.sold.Load(), a.held.Load(), left, member, value, local)
		}
	}
	return left
}

// sellOut spends at some members what should be left, and checks that nothing more is.
func (s *shop) sellOut(ctx context.Context, a *account, sellers ...int) {
	left := s.balance(ctx, a, sellers...)
	if left > 0 && !s.place(ctx, sellers[0], a, loopback.Request{Amount: left, Key: "the rest of " + a.name}) {
		s.t.Errorf("%s: the last %d cannot be spent", a.name, left)
	}
	s.balance(ctx, a, sellers...)
	for _, member := range sellers {
		s.place(ctx, member, a, loopback.Request{Amount: 1, Key: "one more of " + a.name})
	}
}

func TestKillsAndPartitions(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute+time.Duration(*kills)*3*time.Second)
	var running sync.WaitGroup
	defer func() { cancel(); running.Wait() }()
	s := &shop{t: t, Cluster: startCluster(t, loopback.Config{Journals: true, Settings: map[string]any{
		"timeout": "250ms", "peer_wait": "100ms", "gossip": map[string]string{"every": "20ms"}, "network": map[string]string{"latency": "5ms"},
	}})}
	s.Set(loopback.Conditions{Jitter: 4 * time.Millisecond, Loss: scenario.Certain / 50, Duplicate: scenario.Certain / 50, Seed: rand.Uint64()})
	s.scarce.name = "scarce"
	for member := range members {
		s.own[member].name = fmt.Sprint("own/", member)
		s.place(ctx, member, &s.own[member], loopback.Request{Deposit: true, Amount: plenty, Key: fmt.Sprint("stock-", member)})
	}
	s.place(ctx, 0, &s.scarce, loopback.Request{Deposit: true, Amount: 2 * clients, Key: "first"})
	var closing atomic.Bool
	var settlers [clients]func()
	for id := range clients {
		running.Go(func() { settlers[id] = s.client(ctx, id, &closing) })
	}
	s.strike(ctx)
	closing.Store(true)
	running.Wait()

	count := func(outcome loopback.Outcome) int64 { return s.outcomes[outcome].Load() }
	t.Logf("%d kills; attempts: %d served, %d unanswered, %d sold out, %d unavailable, %d down; %d of %d scarce units sold", *kills,
		count(loopback.Served), count(loopback.Unknown), count(loopback.SoldOut), count(loopback.Unavailable), count(loopback.Down), s.scarce.sold.Load(), s.scarce.deposited.Load())
	t.Logf("holds: %d settled, %d too late; baskets: %d served, %d sold out", s.settled.Load(), count(loopback.Expired), s.baskets.Load(), s.refusedBaskets.Load())
	if min(count(loopback.Unknown), s.settled.Load(), s.baskets.Load(), s.own[0].held.Load()) == 0 {
		t.Error("no kill struck during a request, no hold was settled or stayed open, or no basket was sold, so this shows nothing")
	}
	accounts := []*account{&s.scarce, &s.own[0], &s.own[1], &s.own[2]}
	for _, a := range accounts {
		s.balance(ctx, a, 0, 1, 2)
	}
	for _, settle := range settlers {
		settle()
	}
	for _, a := range accounts {
		s.sellOut(ctx, a, 0, 1, 2)
	}
	select {
	case err := <-s.Failed():
		t.Error(err)
	default:
	}
	s.auditJournals(accounts)
}

// auditJournals holds what the members wrote to what their clients know.
func (s *shop) auditJournals(accounts []*account) {
	var sold int64
	for _, a := range accounts {
		sold += a.sold.Load()
	}
	r := auditFiles(s.t, s.Journal(0), s.Journal(1), s.Journal(2))
	s.t.Logf("journals: %d operations, %d answers of sold out while enough existed", r.Operations, r.WronglySoldOut.Count)
	if r.Verdict != sim.Pass || r.Spends.Served.Units-r.Released != sold || r.ChargedTwice+r.CreditedTwice+r.PerhapsChargedTwice > 0 || len(r.Gaps) > 0 {
		s.t.Errorf("%d units were sold, and the audit is %+v", sold, r)
	}
}
