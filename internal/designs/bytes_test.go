package designs_test

import (
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
)

// Most designs size a message without encoding it.
func TestBytesAreThoseOfTheEncodings(t *testing.T) {
	for _, entry := range designs.All() {
		t.Run(entry.Name, func(t *testing.T) {
			worlds := sim.SwarmFor(entry.Design)
			var total int64
			for seed := range uint64(20) {
				sc := worlds(seed)
				newNode, err := entry.Design(sim.ConfigOf(sc))
				if err != nil {
					continue // such as a policy that it lacks
				}
				codec := newNode().(node.Codec)
				var encoded int64
				r, err := sim.Run(t.Context(), sc, entry.Design, sim.Options{Seed: seed, MaxEvents: 20_000, CountBytes: true, Observe: func(e *sim.Event) {
					if e.Kind == sim.EventSend {
						data, _ := codec.AppendMessage(nil, e.Message)
						encoded += int64(len(data))
					}
				}})
				if err != nil || r.Bytes != encoded {
					t.Fatalf("seed %d encodes to %d bytes, and gave %+v, %v", seed, encoded, r, err)
				}
				total += encoded
			}
			if total == 0 {
				t.Error("no message was sent")
			}
		})
	}
}
