package mesh

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
)

func TestBudgetMovesAndOutlastsRestarts(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"on-demand", "diffuse"} {
		r := newRig(t, "us", "eu", "asia")
		r.adjust = func(c *Config) { c.Policy.Name = policy }
		r.start("us", "eu", "asia")
		r.deposit("us", 60)
		r.deposit("eu", 40)
		r.awaitValue(100)
		r.must(r.spend("asia", 70, ""))
		r.is(r.spend("asia", 31, ""), ErrSoldOut)
		r.stop("us", "eu", "asia")
		r.start("us", "eu", "asia")
		r.sellOut("us", 30)
	}
}

func TestAKeyServesOneRequestOnce(t *testing.T) {
	t.Parallel()
	r := started(t, "us")
	r.is(r.spend("us", 3, "early"), ErrSoldOut)
	r.must(r.members["us"].Deposit(t.Context(), "stock", 10, "delivery"))
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() {
			if err := r.members["us"].Spend(t.Context(), "stock", 4, "order"); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	r.stop("us")
	r.start("us")
	us := r.members["us"]
	r.must(us.Spend(t.Context(), "stock", 4, "order"))
	r.must(us.Deposit(t.Context(), "stock", 10, "delivery"))
	r.is(us.Spend(t.Context(), "stock", 3, "early"), ErrSoldOut)
	r.is(us.Spend(t.Context(), "stock", 3, "order"), ErrKeyReused)
	r.is(us.Spend(t.Context(), "other", 4, "order"), ErrKeyReused)
	r.is(us.Deposit(t.Context(), "stock", 4, "order"), ErrKeyReused)
	r.sellOut("us", 6)
}

func TestACutOffMemberSellsWhatItHoldsAndThenSaysTryAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, "us", "eu")
	r.adjust = func(c *Config) { c.Timeout, c.PeerWait = 300*time.Millisecond, 10*time.Millisecond }
	r.start("us", "eu")
	r.deposit("us", 5)
	r.deposit("eu", 5)
	r.awaitValue(10)
	r.cut.Store(true)
	r.stop("us")
	r.start("us")
	r.must(r.spend("us", 5, ""))
	r.is(r.members["us"].Spend(t.Context(), "stock", 1, ""), ErrUnavailable)
	r.cut.Store(false)
	r.sellOut("us", 5)
}

func TestASpendThatWaitsEndsWithItsContextOrItsMember(t *testing.T) {
	t.Parallel()
	r := newRig(t, "us", "eu")
	r.adjust = func(c *Config) { c.MaxWaiting, c.Timeout, c.Jitter = 2, time.Hour, time.Minute }
	r.start("us", "eu")
	r.deposit("eu", 5)
	r.cut.Store(true)
	us, ended := r.members["us"], make(chan error)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { ended <- us.Spend(ctx, "stock", 1, "") }()
	r.eventually("one waits", func() bool { return us.Stats().Awake == 1 && us.Stats().Waiting == 1 })
	go func() { ended <- us.Spend(t.Context(), "other", 1, "") }()
	r.eventually("two wait", func() bool { return us.Stats().Awake == 2 })
	if err := us.Spend(t.Context(), "stock", 1, ""); !errors.Is(err, ErrUnavailable) || errors.Is(err, ErrLimit) {
		t.Errorf("the third got %v", err)
	}
	cancel()
	r.is(<-ended, context.Canceled)
	r.stop("us")
	r.is(<-ended, ErrUnavailable, ErrClosed)
	r.is(us.Deposit(t.Context(), "stock", 1, ""), ErrUnavailable, ErrClosed)
	r.is(us.Err(), ErrClosed)
}

func TestRequestsPastALimitAreRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, "us")
	r.adjust = func(c *Config) { c.MaxCounters = 2 }
	r.start("us")
	us, ctx, longest := r.members["us"], t.Context(), strings.Repeat("é", MaxName/2)+"\x00"
	r.is(us.Spend(ctx, "", 1, ""), ErrInvalid)
	r.is(us.Deposit(ctx, "stock", 0, ""), ErrInvalid)
	r.is(us.Spend(ctx, "stock", -1, ""), ErrInvalid)
	r.is(us.Deposit(ctx, longest+"x", 1, ""), ErrLimit)
	r.is(us.Deposit(ctx, "stock", 1, longest+"x"), ErrLimit)
	for _, typo := range []string{"a", "b", "c"} { // which use up no counter
		r.is(us.Spend(ctx, typo, 1, ""), ErrSoldOut)
	}
	r.is(us.Deposit(ctx, "d", math.MaxInt64, ""), ErrLimit)
	r.must(us.Deposit(ctx, longest, 1, longest))
	r.deposit("us", 1)
	r.is(us.Deposit(ctx, "third", 1, ""), ErrLimit)
	r.deposit("us", 1)
	r.eventually("the refusal is counted", func() bool { return us.Stats().OverLimit == 1 })
	r.is(us.Spend(ctx, "stock", math.MaxInt64, ""), ErrSoldOut)
	r.is(us.Drain(ctx), ErrInvalid)
	r.is(us.Remove(ctx, "us"), ErrInvalid)
	r.is(us.Remove(ctx, "mars"), ErrInvalid)
	r.sellOut("us", 2)
}

func TestAWrongConfigIsNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t, "us", "eu")
	for want, spoil := range map[string]func(*Config){
		"needs a name":           func(c *Config) { c.Cluster = "" },
		"not one of the members": func(c *Config) { c.Name = "mars" },
		"both have slot 0":       func(c *Config) { c.Members["eu"] = 0 },
		"give 0 to 63":           func(c *Config) { c.Members["eu"] = Slots },
		"a folder":               func(c *Config) { c.Dir = "" },
		"below zero":             func(c *Config) { c.Timeout = -1 },
		"unknown policy":         func(c *Config) { c.Policy.Name = "magic" },
		`no replica "mars"`: func(c *Config) {
			c.Policy = node.Policy{Name: "diffuse", Settings: map[string]string{"weights.mars": "1"}}
		},
	} {
		config := r.config("us")
		spoil(&config)
		if _, err := Open(config); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
