package sim

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/fault"
	"github.com/escrowsim/escrowsim/sim/internal/ledger"
	"github.com/escrowsim/escrowsim/sim/internal/machine"
)

// host is a replica's machine: its disk, its clocks, and the process on it. What
// every step reads comes first, since a large cluster waits mostly for memory.
//
// A replica is down exactly while node is nil, and only a running one can be paused.
type host struct {
	node       node.Node
	accountant node.Accountant // the node, if it is one
	revision   uint64          // of the accounts that the ledger has
	page       *ledger.Page    // of its current identity
	replica    int
	// wakeups counts messages and timers, to tell which spends waited for one.
	wakeups int64

	halter           node.Halter  // the node, if it is one
	sizer            varint.Sizer // likewise
	epoch            uint32       // counts crashes, so that a dead process's tasks are ignored
	downBy, pausedBy fault.Sources
	clock            machine.Clock
	answerTime       time.Duration // the running time that it has for a request; a slow clock earns it more
	pausedFor        time.Duration // in all pauses that have ended
	traps            fault.Traps
	// rollback is nil in a run in which no disk is ever replaced unannounced.
	rollback *rollback

	desk desk
	disk machine.Disk
	// toldSynced is how many of its writes the process knows to be durable.
	toldSynced int64

	// resends counts the timers that have sent something since the process last had a message.
	resends int
	// heard lists the identities, but for first ones, from which the process has had a request or a transfer.
	heard      []node.Identity
	firstEpoch uint32 // of its current identity

	leader node.Leader // the node, if it is one and the run is observed
	leads  bool        // as the observer was last told

	pausedAt time.Duration
	backlog  []func() // what came during a pause
	backup   backup
}

// reset makes the host a new one, and keeps the memory of its lists.
func (h *host) reset(replica int, page *ledger.Page) {
	h.desk.pending.Empty()
	h.disk.Reset()
	*h = host{replica: replica, page: page, desk: desk{pending: h.desk.pending}, disk: h.disk}
}

func (h *host) paused() bool { return h.pausedBy != 0 }

// active reports that budget can come from the replica and go through it.
func (h *host) active() bool { return h.page.Heeded() && !h.paused() }

// takesClients reports whether a request, new or sent again, can reach a replica's process.
func (h *host) takesClients() bool { return h.node != nil }

// balance returns what the replica last said that it could spend, even if that was from an old disk.
func (h *host) balance() int64 {
	if h.rollback.excused() && !h.page.Halted() {
		return h.rollback.balance
	}
	return h.page.Balance()
}

// runningTime is a clock that stands still while the replica is paused.
func (h *host) runningTime(now time.Duration) time.Duration {
	if h.paused() {
		now = h.pausedAt
	}
	return now - h.pausedFor
}
