package sim

// Cause is what was true of the whole cluster when a spend was refused.
type Cause string

// The causes. All but SoldOut are avoidable.
const (
	SoldOut   Cause = "sold_out"  // too little budget existed anywhere, at some moment while the order was open
	Down      Cause = "down"      // enough existed, but the replica was not running
	Partition Cause = "partition" // enough existed, but out of the replica's reach
	Late      Cause = "late"      // enough was within reach, and did not come in time
)

// Whereabouts is where the budget was when a spend was refused: the facts from
// which its [Cause] follows.
type Whereabouts struct {
	// Existed is the budget that spends had not used up.
	Existed int64
	// Counted is what identities held and had in transit, by their own word. It may
	// fall short for a design that does not report its transfers.
	Counted int64
	// OutOfReach is the part of Counted that could not have come to the replica.
	OutOfReach int64
	// Islands has a number for each replica. Budget can move between those that share one.
	Islands []int
	// Least is the least that existed while the order was open, if the cause is SoldOut.
	Least int64
	// Pool is the part of Existed that a [node.Pooler] keeps in its pool, beside Counted.
	Pool        int64
	PoolInReach bool
}
