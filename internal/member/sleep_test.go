package member

import (
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"
)

// lone is the [Host] of a member with no peers.
type lone struct {
	*disk
	*stamps
}

func (lone) Send(string, []byte) {}
func (lone) Answer(*Request)     {}

func openLone(t *testing.T, folder *disk) *Member {
	m, err := Open(Config{
		Cluster: "shop", Listed: [Slots]string{"us"}, Timeout: time.Second, GossipEvery: time.Second,
		KeyLifetime: time.Hour, MaxCounters: 10, MaxAwake: 4, Linger: time.Hour, Logger: slog.New(slog.DiscardHandler),
	}, lone{folder, newStamps()}, 1, 1)
	if err == nil {
		err = m.Commit()
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func ask(m *Member, r Request) error {
	m.Request(&r)
	err := m.Commit()
	return errors.Join(err, r.Err)
}

func TestKeysAgeOverRunsThatAreIdle(t *testing.T) {
	folder := newDisk()
	for run, want := range []error{nil, ErrKeyReused, ErrKeyReused, ErrKeyReused, nil} {
		m := openLone(t, folder)
		if err := ask(m, Request{Kind: Deposit, Name: "stock", Amount: int64(1 + run), Key: "delivery"}); !errors.Is(err, want) {
			t.Fatalf("after %d half lifetimes: got %v, want %v", run, err, want)
		}
		m.Tick(m.KeyLifetime/2, 0)
		if err := m.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestSpendsOnWrongNamesPushOutNoCounterInUse(t *testing.T) {
	m := openLone(t, newDisk())
	if err := ask(m, Request{Kind: Deposit, Name: "stock", Amount: 1}); err != nil {
		t.Fatal(err)
	}
	for i := range 20 {
		if err := ask(m, Request{Kind: Spend, Name: fmt.Sprint("typo", i), Amount: 1}); !errors.Is(err, ErrSoldOut) {
			t.Fatal(err)
		}
	}
	if m.counters.byName["stock"].process == nil || len(m.counters.byName) > m.MaxAwake {
		t.Errorf("it has %d counters, and stock is %+v", len(m.counters.byName), m.counters.byName["stock"])
	}
}
