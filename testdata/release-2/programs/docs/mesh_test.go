package docs_test

// This file follows mesh.md.

import (
	"context"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/mesh"
	"github.com/escrowsim/escrowsim/model/node"
)

// These take more than a lone member to bring about.
var _ = []error{mesh.ErrUnavailable, mesh.ErrDraining, mesh.ErrUnknown, mesh.ErrLimit, mesh.ErrRolledBack, mesh.ErrDamaged, mesh.ErrRemoved}

// nowhere is a transport of one's own, which has three methods.
type nowhere struct{}

func (nowhere) Start(func(from string, packet []byte)) error { return nil }
func (nowhere) Send(string, []byte)                          {}
func (nowhere) Close() error                                 { return nil }

func TestLoneMember(t *testing.T) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	config := mesh.Config{
		Cluster: "shop", Name: "us", Members: map[string]int{"us": 0},
		Dir: t.TempDir(), Transport: nowhere{},
		Policy:      node.Policy{Name: "threshold", Settings: map[string]string{"low": "5"}},
		Latency:     func(from, to string) time.Duration { return time.Millisecond },
		GossipEvery: time.Second, KeyLifetime: time.Hour, PeerWait: mesh.Forever, MaxCounters: 10, MaxWaiting: 10,
	}
	member := must(mesh.Open(config))
	select {
	case <-member.Ready():
	case <-member.Done():
		t.Fatal(member.Err())
	}
	is(t, member.Deposit(ctx, "tickets", 100, "delivery-1"), nil)
	is(t, member.Spend(ctx, "tickets", 2, "order-17"), nil)
	is(t, member.Spend(ctx, "tickets", 2, "order-17"), nil)
	is(t, member.Spend(ctx, "tickets", 3, "order-17"), mesh.ErrKeyReused)
	is(t, member.Spend(ctx, "tickets", 99, "order-18"), mesh.ErrSoldOut)
	is(t, member.Spend(ctx, "tickets", -1, "order-19"), mesh.ErrInvalid)
	equal(t, "status", must(member.Status(ctx, "tickets")).Local, 98)
	equal(t, "spends", member.Stats().Spends, 1)
	is(t, member.Drain(ctx), mesh.ErrInvalid)
	is(t, member.Remove(ctx, "nobody"), mesh.ErrInvalid)

	_, err := mesh.Open(config)
	is(t, err, mesh.ErrLocked)
	is(t, member.Close(), nil)

	other := config
	other.Cluster = "bank"
	_, err = mesh.Open(other)
	is(t, err, mesh.ErrForeign)

	is(t, mesh.Restore{Dir: config.Dir, Force: true}.Declare(), nil)
	is(t, mesh.DeclareRestored(t.TempDir()), mesh.ErrInvalid)
}
