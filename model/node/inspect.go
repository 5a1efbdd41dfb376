package node

// Accountant is a [Node] that reports the budget it has moved. Without it, the
// simulator cannot tell what is in transit, and skips the checks that need that.
type Accountant interface {
	// Revision returns a number that differs whenever the accounts do. It is called
	// after every step, and saves copying accounts that have not changed.
	Revision() uint64
	// AppendAccounts appends one account for each identity that the node has traded
	// with, in order of Peer.
	AppendAccounts(accounts []Account) []Account
}

// Account is all that a node has sent to one identity and received from it.
// Sent has left the node's balance, and Received has entered it.
type Account struct {
	Peer           Identity
	Sent, Received int64
}

// Viewer is a [Node] that reports what it believes about the others. Without it,
// the simulator skips the check that views converge.
type Viewer interface {
	// AppendView appends the balance of each identity that the node keeps track of.
	AppendView(view []Holding) []Holding
}

// Holding is the balance that a node believes an identity to have.
type Holding struct {
	Identity Identity
	Balance  int64
}

// Pooler is a [Node] whose design keeps budget in a pool that is in nobody's balance, and
// can be spent only while a quorum of some replicas agree. Without it, the simulator takes
// all budget to be where the balances say, and misjudges the causes of refusals.
type Pooler interface {
	// Pool returns the replicas that keep the pool, and how many of them it takes. It
	// depends only on the config. A keeper counts only under its first identity. With no
	// keepers and a quorum of 0, there is no pool.
	Pool() (keepers []int, quorum int)
}

// Leader is a [Node] of a design in which one replica decides for the others. Traces,
// stories and timelines then show who does. No check depends on it.
type Leader interface {
	// Leads reports that the node leads now, as far as it knows.
	Leads() bool
}

// Debtor is a [Node] that lists in its effects each spend that it lets take effect, if clients may
// retry. Without it, the simulator can only bound what was charged twice.
type Debtor interface {
	// ListsDebits reports that it does. It is the same for all nodes of a design.
	ListsDebits() bool
}

// Debit says that a spend has taken effect, unless a crash loses a write of this step or an earlier
// one. It may be listed again, by any node.
type Debit struct {
	Op Op
	// Epoch and Place are for a design whose new leader may lack the last changes: they number the
	// leader and the change. A leader that takes over lists a Debit with no Op, and with the last
	// Place that it has. That undoes all debits of earlier epochs at later places.
	Epoch, Place int64
}

// Describer is a message that can say what it means, for the story of a run.
type Describer interface {
	// Describe returns a phrase that follows the sender's and receiver's names,
	// such as "raise your total to me to 20". name gives an identity's name.
	Describe(name func(Identity) string) string
}

// Codec is a [Node] whose messages can travel as bytes. Neither method may depend
// on the node's state. The simulator checks that a message comes through unchanged
// if it has a method Equal(any) bool.
type Codec interface {
	AppendMessage(data []byte, message any) ([]byte, error)
	DecodeMessage(data []byte) (any, error)
}

// Repeater is a [Node] that may also be sent a request again, under the same op, after it has
// answered [Unknown]. The request must still take effect only once. The simulator then repeats
// the release of a hold; under any other design, such a release may be lost.
type Repeater interface{ TakesRepeats() }
