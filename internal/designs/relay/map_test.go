package relay_test

import (
	"runtime"
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs/relay"
	"github.com/escrowsim/escrowsim/model/node"
)

func TestThePathsOfALineTakeMemoryInProportionToIt(t *testing.T) {
	allocated := func(replicas int) uint64 {
		config := &node.Config{Budgets: make([]int64, replicas), Links: make([][]node.Link, replicas)}
		for i := 1; i < replicas; i++ {
			config.Links[i-1] = append(config.Links[i-1], node.Link{Peer: i})
			config.Links[i] = append(config.Links[i], node.Link{Peer: i - 1})
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		paths, err := relay.NewMap(config)
		if err != nil {
			t.Fatal(err)
		}
		if path := paths.Usual(replicas-1, 0); len(path) != replicas {
			t.Fatalf("the path along a line of %d has %d replicas", replicas, len(path))
		}
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if short, long := allocated(200), allocated(2000); long > 30*short {
		t.Errorf("ten times the replicas take %d bytes, against %d", long, short)
	}
}
