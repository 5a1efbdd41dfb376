// Package pool is what the rivals with a leader share. The counter is a pool, of which some
// replicas, the keepers, have copies. One keeper leads, and decides the commands of all replicas.
//
// A design supplies a [Keeper], which says how the copies are kept, and a [Front], which
// turns clients' requests into commands. A [Process] joins them to the network and the disk.
package pool

import "github.com/escrowsim/escrowsim/model/node"

// Front is the part of a replica that deals with its clients.
type Front interface {
	Stored
	// Request takes a spend or a deposit.
	Request(node.Request)
	// Decided takes the verdict on a command. That of a trade may come late, and more than once.
	Decided(Verdict)
	// GaveUp says that a command got no verdict in time. It must not submit another.
	GaveUp(m Command, sent bool, reason string)
	// Advance does what is due. It is called at least once in each step, after the input.
	Advance()
	// Balance returns what it could spend on its own.
	Balance() int64
}

// Desk is what a [Front] has of its process.
type Desk struct {
	*Group
	*Clock
	Self node.Identity
	// Isolated says that no links lead to the keepers. Nothing may then be submitted.
	Isolated bool
	// Submit has a command taken to the leader. sent says that an earlier process may have done so.
	Submit func(m Command, sent bool)
	Answer func(node.Answer)
	// Debit lists a spend that has taken effect at the front itself.
	Debit func(node.Debit)
}

// Keeper is the part of a replica that keeps a copy of the pool. N is a note between keepers.
type Keeper[N any] interface {
	Stored
	// Start follows the loading of the file.
	Start()
	// Leads is as for a [node.Leader].
	Leads() bool
	// Decide takes commands, and reports whether it leads. If not, it ignores them.
	Decide(commands []Command) (leads bool)
	// Sought says that a replica has lost the leader, and has these commands in doubt.
	// A keeper that leads, or comes to, decides them and confirms that it does.
	Sought(by int, commands []Command)
	// Forwarded says that its own replica has sent commands to another keeper.
	Forwarded(to int)
	// Hear takes a note from another keeper.
	Hear(from int, note N)
	// Advance and Balance are as for a [Front].
	Advance()
	Balance() int64
}

// Post is what a [Keeper] has of its process. Nothing that it sends leaves the replica before
// the changes of the same step are durable.
type Post[N any] interface {
	// Tell sends a note, and Reply sends one back the way that the keeper's last message came.
	Tell(keeper int, note N)
	Reply(keeper int, note N)
	// Doubt has another path to a keeper looked for, if the present one may be broken.
	Doubt(keeper int)
	// Announce sends a verdict to its origin, and Confirm tells a replica that this one leads.
	Announce(Verdict)
	Confirm(replica int)
	// Decline tells a replica that this one does not lead.
	Decline(replica int)
	// Debit lists a spend that has taken effect, or a takeover.
	Debit(node.Debit)
	// DiskIsBusy reports that a write is under way, and that this step does not end one.
	DiskIsBusy() bool
}
