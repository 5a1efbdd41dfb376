package designs

import (
	"github.com/escrowsim/escrowsim/internal/designs/leader"
	"github.com/escrowsim/escrowsim/internal/designs/naive"
	"github.com/escrowsim/escrowsim/internal/designs/optimistic"
	"github.com/escrowsim/escrowsim/internal/designs/reservation"
	"github.com/escrowsim/escrowsim/internal/pack"
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
)

// Messages encodes what any of the designs sends. A new type of message needs a sample here.
func Messages() *pack.Codec {
	return pack.New(&wire.Message{}, delta{},
		leader.SampleMessage(), naive.SampleMessage(), optimistic.SampleMessage(), reservation.SampleMessage())
}
