package explore

import (
	"context"

	"github.com/escrowsim/escrowsim/internal/base/parallel"
)

// inChunks calls do for each number below count. Cores take them a chunk at a time, since one
// call is too short to be worth handing out.
func inChunks(count, size int, do func(int)) {
	doAll := func(from, until int) {
		for i := from; i < until; i++ {
			do(i)
		}
	}
	if count < 2*size {
		doAll(0, count)
		return
	}
	_ = parallel.Each(context.Background(), (count+size-1)/size, 0, func(_ context.Context, _, chunk int) error {
		doAll(chunk*size, min((chunk+1)*size, count))
		return nil
	})
}
