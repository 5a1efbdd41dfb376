package mesh

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

func TestADrainWithNobodyLeftSaysSoAndEndsWhenOneIsAdded(t *testing.T) {
	t.Parallel()
	r := started(t, "us", "eu")
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	r.deposit("us", 10)
	r.deposit("eu", 5)
	r.awaitValue(15)
	r.stop("us", "eu")
	r.cut.Store(true)
	r.adjust = func(c *Config) { c.PeerWait = 1 }
	r.start("us", "eu")
	ended := make(chan error, 2)
	for _, m := range r.members {
		go func() { ended <- m.Drain(ctx) }()
		r.eventually("it drains", func() bool { return m.Stats().State == Draining })
	}
	r.cut.Store(false)
	r.is(<-ended, ErrInvalid)
	r.is(<-ended, ErrInvalid)
	r.is(r.members["us"].Drain(ctx), ErrInvalid)

	r.list("asia")
	r.start("asia")
	r.eventually("asia has it all", func() bool { return r.status("asia").Local == 15 })
	r.must(r.members["us"].Drain(ctx))
}

func TestADrainThatOverflowsNamesItsCounter(t *testing.T) {
	t.Parallel()
	r := started(t, "us", "eu")
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	r.deposit("us", 6e16)
	r.deposit("eu", 6e16)
	r.must(r.members["us"].Drain(ctx))
	r.list("asia")
	r.start("asia")
	err := r.members["eu"].Drain(ctx)
	if r.is(err, ErrLimit); !strings.Contains(err.Error(), `"stock"`) {
		t.Error(err)
	}
}

func TestSpendsThatWaitDoNotKeepAnOperatorOut(t *testing.T) {
	t.Parallel()
	r := newRig(t, "us", "eu")
	r.adjust = func(c *Config) { c.MaxWaiting, c.Timeout, c.Jitter = 1, time.Hour, time.Minute }
	r.start("us", "eu")
	r.deposit("eu", 5)
	r.cut.Store(true)
	us := r.members["us"]
	ctx, cancel := context.WithCancel(t.Context())
	go func() { _ = us.Spend(ctx, "stock", 1, "") }()
	r.eventually("it waits", func() bool { return us.Stats().Awake == 1 && us.Stats().Waiting == 1 })
	cancel()
	r.is(us.Deposit(t.Context(), "other", 1, ""), ErrUnavailable)
	r.status("us")
	r.must(us.ForceRemove(t.Context(), "eu"))
	r.is(us.Drain(t.Context()), ErrInvalid)
}

func TestAStatusThatIsCutOffIsUnavailable(t *testing.T) {
	t.Parallel()
	r, hung, freed := newRig(t, "us"), make(chan struct{}), make(chan struct{})
	var hangs atomic.Bool
	us, err := open(r.config("us"), errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSyncData && hangs.Swap(false) {
			close(hung)
			<-freed
		}
		return nil
	})))
	r.must(err)
	r.awaitReady(us)
	hangs.Store(true)
	go func() { _ = us.Deposit(t.Context(), "stock", 1, "") }()
	<-hung
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err = us.Status(ctx, "stock")
	if us.Stats().Writing < 20*time.Millisecond {
		t.Error("the write that hangs does not show")
	}
	if len(us.inbox.parcels) > 0 {
		t.Error("it is still in line")
	}
	close(freed)
	r.must(us.Close())
	r.is(err, ErrUnavailable, context.DeadlineExceeded)
}

type forgetful struct {
	Transport
	forgotten *sync.Map
}

func (f forgetful) Forget(name string) { f.forgotten.Store(name, nil) }

func TestTheTransportHearsOfARemovalInEveryRun(t *testing.T) {
	t.Parallel()
	var forgotten sync.Map
	r := newRig(t, "us", "eu")
	r.adjust = func(c *Config) { c.Transport = forgetful{c.Transport, &forgotten} }
	r.start("us", "eu")
	r.stop("eu")
	r.must(r.members["us"].ForceRemove(t.Context(), "eu"))
	for range 2 {
		r.stop("us")
		if _, told := forgotten.LoadAndDelete("eu"); !told {
			t.Fatal("it was not told")
		}
		r.start("us")
	}
}
