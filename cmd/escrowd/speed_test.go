package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/escrowsim/escrowsim/internal/testutil/releasetest"
	"github.com/escrowsim/escrowsim/mesh"
)

var (
	entrants = flag.String("contenders", "redis,release,escrowd,journal,mesh", "those of BenchmarkSpeed; the others are compared with the first")
	turnTime = flag.Duration("turn", 2*time.Second, "how long each turn of BenchmarkSpeed lasts")
)

// workload is spends of 1, all at one member.
type workload struct {
	name                     string
	counters, clients, batch int
	isKeyed                  bool
	// isSkewed draws counters by Zipf's law, and not evenly.
	isSkewed bool
}

var workloads = []workload{
	{name: "one-counter", counters: 1, clients: 64, batch: 1},
	{name: "one-counter-keyed", counters: 1, clients: 64, batch: 1, isKeyed: true},
	{name: "100000-counters", counters: 100_000, clients: 64, batch: 1},
	{name: "batches", counters: 1, clients: 16, batch: 100},
	{name: "shop", counters: 30_000, clients: 200, batch: 1, isKeyed: true, isSkewed: true},
	{name: "shop-batches", counters: 5_000, clients: 8, batch: 20, isKeyed: true, isSkewed: true},
}

// BenchmarkSpeed has the contenders take turns, and compares their median rates.
func BenchmarkSpeed(b *testing.B) {
	const turns = 5
	var release string
	if strings.Contains(*entrants, "release") {
		release = releasetest.Build(b, "escrowd")
	}
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			all := w.startContenders(b, release)
			rates := make([][]float64, len(all))
			costs := make([][]float64, len(all))
			for b.Loop() {
				for turn := range turns * len(all) {
					i := turn % len(all)
					rate, cost := w.takeTurn(b, all[i], *turnTime)
					rates[i] = append(rates[i], rate)
					costs[i] = append(costs[i], cost)
				}
			}
			b.ReportMetric(0, "ns/op")
			for i, c := range all {
				b.ReportMetric(median(rates[i]), c.name+"-spends/s")
				b.ReportMetric(median(rates[i])/median(rates[0]), c.name+"/"+all[0].name)
				if c.cpu != nil {
					b.ReportMetric(median(costs[i]), c.name+"-cpu-µs/spend")
				}
			}
		})
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func (w *workload) startContenders(b *testing.B, release string) (all []*contender) {
	for name := range strings.SplitSeq(*entrants, ",") {
		var c *contender
		switch name {
		case "redis":
			c = startRedis(b)
		case "mesh":
			c = startLibrary(b)
		case "escrowd", "journal":
			c, _ = startServers(b, name, today, members)
		case "release":
			if w.batch > 1 { // it takes none
				continue
			}
			c, _ = startServers(b, name, release, members)
		default:
			b.Fatalf("there is no contender %q", name)
		}
		c.stock(b, w.counters)
		all = append(all, c)
	}
	return all
}

func counterName(number int) string { return "sku-" + strconv.Itoa(number) }

// eachClient runs some until all have ended.
func (c *contender) eachClient(b *testing.B, count int, run func(number int, do client) error) (took time.Duration) {
	connected := make([]client, count)
	for i := range connected {
		connected[i] = c.connect()
	}
	var group errgroup.Group
	start := time.Now()
	for i, do := range connected {
		group.Go(func() error { return run(i, do) })
	}
	check(b, group.Wait())
	return time.Since(start)
}

func (c *contender) stock(b *testing.B, counters int) {
	c.eachClient(b, clients, func(number int, do client) (err error) {
		for ; number < counters && err == nil; number += clients {
			err = do([]mesh.Operation{{Type: mesh.Deposit, Counter: counterName(number), Amount: plenty}})
		}
		return err
	})
	c.awaitRest()
}

// awaitRest returns the seconds of CPU that the servers have used once they have told each other all their news.
func (c *contender) awaitRest() float64 {
	const look = 500 * time.Millisecond
	if c.cpu == nil {
		time.Sleep(look)
		return 0
	}
	for {
		before := c.cpu()
		time.Sleep(look)
		if now := c.cpu(); now-before < look.Seconds()/8 {
			return now
		}
	}
}

var lastKey atomic.Uint64

