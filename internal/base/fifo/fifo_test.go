package fifo_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/escrowsim/escrowsim/internal/base/fifo"
	"github.com/escrowsim/escrowsim/internal/testutil/property"
)

func TestQueueBehavesAsASlice(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var queue fifo.Queue[int]
		var want []int
		for item := range 100 {
			if len(want) > 0 && rapid.IntRange(0, 2).Draw(t, "pop") == 0 {
				if got := queue.Pop(); got != want[0] {
					t.Fatalf("popped %d from %v", got, want)
				}
				want = want[1:]
			} else if place := rapid.IntRange(-len(want)-1, len(want)).Draw(t, "place"); place >= 0 {
				*queue.Insert(place) = item
				want = slices.Insert(want, place, item)
			} else {
				queue.Push(item)
				want = append(want, item)
			}
			if last := len(want) - 1; queue.Len() != len(want) || last >= 0 && *queue.At(last) != want[last] {
				t.Fatalf("%+v, want %v", queue, want)
			}
		}
	})
}
