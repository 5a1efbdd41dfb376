package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/audit"
)

var auditedOperations = flag.Int("operations", 10_000_000, "the larger size of BenchmarkAudit")

// logShape is a log of three replicas, a file each, with a key of 36 characters in every operation.
type logShape struct {
	name     string
	counters int
	// write takes the cells start, end, replica, type, amount, outcome, counter and key, and the row's number in its file.
	header string
	write  func(to *bufio.Writer, number int, cells ...any)
}

const asJSON = `"start":"%s","end":"%s","replica":"%s","type":"%s","amount":%d,"outcome":"%s","counter":"%s","key":"%s"}` + "\n"

func writeCSV(to *bufio.Writer, _ int, cells ...any) {
	_, _ = fmt.Fprintf(to, "%s,%s,%s,%s,%d,%s,%s,%s\n", cells...)
}

const csvHeader = "start,end,replica,type,amount,outcome,counter,key\n"

var logShapes = []logShape{
	{"table", 1, csvHeader, writeCSV},
	{"catalogue", 100_000, csvHeader, writeCSV},
	{"holds", 1, "hold," + csvHeader, func(to *bufio.Writer, number int, cells ...any) {
		_, _ = to.WriteString("10s,")
		writeCSV(to, number, cells...)
	}},
	{"json", 1, "", func(to *bufio.Writer, _ int, cells ...any) { _, _ = fmt.Fprintf(to, "{"+asJSON, cells...) }},
	{"journal", 1, "", func(to *bufio.Writer, number int, cells ...any) {
		_, _ = fmt.Fprintf(to, `{"version":1,"intent":"MEMBER-%s.%d",`, cells[2], number)
		_, _ = fmt.Fprintf(to, asJSON, cells...)
	}},
}

func (s *logShape) create(b *testing.B, operations int) (paths []string) {
	replicas := []string{"us", "eu", "asia"}
	draws := rand.New(rand.NewPCG(1, 1))
	for i, replica := range replicas {
		paths = append(paths, filepath.Join(b.TempDir(), replica))
		file, err := os.Create(paths[i])
		if err != nil {
			b.Fatal(err)
		}
		to := bufio.NewWriter(file)
		_, _ = to.WriteString(s.header)
		end := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
		for number := 1; len(replicas)*(number-1)+i < operations; number++ {
			end = end.Add(time.Duration(draws.IntN(1e6)))
			kind, outcome := "spend", []string{"unknown", "refused", "sold_out", "served"}[min(draws.IntN(30), 3)]
			if draws.IntN(10) == 0 {
				kind = "deposit"
			}
			s.write(to, number, end.Add(-time.Duration(1+draws.IntN(5e6))).Format(time.RFC3339Nano), end.Format(time.RFC3339Nano), replica, kind, 1+draws.IntN(5),
				outcome, fmt.Sprint("sku-", draws.IntN(s.counters)), fmt.Sprintf("key-%016x%016x", draws.Uint64(), draws.Uint64()))
		}
		if err := errors.Join(to.Flush(), file.Close()); err != nil {
			b.Fatal(err)
		}
	}
	return paths
}

// BenchmarkAudit runs the command on a log, and on one of a tenth of the size.
func BenchmarkAudit(b *testing.B) {
	for _, shape := range logShapes {
		b.Run(shape.name, func(b *testing.B) {
			measure := func(operations int) (seconds, cpu, megabytes float64) {
				cmd := exec.Command("escrowsim", append([]string{"audit", "--json", "--initial=1e9"}, shape.create(b, operations)...)...)
				start := time.Now()
				out, err := cmd.Output()
				seconds = time.Since(start).Seconds()
				var result audit.Result
				if err := errors.Join(err, json.Unmarshal(out, &result)); err != nil || result.Operations != int64(operations) {
					b.Fatalf("%v: %.1000s", err, out)
				}
				state := cmd.ProcessState
				return seconds, (state.UserTime() + state.SystemTime()).Seconds(), float64(state.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
			}
			small, smallCPU, _ := measure(*auditedOperations / 10)
			seconds, cpu, megabytes := measure(*auditedOperations)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(seconds, "s")
			b.ReportMetric(cpu, "cpu-s")
			b.ReportMetric(megabytes, "MB")
			b.ReportMetric(seconds/small, "times-a-tenth")
			b.ReportMetric(cpu/smallCPU, "cpu-times-a-tenth")
		})
	}
}
