package queue

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/escrowsim/escrowsim/internal/testutil/property"
)

func TestQueueOrdersByTimeThenFirstThenAdding(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		type entry struct {
			at    time.Duration
			order int64
		}
		var q Queue[int64]
		var want []entry
		var now time.Duration
		scale := time.Duration(1) << rapid.IntRange(0, 50).Draw(t, "scale")
		q.Reset(scale * time.Duration(rapid.IntRange(0, 20).Draw(t, "span")))
		for i := range int64(400) {
			if len(want) > 0 && rapid.IntRange(0, 9).Draw(t, "pop") < 4+int(i/100) {
				at, order := q.Pop()
				if (entry{at, *order}) != want[0] {
					t.Fatalf("popped %d at %d, want %+v", *order, at, want[0])
				}
				now = at
				want = want[1:]
				continue
			}
			order := i
			if !slices.ContainsFunc(want, func(e entry) bool { return e.order < 0 }) && rapid.Bool().Draw(t, "first") {
				order = -1
			}
			at := now + rapid.SampledFrom([]time.Duration{0, 1, scale / 64, scale}).Draw(t, "unit")*time.Duration(rapid.IntRange(0, 15).Draw(t, "wait"))
			if order < 0 {
				*q.AddFirst(at) = order
			} else {
				*q.Add(at) = order
			}
			want = append(want, entry{at, order})
			slices.SortFunc(want, func(a, b entry) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.order, b.order)) })
		}
	})
}
