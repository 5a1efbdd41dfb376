package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/escrowsim/escrowsim/internal/base/muldiv"
)

// newProgressBar draws on stderr. A total of -1 is one that is not known.
func newProgressBar(total int64, more ...progressbar.Option) *progressbar.ProgressBar {
	return progressbar.NewOptions64(total, append(more, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(20),
		progressbar.OptionThrottle(100*time.Millisecond))...)
}

// showProgress returns what to tell of some work, and what to call when it ends. Once it has
// taken a while, a terminal gets a bar, and a pipe or a file gets lines.
func showProgress() (progress func(done, total int64), end func()) {
	if !isTerminal(os.Stderr) {
		return logProgress(os.Stderr, firstProgressLine)
	}
	bar := newProgressBar(100)
	start := time.Now()
	return func(done, total int64) {
		if time.Since(start) > time.Second {
			_ = bar.Set64(percentDone(done, total))
		}
	}, func() { _ = bar.Clear() }
}

const firstProgressLine = 5 * time.Second

// percentDone stops short of 100, as totals are estimates.
func percentDone(done, total int64) int64 { return muldiv.Floor(min(done, total), 99, max(total, 1)) }

// logProgress writes by the clock, so that one long run is not silent. The gap between
// lines grows to 12 times the first, which keeps a log of hours short.
func logProgress(to io.Writer, first time.Duration) (progress func(done, total int64), end func()) {
	var percent atomic.Int64
	var writer sync.WaitGroup
	ended := make(chan struct{})
	start := time.Now()
	writer.Go(func() {
		for gap := first; ; gap = min(gap+first/2, 12*first) {
			select {
			case <-ended:
				return
			case <-time.After(gap):
				_, _ = fmt.Fprintf(to, "progress: %d%% after %s\n", percent.Load(), time.Since(start).Round(time.Second))
			}
		}
	})
	return func(done, total int64) { percent.Store(percentDone(done, total)) }, sync.OnceFunc(func() {
		close(ended)
		writer.Wait()
	})
}
