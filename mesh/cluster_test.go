package mesh

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestAnotherClustersMemberIsNotHeard(t *testing.T) {
	t.Parallel()
	for _, itsName := range []string{"staging", "shop"} {
		r := newRig(t, "us", "eu")
		r.adjust = func(c *Config) { c.Cluster, c.Dir, c.PeerWait = itsName, c.Dir+"-other", time.Millisecond }
		r.start("us", "eu")
		r.deposit("us", 1000)
		r.must(r.spend("eu", 1, ""))
		r.stop("us", "eu")
		other := r.config("us")

		r.adjust = nil
		r.start("us", "eu")
		r.deposit("eu", 5)
		r.stop("us")
		stranger, eu := r.open(other), r.members["eu"]
		r.must(stranger.Deposit(t.Context(), "stock", 1000, ""))
		r.eventually("eu rejects it", func() bool { return eu.Stats().PacketsRejected > 2 })
		r.must(stranger.Close())
		r.start("us")
		r.sellOut("us", 5)
	}
}

// lines is a log that a test can read while it is written.
type lines struct {
	sync.Mutex
	text strings.Builder
}

func (l *lines) Write(line []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.text.Write(line)
}

func (l *lines) has(words string) bool {
	l.Lock()
	defer l.Unlock()
	return strings.Contains(strings.ToLower(l.text.String()), words)
}

func TestAMemberWithAWrongSecretIsNotHeard(t *testing.T) {
	t.Parallel()
	var log lines
	r := newRig(t, "us", "eu")
	r.logger = slog.New(slog.NewTextHandler(&log, nil))
	r.adjust = func(c *Config) { c.Timeout = 50 * time.Millisecond }
	us := r.open(r.config("us"))
	r.secret = bytes.Repeat([]byte{8}, len(r.secret))
	eu := r.open(r.config("eu"))
	r.eventually("the log says why", func() bool { return log.has("decrypt") })
	for _, m := range []*Member{us, eu} {
		r.is(m.Deposit(t.Context(), "stock", 1, ""), ErrUnavailable)
		if s := m.Stats(); s.State != Joining || s.PacketsSent == 0 || s.PacketsReceived > 0 {
			t.Errorf("%+v", s)
		}
	}
}

func TestANewFolderCannotTakeAnothersSlotOrName(t *testing.T) {
	t.Parallel()
	r := started(t, "us", "eu")
	r.deposit("eu", 5)
	for name, slot := range map[string]int{"asia": 1, "eu": 2} {
		r.addresses[name] = freeAddress(t)
		config := r.config(name)
		config.Dir, config.Members = t.TempDir(), map[string]int{"us": 0, name: slot}
		r.awaitFault(r.open(config), ErrForeign)
	}
	r.sellOut("us", 5)
}

func TestAMemberThatIsGoneIsRemovedBeforeAnotherJoins(t *testing.T) {
	t.Parallel()
	r := started(t, "us", "eu")
	r.deposit("us", 5)
	r.deposit("eu", 7)
	r.awaitValue(12)
	r.stop("eu")
	r.list("asia")
	r.members["asia"] = r.open(r.config("asia"))
	r.must(r.members["asia"].ForceRemove(t.Context(), "eu"))
	r.sellOut("asia", 5)
	r.awaitFault(r.open(r.config("eu")), ErrRemoved)
	_, err := Open(r.config("eu"))
	r.is(err, ErrRemoved)
}

func TestAMemberIsAddedAndOneRemovedUnderLoad(t *testing.T) {
	t.Parallel()
	const counters, each = 8, 1_000_000
	r := started(t, "us", "eu", "asia")
	counter := func(i int) string { return fmt.Sprint("sku-", i%counters) }
	for i := range counters {
		r.must(r.members["asia"].Deposit(t.Context(), counter(i), each, ""))
	}
	var sold [counters]atomic.Int64
	var clients sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	load := func(m *Member) {
		for i := range counters {
			clients.Go(func() {
				for n := 0; ctx.Err() == nil; n++ {
					if err := m.Spend(t.Context(), counter(i), 1, fmt.Sprint(i, "/", n)); err == nil {
						sold[i].Add(1)
					} else if time.Sleep(time.Millisecond); errors.Is(err, ErrUnknown) {
						t.Error(err)
					}
				}
			})
		}
	}
	allServe := func(names ...string) {
		for _, name := range names {
			before := r.members[name].Stats().Spends
			r.eventually(name+" serves", func() bool { return r.members[name].Stats().Spends > before+20 })
		}
	}
	for _, m := range r.members {
		load(m)
	}
	defer clients.Wait()
	defer stop()
	allServe("us", "eu", "asia")

	r.list("africa") // which the others' configs lack
	r.start("africa")
	load(r.members["africa"])
	allServe("us", "eu", "asia", "africa")

	r.must(r.members["asia"].Drain(t.Context()))
	r.must(r.members["us"].Remove(t.Context(), "asia"))
	r.awaitFault(r.members["asia"], ErrRemoved)
	allServe("us", "eu", "africa")
	stop()
	clients.Wait()

	for i := range counters {
		r.eventually("what is left can be spent", func() bool {
			return r.members["africa"].Spend(t.Context(), counter(i), each-sold[i].Load(), "") == nil
		})
		r.eventually("no more can", func() bool {
			err := r.members["eu"].Spend(t.Context(), counter(i), 1, "")
			if err == nil {
				t.Fatal("it is oversold")
			}
			return errors.Is(err, ErrSoldOut)
		})
	}
}

func TestADrainOutlastsARestart(t *testing.T) {
	t.Parallel()
	r := started(t, "us", "eu")
	r.deposit("us", 10)
	r.must(r.spend("us", 1, "order"))
	r.cut.Store(true)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func(us *Member) { ended <- us.Drain(ctx) }(r.members["us"])
	r.eventually("it drains", func() bool { return r.members["us"].Stats().State == Draining })
	cancel()
	r.is(<-ended, ErrUnknown, context.Canceled)
	r.stop("us")
	r.cut.Store(false)
	r.start("us")
	us := r.members["us"]
	r.eventually("it has drained", func() bool { return us.Stats().State == Drained })
	r.is(us.Deposit(t.Context(), "stock", 1, ""), ErrUnavailable)
	r.must(us.Spend(t.Context(), "stock", 1, "order"))
	if got := r.status("eu"); got != (Status{Value: 9, Local: 9}) {
		t.Errorf("eu has %+v", got)
	}
}
