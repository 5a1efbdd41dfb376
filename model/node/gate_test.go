package node_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/escrowsim/escrowsim/internal/testutil/property"
	"github.com/escrowsim/escrowsim/model/node"
)

func TestGateReleasesInOrderExactlyWhenEarlierWritesAreDurable(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var gate node.Gate
		var written, synced int64
		var needs []int64 // for each effect, the writes before it
		var sent, answered []int
		for range 40 {
			in, out := node.Input{Kind: node.Requested}, node.Effects{}
			if rapid.Bool().Draw(t, "sync") {
				synced = rapid.Int64Range(synced, written).Draw(t, "synced")
				in = node.Input{Kind: node.WritesSynced, Synced: synced}
			}
			out.Writes = make([]node.Write, rapid.IntRange(0, 2).Draw(t, "writes"))
			written += int64(len(out.Writes))
			for range rapid.IntRange(0, 2).Draw(t, "effects") {
				out.Sends, out.Answers = append(out.Sends, node.Send{To: len(needs)}), append(out.Answers, node.Answer{Op: node.Op(len(needs))})
				needs = append(needs, written)
			}
			gate.Pass(&in, &out)
			for i, send := range out.Sends {
				sent, answered = append(sent, send.To), append(answered, int(out.Answers[i].Op))
			}
			var want []int
			for i := 0; i < len(needs) && needs[i] <= synced; i++ {
				want = append(want, i)
			}
			if !slices.Equal(sent, want) || !slices.Equal(answered, want) {
				t.Fatalf("sent %v and answered %v, want %v", sent, answered, want)
			}
		}
	})
}
