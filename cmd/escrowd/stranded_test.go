package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/live/loopback"
)

// The sum is that of docs/server.md. What the lost member did last, nobody has heard of.
func TestWhatWasStrandedCanBeWorkedOutAndDepositedAgain(t *testing.T) {
	t.Parallel()
	const us, eu, asia = 0, 1, 2
	ctx := t.Context()
	s := &shop{t: t, Cluster: startCluster(t, loopback.Config{})}
	a := &account{name: "mugs"}
	var keys int
	order := func(member int, r loopback.Request) (key string) {
		t.Helper()
		keys++
		if !r.Deposit {
			r.Key = fmt.Sprint(keys)
		}
		if !s.place(ctx, member, a, r) {
			t.Fatalf("%+v was refused", r)
		}
		return r.Key
	}
	order(us, loopback.Request{Deposit: true, Amount: 100})
	order(eu, loopback.Request{Deposit: true, Amount: 10})
	s.balance(ctx, a, us, eu, asia)
	order(eu, loopback.Request{Amount: 30}) // for which it borrows
	order(eu, loopback.Request{Deposit: true, Amount: 50})
	s.settle(ctx, eu, a, order(eu, loopback.Request{Amount: 9, Hold: time.Hour}), 4)
	order(eu, loopback.Request{Amount: 6, Hold: time.Hour}) // which is never settled, and so is no sale
	a.held.Add(6)
	before := s.balance(ctx, a, us, eu, asia)
	a.held.Add(-6)

	s.Partition([][]int{{eu}})
	order(eu, loopback.Request{Amount: 20})
	order(eu, loopback.Request{Deposit: true, Amount: 3})
	s.settle(ctx, eu, a, order(eu, loopback.Request{Amount: 8, Hold: time.Hour}), 2)
	depositedThere, soldThere := int64(10+50+3), a.sold.Load()
	s.Kill(eu)
	_, removal, err := s.Do(ctx, us, http.MethodDelete, "/v1/members/eu?force=true", "", "")
	check(t, err)
	after, _, err := s.Status(ctx, us, a.name)
	check(t, err)
	fall := before - after
	if want := fmt.Sprintf(`{"ok":true,"stranded":{"counters":1,"units":%d}}`, fall); strings.TrimSpace(string(removal)) != want {
		t.Errorf("the removal got %s, want %s", removal, want)
	}

	check(t, s.Restart(us))
	check(t, s.AwaitServing(ctx, us))
	_, metrics, err := s.Do(ctx, us, http.MethodGet, "/metrics", "", "")
	if err != nil || !strings.Contains(string(metrics), fmt.Sprintf("escrowd_stranded_units %d\n", fall)) || !strings.Contains(string(metrics), "escrowd_stranded_counters 1\n") {
		t.Errorf("after a restart, the metrics lack the %d units: %v", fall, err)
	}
	var list struct {
		Stranded []struct {
			Member, Counter        string
			Held, Spent, Deposited int64
		}
	}
	check(t, s.Get(ctx, us, "/v1/stranded", &list))
	if len(list.Stranded) != 1 || list.Stranded[0].Member != "eu" || list.Stranded[0].Counter != a.name {
		t.Fatalf("the list is %+v", list)
	}
	row := list.Stranded[0]
	safe := row.Held + row.Spent - row.Deposited + depositedThere - soldThere
	t.Logf("%+v, with %d deposited and %d sold there, gives %d", row, depositedThere, soldThere, safe)
	if safe >= fall {
		t.Errorf("%d may be deposited, and the value fell by %d, so this does not show the danger", safe, fall)
	}
	order(us, loopback.Request{Deposit: true, Amount: safe})
	a.deposited.Add(-safe) // it is no new stock
	s.sellOut(ctx, a, us, asia)
}
