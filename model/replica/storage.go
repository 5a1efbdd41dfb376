package replica

import (
	"errors"

	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// Storage keeps a replica's cells from one process to the next. Under [Design] that is a
// file of the replica's own, which it writes through [node.Effects]. A host that has a
// store already supplies its own to [WithStorage].
type Storage interface {
	// Load is called once, in the step that takes the Start input. An error halts the replica.
	Load(start *node.Input) (Saved, error)
	// Put is told, during a step, of each cell of the view whose total has risen. The
	// replica's own row and the grants to it must be kept. The other cells may be: they
	// come back by gossip, but only while some running replica knows them.
	Put(cell model.Cell)
}

// Saved is what a replica starts from.
type Saved struct {
	// Boots must be higher than at any earlier start of the identity that sent a message.
	Boots uint64
	// Cells holds the last total that was put for each cell, in any order. A Spent cell of
	// zero makes a later identity known. The replica does not keep the slice.
	Cells []model.Cell
	// Settled has the replica start in silence. It says that every link was
	// [LinkStatus.Settled], and that the neighbours' hosts store all that they acknowledge.
	Settled bool
}

// Hosted is a replica on a [Storage] of its host's. [StatusOf] takes it too.
type Hosted interface {
	node.Node
	node.Halter
	// AppendLinks appends [Status.Links], and allocates nothing if there is room for them.
	// Call it between steps.
	AppendLinks(links []LinkStatus) []LinkStatus
	// HearSpent takes, between steps, what a neighbour has spent in all, from a host that tells such
	// news itself. It is put in the storage if it is higher, and is not passed on.
	HearSpent(by model.ID, total int64) error
}

// HearSpent implements [Hosted].
func (r *replica) HearSpent(by model.ID, total int64) error {
	if r.halted != nil {
		return r.halted
	}
	cell := model.Cell{Owner: by, Column: model.Spent, Total: total}
	rise, err := r.books.state.MergeCell(cell)
	if rise > 0 {
		r.books.storage.Put(cell)
	}
	return err
}

// WithStorage is [Design] for a host that stores the cells itself. Its replicas make no
// writes, and wait for no sync. So the host takes on two more duties:
//
//   - It stores all that one step has put, or none of it.
//   - It lets no send or answer out until all that was put before it is durable.
//
// Cells do not say which requests were served, so the config cannot have Retries.
func WithStorage(config *node.Config) (func(Storage) Hosted, error) {
	if config.Retries {
		return nil, errors.New("a replica on its host's storage cannot tell a retry from a new request")
	}
	policy, err := builtInPolicy(config)
	if err != nil {
		return nil, err
	}
	c, err := newCluster(config, policy)
	if err != nil {
		return nil, err
	}
	return func(storage Storage) Hosted { return c.newReplica(storage) }, nil
}
