package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"

	"github.com/spf13/cobra"
)

// batch is what the commands that run many seeds share.
type batch struct {
	subject
	seeds int64
	jobs  int
}

// maxJobs is far above the cores of any machine.
const maxJobs = 4096

func (b *batch) addFlags(cmd *cobra.Command, seeds int64, seedsUsage string) {
	b.subject.addFlags(cmd, "the first seed")
	cmd.Flags().Int64Var(&b.seeds, "seeds", seeds, seedsUsage)
	cmd.Flags().IntVar(&b.jobs, "jobs", 0, "how many to run at once (default: one on each core)")
}

func (b *batch) checkFlags(cmd *cobra.Command) error {
	switch {
	case cmd.Flags().Changed("jobs") && (b.jobs <= 0 || b.jobs > maxJobs):
		return fmt.Errorf("--jobs must be from 1 to %d", maxJobs)
	case b.seeds <= 0:
		return errors.New("--seeds must be above zero")
	case uint64(b.seeds-1) > math.MaxUint64-b.seed:
		return fmt.Errorf("%d seeds from %d go past the largest seed; lower --seed or --seeds", b.seeds, b.seed)
	}
	return nil
}

// ballast is never touched, so it takes no memory, but the collector counts it and waits
// for as much more garbage. Short runs leave so little alive that it would otherwise stop
// all workers a hundred times a second, and the more often the more there are. Unlike a
// higher GOGC, this adds no more to a large scenario than to a small one.
func (b *batch) ballast() []byte {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	const bytesPerWorker = 16 << 20
	cores := runtime.GOMAXPROCS(0)
	return make([]byte, bytesPerWorker*min(cmp.Or(b.jobs, cores), cores))
}
