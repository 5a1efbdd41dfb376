package mesh

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
)

var (
	benchCounters = flag.Int("counters", 100_000, "for BenchmarkManyCounters")
	benchKeys     = flag.Int("keys", 10_000_000, "for BenchmarkManyKeys")
	benchLifetime = flag.Duration("key-lifetime", 0, "for BenchmarkManyKeys; 0 is the default lifetime")
)

const benchClients = 64

var three = []string{"us", "eu", "asia"}

// benchRig has the default config.
func benchRig(b *testing.B, keyLifetime time.Duration) *rig {
	r := newRig(b, three...)
	r.adjust = func(c *Config) { c.GossipEvery, c.Timeout, c.PeerWait, c.KeyLifetime = 0, 0, 0, keyLifetime }
	r.start(three...)
	return r
}

// inParallel has the clients share the jobs from one number up to another.
func inParallel(t testing.TB, from, to int, job func(i int) error) {
	var next atomic.Int64
	var clients sync.WaitGroup
	next.Store(int64(from))
	for range benchClients {
		clients.Go(func() {
			for i := int(next.Add(1)) - 1; i < to; i = int(next.Add(1)) - 1 {
				if err := job(i); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	clients.Wait()
}

// scatteredKey is as long as a UUID, and as much out of order.
func scatteredKey(i int) string {
	return "order-" + strconv.FormatUint(random.Mix(uint64(i)), 16) + "-at-the-shop-1"
}

// BenchmarkSpend has 64 clients spend from one counter at one of three members.
func BenchmarkSpend(b *testing.B) {
	for _, kind := range []struct {
		name string
		key  func(int) string
	}{{"no key", func(int) string { return "" }}, {"keyed", scatteredKey}} {
		b.Run(kind.name, func(b *testing.B) {
			r := benchRig(b, 0)
			r.deposit("us", int64(b.N))
			us := r.members["us"]
			syncs := us.Stats().Syncs
			b.ResetTimer()
			inParallel(b, 0, b.N, func(i int) error { return us.Spend(b.Context(), "stock", 1, kind.key(i)) })
			b.StopTimer()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "spends/s")
			b.ReportMetric(float64(b.N)/float64(max(us.Stats().Syncs-syncs, 1)), "spends/sync")
			r.is(r.spend("us", 1, ""), ErrSoldOut)
		})
	}
}

// residentMB returns the process's memory, Pebble's own too, and the most that it has had. It needs Linux.
func residentMB(b *testing.B) (now, peak float64) {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		b.Skip(err)
	}
	for line := range strings.Lines(string(status)) {
		_, _ = fmt.Sscanf(line, "VmRSS: %f", &now) // most lines are others
		_, _ = fmt.Sscanf(line, "VmHWM: %f", &peak)
	}
	return now / 1024, peak / 1024
}

func diskMB(dir string) (mb float64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error { // files come and go
		if err == nil {
			if info, err := entry.Info(); err == nil {
				mb += float64(info.Size()) / (1 << 20)
			}
		}
		return nil
	})
	return mb
}

func (r *rig) packetsSent() (sum uint64) {
	for _, m := range r.members {
		sum += m.Stats().PacketsSent
	}
	return sum
}

// awaitSilence returns how long it was until the members sent nothing for a while.
func (r *rig) awaitSilence(quiet time.Duration) time.Duration {
	start, last, sent := time.Now(), time.Now(), r.packetsSent()
	for ; time.Since(last) < quiet; time.Sleep(quiet / 50) {
		if now := r.packetsSent(); now != sent {
			last, sent = time.Now(), now
		}
		if time.Since(start) > 10*time.Minute {
			r.Fatal("the members do not fall silent")
		}
	}
	return last.Sub(start)
}

// BenchmarkManyCounters stocks counters at three members, restarts one, and spends from each
// counter there. Its memory is that of all three members. Run it with -benchtime 1x.
func BenchmarkManyCounters(b *testing.B) {
	r, ctx := benchRig(b, 0), b.Context()
	name := func(i int) string { return fmt.Sprint("catalogue/sku-", i) }
	start := time.Now()
	inParallel(b, 0, *benchCounters, func(i int) error { return r.members[three[i%3]].Deposit(ctx, name(i), 10, "") })
	b.ReportMetric(time.Since(start).Seconds(), "s-to-stock")
	b.ReportMetric(r.awaitSilence(5*time.Second).Seconds(), "s-to-silence")
	b.ReportMetric(float64(r.members["us"].Stats().BytesSent)/float64(*benchCounters), "bytes-sent/counter")
	_, peak := residentMB(b)
	b.ReportMetric(peak, "peak-MB-of-three")

	r.stop("us")
	start = time.Now()
	r.start("us")
	us := r.members["us"]
	r.must(us.Spend(ctx, name(0), 1, ""))
	b.ReportMetric(time.Since(start).Seconds(), "s-to-serve-again")
	b.ReportMetric(diskMB(r.dir("us")), "disk-MB")
	inParallel(b, 1, *benchCounters, func(i int) error {
		if status, err := us.Status(ctx, name(i)); err != nil || status.Value != 10 {
			return fmt.Errorf("%s is %+v: %w", name(i), status, err)
		}
		return nil
	})

	var retries atomic.Int64
	start = time.Now()
	inParallel(b, 0, *benchCounters, func(i int) (err error) {
		for err = us.Spend(ctx, name(i), 9, ""); errors.Is(err, ErrUnavailable); err = us.Spend(ctx, name(i), 9, "") {
			retries.Add(1)
		}
		return err
	})
	b.ReportMetric(time.Since(start).Seconds(), "s-to-spend-from-each")
	b.ReportMetric(float64(retries.Load()), "retries")
	r.awaitSilence(5 * time.Second)
	_, peak = residentMB(b)
	b.ReportMetric(peak, "last-peak-MB-of-three")

	r.stop("eu", "asia")
	runtime.GC()
	debug.FreeOSMemory()
	alone, _ := residentMB(b)
	b.ReportMetric(alone, "MB-of-one")
}

// BenchmarkManyKeys makes keyed spends at one of three members, and prints the process's memory
// and that member's disk after each tenth. Run it with -benchtime 1x.
func BenchmarkManyKeys(b *testing.B) {
	r := benchRig(b, *benchLifetime)
	r.deposit("us", int64(*benchKeys))
	us := r.members["us"]
	for tenth := range 10 {
		from, to, start := *benchKeys/10*tenth, *benchKeys/10*(tenth+1), time.Now()
		inParallel(b, from, to, func(i int) error { return us.Spend(b.Context(), "stock", 1, scatteredKey(i)) })
		memory, _ := residentMB(b)
		fmt.Printf("%9d keys  %7.0f spends/s  %4.0f MB of memory  %5.0f MB on disk\n", to, float64(to-from)/time.Since(start).Seconds(), memory, diskMB(r.dir("us")))
	}
	r.is(us.Spend(b.Context(), "stock", 2, scatteredKey(*benchKeys/10*10-1)), ErrKeyReused)
	if *benchLifetime == 0 {
		r.is(us.Spend(b.Context(), "stock", 2, scatteredKey(0)), ErrKeyReused)
	}
}
