package main

import (
	"flag"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/live/loopback"
)

var (
	tenantsFor  = flag.Duration("tenants-for", 10*time.Minute, "how long BenchmarkTenants runs")
	tenantEvery = flag.Int("tenant-every", 1, "the seconds between two requests of a tenant in BenchmarkTenants")
)

// BenchmarkTenants gives 1,000 tenants a quota by the second, and reports the peaks of the largest member in each
// fifth of the run. One spend in ten is above a member's share. None has a key, as keys take room for their lifetime.
func BenchmarkTenants(b *testing.B) {
	const fifths = 5
	cluster := startCluster(b, loopback.Config{})
	var served, refused atomic.Int64
	for b.Loop() {
		ticks := time.Tick(time.Second)
		second := 0
		for fifth := range fifths {
			var peak footprint
			for start := time.Now(); time.Since(start) < *tenantsFor/fifths; second++ {
				<-ticks
				var batches sync.WaitGroup
				for member := range members {
					batches.Go(func() { spendAsTenants(b, cluster, member, second, &served, &refused) })
				}
				batches.Wait()
				for member := range members {
					peak.include(b, cluster, member)
				}
			}
			b.Logf("fifth %d: %.0f MB resident, %.1f MB on disk, %.0f counters; so far %d served, %d refused", fifth+1, peak.resident/1e6, peak.disk/1e6, peak.counters, served.Load(), refused.Load())
			b.ReportMetric(peak.resident/1e6, fmt.Sprint("resident-MB-", fifth+1))
			b.ReportMetric(peak.disk/1e6, fmt.Sprint("disk-MB-", fifth+1))
		}
	}
	if served.Load() == 0 {
		b.Error("no spend was served")
	}
}

func spendAsTenants(b *testing.B, cluster *loopback.Cluster, member, second int, served, refused *atomic.Int64) {
	const tenants = 1000
	var lines []string
	for tenant := second % *tenantEvery; tenant < tenants; tenant += *tenantEvery {
		turn := (tenant + second) / *tenantEvery
		amount := 1
		if turn%10 == 0 {
			amount = 50
		}
		if turn%members == member {
			lines = append(lines, fmt.Sprintf(`{"type": "spend", "counter": "tenant-%d", "amount": %d, "limit": 90, "period": "1s"}`, tenant, amount))
		}
	}
	var answer struct{ Results []struct{ Status int } }
	if _, err := cluster.Post(b.Context(), member, "/v1/batch", `{"operations": [`+strings.Join(lines, ",")+`]}`, "", &answer); err != nil {
		b.Error(err)
	}
	refused.Add(int64(len(lines)))
	for _, result := range answer.Results {
		if result.Status == http.StatusOK {
			served.Add(1)
			refused.Add(-1)
		}
	}
}

type footprint struct{ resident, disk, counters float64 }

func (f *footprint) include(b *testing.B, cluster *loopback.Cluster, member int) {
	_, page, err := cluster.Do(b.Context(), member, http.MethodGet, "/metrics", "", "")
	check(b, err)
	metric := func(name string) float64 {
		found := regexp.MustCompile(`\n` + name + ` (\S+)`).FindSubmatch(page)
		if found == nil {
			b.Skipf("this system has no %s", name)
		}
		value, err := strconv.ParseFloat(string(found[1]), 64)
		check(b, err)
		return value
	}
	var disk int64
	check(b, filepath.Walk(cluster.Folder(member), func(_ string, info fs.FileInfo, _ error) error {
		if info != nil { // else it has just been deleted
			disk += info.Size()
		}
		return nil
	}))
	f.resident = max(f.resident, metric("process_resident_memory_bytes"))
	f.counters = max(f.counters, metric("escrowd_counters"))
	f.disk = max(f.disk, float64(disk))
}
