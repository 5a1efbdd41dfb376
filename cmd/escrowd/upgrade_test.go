package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/testutil/releasetest"
)

var upgrades = flag.Bool("upgrade", false, "run TestARunningClusterIsUpgraded, which builds the last release")

// insist repeats a change under its key until the answer is final, and reports whether it was served.
func (s *site) insist(key, member, route string, amount int64) (served bool) {
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(20 * time.Millisecond) {
		got := s.askUnder(key, member, route, fmt.Sprintf(`{"amount": %d}`, amount))
		if strings.HasPrefix(got, "200") || strings.HasPrefix(got, "409") {
			return got[0] == '2'
		}
	}
	s.t.Errorf("%s got no final answer at %s", key, member)
	return false
}

// TestARunningClusterIsUpgraded follows the changelog's steps while clients spend and deposit at every member.
func TestARunningClusterIsUpgraded(t *testing.T) {
	if !*upgrades {
		t.Skip("needs -upgrade")
	}
	s := newSiteOf(t, releasetest.Build(t, "escrowd"), members)
	s.edit("timeout: 2s", "timeout: 300ms")
	names := namesOf(members)
	running := s.serveAll(names...)
	accounts := []*account{{name: "scarce"}, {name: "plentiful"}}
	deposit := func(a *account, key, member string, amount int64) {
		a.deposited.Add(amount)
		if !s.insist(key, member, "POST /v1/counters/"+a.name+"/deposit", amount) {
			t.Errorf("the deposit %s is refused", key)
		}
	}
	deposit(accounts[0], "first", "us", 300)
	deposit(accounts[1], "second", "eu", plenty)

	var closing atomic.Bool
	var served atomic.Int64
	var shoppers sync.WaitGroup
	for id := range 12 {
		member, a := names[id%members], accounts[id%2]
		route := "POST /v1/counters/" + a.name + "/spend"
		shoppers.Go(func() {
			amounts := map[string]int64{}
			for n := 0; !closing.Load(); n++ {
				key, amount := fmt.Sprint(id, "-", n), 1+rand.Int64N(3)
				if id == 0 && n%5 == 0 {
					deposit(a, key, member, 20)
				} else if s.insist(key, member, route, amount) {
					amounts[key] = amount
					served.Add(1)
					if a.sold.Add(amount) > a.deposited.Load() {
						t.Errorf("%s is oversold", a.name)
					}
				}
				time.Sleep(10 * time.Millisecond)
			}
			for key, amount := range amounts { // which the books would show, if it were charged again
				if !s.insist(key, member, route, amount) {
					t.Errorf("a repeat of %s is refused", key)
				}
			}
		})
	}
	awaitSales := func() {
		goal := served.Load() + 100
		eventually(t, "sales went on", func() bool { return served.Load() >= goal })
	}
	s.program = today
	for _, flags := range [][]string{{"--alone"}, nil} { // the second time is an ordinary restart
		for _, name := range names {
			awaitSales()
			check(t, running[name].Process.Signal(syscall.SIGTERM))
			running[name].exits(0, "stopped")
			running[name] = s.serve(name, flags...)
			s.await(name, "GET /healthz", "", "200")
		}
	}
	awaitSales()
	closing.Store(true)
	shoppers.Wait()

	s.insist("second", "asia", "POST /v1/counters/plentiful/deposit", plenty) // whose key now holds at every member
	for _, a := range accounts {
		left := a.deposited.Load() - a.sold.Load()
		t.Logf("%s: %d deposited, %d sold", a.name, a.deposited.Load(), a.sold.Load())
		for _, name := range names {
			s.await(name, "GET /v1/counters/"+a.name, "", fmt.Sprintf(`{"value":%d,`, left))
		}
		route := "POST /v1/counters/" + a.name + "/spend"
		if left > 0 && !s.insist("the rest of "+a.name, "asia", route, left) || s.insist("more of "+a.name, "us", route, 1) {
			t.Errorf("%s does not have just %d left", a.name, left)
		}
	}
}
