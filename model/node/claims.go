package node

// Claims is a set of promises that go beyond the contract of a [Node]. The simulator
// makes a check, or draws a fault, of these kinds only for a design that claims it.
type Claims uint8

// The claims. docs/internals/simulator.md says how each is tested.
const (
	// Available: once faults have ended, a lone spend that reachable budget covers is served.
	Available Claims = 1 << iota
	// Quiet: an idle cluster stops sending and setting timers, backs off in an outage, and
	// sends no more messages than its work accounts for.
	Quiet
	// DetectsDamage: a flipped bit, a tail of zeros or of garbage, and another replica's
	// file bring no budget back. The node may halt on any of them but the zeros.
	DetectsDamage
	// DetectsRollback: a node that was restored under its old identity halts at the first
	// reply from a neighbour that has heard of its later changes.
	DetectsRollback

	AllClaims = Available | Quiet | DetectsDamage | DetectsRollback
)

// Names returns the claims as results and the node protocol spell them.
func (c Claims) Names() []string {
	names := []string{}
	for i, name := range [...]string{"available", "quiet", "detects-damage", "detects-rollback"} {
		if c&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// Claimer is a [Node] that makes claims. They may depend on the config, but not on
// the node's inputs, and are also asked of a node that has not been started.
type Claimer interface{ Claims() Claims }

// Halter is a [Node] that can stop for good when it cannot trust its disk. A halted
// node has a balance of 0, and serves no request.
type Halter interface {
	// Halted returns why the node has halted, or nil.
	Halted() error
}