// takeTurn returns the spends in a second, and the microseconds of the servers' CPU for each.
func (w *workload) takeTurn(b *testing.B, c *contender, lasts time.Duration) (rate, cost float64) {
	var spent, spentOfFirst atomic.Int64
	first := counterName(0)
	cpuBefore := c.awaitRest()
	valueBefore := c.value(first)
	took := c.eachClient(b, w.clients, func(_ int, do client) error {
		draw := w.newDrawer()
		ops := make([]mesh.Operation, w.batch)
		for start := time.Now(); time.Since(start) < lasts; spent.Add(int64(len(ops))) {
			var ofFirst int64
			for i := range ops {
				ops[i] = draw()
				if ops[i].Counter == first {
					ofFirst++
				}
			}
			if err := do(ops); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			spentOfFirst.Add(ofFirst)
		}
		return nil
	})
	cpu := c.awaitRest() - cpuBefore
	if left := c.value(first); left != valueBefore-spentOfFirst.Load() {
		b.Fatalf("%s has %d of %d left after %d spends", c.name, left, valueBefore, spentOfFirst.Load())
	}
	return float64(spent.Load()) / took.Seconds(), 1e6 * cpu / float64(spent.Load())
}

func (w *workload) newDrawer() func() mesh.Operation {
	draws := rand.New(rand.NewPCG(rand.Uint64(), 0))
	skewed := rand.NewZipf(draws, 1.1, 10, uint64(w.counters-1))
	return func() mesh.Operation {
		number := draws.IntN(w.counters)
		if w.isSkewed {
			number = int(skewed.Uint64())
		}
		op := mesh.Operation{Type: mesh.Spend, Counter: counterName(number), Amount: 1}
		if w.isKeyed { // in no order, as real keys are
			op.Key = strconv.FormatUint(lastKey.Add(1)*0x9e3779b97f4a7c15, 16)
		}
		return op
	}
}

// BenchmarkCosts measures what should cost little, in today's build and in the last release.
func BenchmarkCosts(b *testing.B) {
	programs := [][2]string{{"release", releasetest.Build(b, "escrowd")}, {"escrowd", today}}
	measures := []struct {
		name string
		run  func(b *testing.B, program string)
	}{{"unknown-names", measureUnknownNames}, {"sixteen-members", measureSixteenMembers}, {"adding-a-member", measureAddingAMember}}
	for _, measure := range measures {
		for _, program := range programs {
			b.Run(measure.name+"/"+program[0], func(b *testing.B) {
				for b.Loop() {
					measure.run(b, program[1])
				}
				b.ReportMetric(0, "ns/op")
			})
		}
	}
}

func measureUnknownNames(b *testing.B, program string) {
	const spends = 2000
	c, s := startServers(b, "", program, members)
	w := dial(b, s.address("us"))
	totals := func() (syncs, bytes float64) {
		c.awaitRest()
		return s.metric("escrowd_syncs_total", namesOf(members)), s.metric("escrowd_sent_bytes_total", namesOf(members))
	}
	syncsBefore, bytesBefore := totals()
	for i := range spends {
		code, body, err := s.post(w, []mesh.Operation{{Type: mesh.Spend, Counter: counterName(i), Amount: 1}})
		if err != nil || code != "409" {
			b.Fatal(code, string(body), err)
		}
	}
	syncs, bytes := totals()
	b.ReportMetric((syncs-syncsBefore)/spends, "syncs/spend")
	b.ReportMetric((bytes-bytesBefore)/spends, "mesh-bytes/spend")
}

func measureSixteenMembers(b *testing.B, program string) {
	w := workload{counters: 2000, clients: 64, batch: 1}
	var costs []float64
	for _, size := range []int{3, 16} {
		c, _ := startServers(b, "", program, size)
		c.stock(b, w.counters)
		_, cost := w.takeTurn(b, c, 5*time.Second)
		b.ReportMetric(cost, fmt.Sprint("cpu-µs/spend-of-", size))
		costs = append(costs, cost)
	}
	b.ReportMetric(costs[1]/costs[0], "of-16/of-3")
}

func measureAddingAMember(b *testing.B, program string) {
	const counters = 100_000
	all := namesOf(members + 1)
	s := newSiteOf(b, program, len(all))
	whole := s.read("cluster.yaml")
	s.write("cluster.yaml", whole[:strings.LastIndex(whole, "\n")])
	s.serveAll(all[:members]...)
	c := s.contender(b, "", all[:members])
	c.stock(b, counters)
	before := c.awaitRest()

	s.write("cluster.yaml", whole)
	start := time.Now()
	s.serve(all[members])
	s.await(all[members], "GET /metrics", "", "200")
	for s.metric("escrowd_counters", all[members:]) < counters {
		time.Sleep(100 * time.Millisecond)
	}
	b.ReportMetric(time.Since(start).Seconds(), "s-to-hear-of-all")
	b.ReportMetric(s.contender(b, "", all).awaitRest()-before, "cpu-s")
}
