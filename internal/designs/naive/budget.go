package naive

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/escrowsim/escrowsim/model/causal"
	"github.com/escrowsim/escrowsim/model/node"
)

// Merge is how a replica combines its budget with one that a borrower wrote.
type Merge uint8

// The merges. None can tell "I took 20" from "it is now 10".
const (
	LastWriteWins Merge = iota // by wall clock
	Max
	Sum
	Fork // keeps both, and until the next write spends by the lower
)

// budget is a mutable number, with what each Merge needs to know about its writes.
type budget struct {
	Value    int64
	Wall     time.Duration
	Writer   node.Identity
	Versions causal.MvReg[int64] `json:",omitzero"`
}

// maxValue keeps repeated sums within an int64.
const maxValue = 1 << 55

func (m Merge) write(old budget, value int64, writer node.Identity, wall time.Duration) budget {
	written := budget{Value: value, Wall: wall, Writer: writer}
	if m == Fork {
		// It fails only for an empty id, or after 2^64 writes.
		written.Versions, _ = old.Versions.Resolve(strconv.Itoa(int(writer)), value)
	}
	return written
}

func (m Merge) merge(own, written budget) budget {
	switch m {
	case LastWriteWins:
		if cmp.Or(cmp.Compare(written.Wall, own.Wall), cmp.Compare(written.Writer, own.Writer)) > 0 {
			return written
		}
	case Max:
		own.Value = max(own.Value, written.Value)
	case Sum:
		own.Value = min(own.Value+written.Value, maxValue)
	case Fork:
		own.Versions = own.Versions.Merge(written.Versions)
		own.Value = slices.Min(own.Versions.Values())
	}
	return own
}
