package explore

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// inParallel calls do for each number below count. Cores take them grain at a time.
func inParallel(count, grain int, do func(int)) {
	var taken atomic.Int64
	work := func() {
		for {
			start := int(taken.Add(int64(grain))) - grain
			if start >= count {
				return
			}
			for i := start; i < min(start+grain, count); i++ {
				do(i)
			}
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), count/grain) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}
