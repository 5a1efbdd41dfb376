package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/live/loopback"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

var kills = flag.Int("kills", 8, "how often TestKillsAndPartitions kills a member")

const (
	members = 3
	clients = 64
	plenty  = 1_000_000_000
)

func startCluster(t testing.TB, settings map[string]any) *loopback.Cluster {
	cluster, err := loopback.Start(t.Context(), loopback.Config{Server: "escrowd", Names: []string{"us", "eu", "asia"}, Settings: settings})
	check(t, err)
	t.Cleanup(func() { check(t, cluster.Close()) })
	return cluster
}

// account is a counter as its clients know it.
type account struct {
	name string
	// A deposit counts from before it is sent, and a spend from its answer.
	deposited, served atomic.Int64
}

// shop has one scarce counter, whose budget keeps moving and running out. Each member also has
// a plentiful one of its own, in which an order that was charged twice cannot hide behind an oversale.
type shop struct {
	*loopback.Cluster
	t        *testing.T
	scarce   account
	own      [members]account
	outcomes [loopback.Down + 1]atomic.Int64
}

// place sends an order again and again, under its key at one member, until the answer is final.
func (s *shop) place(ctx context.Context, member int, a *account, r loopback.Request) (served bool) {
	if r.Counter = a.name; r.Deposit {
		a.deposited.Add(r.Amount)
	}
	for ctx.Err() == nil {
		outcome, err := s.Send(ctx, member, r)
		switch s.outcomes[outcome].Add(1); {
		case err != nil:
			s.t.Error(err)
			return false
		case outcome == loopback.Served && !r.Deposit:
			if sold := a.served.Add(r.Amount); sold > a.deposited.Load() {
				s.t.Errorf("%s is oversold: %d of %d", a.name, sold, a.deposited.Load())
			}
			return true
		case outcome == loopback.Served || outcome == loopback.SoldOut:
			return outcome == loopback.Served
		}
		time.Sleep(20 * time.Millisecond)
	}
	s.t.Errorf("%+v got no final answer", r)
	return false
}

// client orders until closing is set, and then repeats its last order that was served.
func (s *shop) client(ctx context.Context, id int, closing *atomic.Bool) {
	member := id % members
	var last loopback.Request
	for n := 0; !closing.Load() && ctx.Err() == nil; n++ {
		a, r := &s.scarce, loopback.Request{Amount: 1 + rand.Int64N(3), Key: fmt.Sprint(id, "-", n)}
		switch {
		case id%2 == 0:
			a = &s.own[member]
		case id < 8 && n%2 == 0:
			r.Deposit, r.Amount = true, 8*r.Amount
		}
		if r.Counter = a.name; s.place(ctx, member, a, r) {
			last = r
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

// sellOut spends what should be left, and checks that nothing more is.
func (s *shop) sellOut(ctx context.Context, a *account) {
	left := a.deposited.Load() - a.served.Load()
	everyoneSees := func(want int64) {
		for member := range members {
			var value, local int64
			if s.Await(ctx, "", func(ctx context.Context) bool {
				var err error
				value, local, err = s.Status(ctx, member, a.name)
				return err == nil && value == want && local <= want
			}) != nil {
				s.t.Fatalf("%s: %d deposited less %d served is %d, but member %d sees %d and holds %d", a.name, a.deposited.Load(), a.served.Load(), want, member, value, local)
			}
		}
	}
	if everyoneSees(left); left > 0 && !s.place(ctx, 0, a, loopback.Request{Amount: left, Key: "the rest of " + a.name}) {
		s.t.Errorf("%s: the last %d cannot be spent", a.name, left)
	}
	everyoneSees(0)
	for member := range members {
		s.place(ctx, member, a, loopback.Request{Amount: 1, Key: "one more of " + a.name})
	}
}

func TestKillsAndPartitions(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute+time.Duration(*kills)*3*time.Second)
	var running sync.WaitGroup
	defer func() { cancel(); running.Wait() }()
	s := &shop{t: t, Cluster: startCluster(t, map[string]any{
		"timeout": "250ms", "peer_wait": "100ms", "gossip": map[string]string{"every": "20ms"}, "network": map[string]string{"latency": "5ms"},
	})}
	s.Set(loopback.Conditions{Jitter: 4 * time.Millisecond, Loss: scenario.Certain / 50, Duplicate: scenario.Certain / 50, Seed: rand.Uint64()})
	s.scarce.name = "scarce"
	for member := range members {
		s.own[member].name = fmt.Sprint("own/", member)
		s.place(ctx, member, &s.own[member], loopback.Request{Deposit: true, Amount: plenty, Key: fmt.Sprint("stock-", member)})
	}
	var closing atomic.Bool
	for id := range clients {
		running.Go(func() { s.client(ctx, id, &closing) })
	}
	s.strike(ctx)
	closing.Store(true)
	running.Wait()

	count := func(outcome loopback.Outcome) int64 { return s.outcomes[outcome].Load() }
	t.Logf("%d kills; attempts: %d served, %d unanswered, %d sold out, %d unavailable, %d down; %d of %d scarce units sold", *kills,
		count(loopback.Served), count(loopback.Unknown), count(loopback.SoldOut), count(loopback.Unavailable), count(loopback.Down), s.scarce.served.Load(), s.scarce.deposited.Load())
	if count(loopback.Unknown) == 0 || s.scarce.served.Load() == 0 {
		t.Error("no kill struck during a request, or no scarce unit was sold, so this shows nothing")
	}
	s.sellOut(ctx, &s.scarce)
	for member := range members {
		s.sellOut(ctx, &s.own[member])
	}
	select {
	case err := <-s.Failed():
		t.Error(err)
	default:
	}
}
