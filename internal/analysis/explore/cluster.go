package explore

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/base/identity"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/sim"
)

// cluster holds every view, machine and message that the search has met.
type cluster struct {
	Instance
	design     design
	counter    counter
	checked    []sim.Invariant
	watched    invariantSet
	budgets    *model.Budgets
	total      int64 // Σ budgets
	identities int
	first      state

	views    map[uint64]*view // by hash
	entries  [maxReplicas]map[books]*entry
	messages map[string]uint32
	byParts  map[parts]*machine
	machines [maxReplicas][]*machine // by number, from 1 up
	memory   memory

	highestNumber uint32
	unplanned     []*machine
	plannedLayers int
}

// state holds the machine of each replica.
type state []*machine

// parts are what tells two machines apart.
type parts struct {
	view, disk *view
	books      *entry
	// breach is how the step to this machine broke a promise of package model.
	breach string
}

// machine is all that there is to know about one replica.
type machine struct {
	// number is unique among one replica's machines.
	number uint32
	// message is that of shown.
	message uint32
	replica uint8
	holding
	// moves holds what it can do by itself, once planned.
	moves []step
	// heard holds, by message, the machine that it becomes.
	heard table
	// room keeps short lists in the same cache lines.
	room struct {
		receipts [2]receipt
		moves    [3]step
	}
	parts
	// shown is the view that others may merge.
	shown *view
}

func newCluster(options Options, design design, counter counter) (*cluster, error) {
	budgets, err := model.NewBudgets(options.Budgets)
	if err != nil {
		return nil, err
	}
	c := &cluster{
		Instance: options.Instance, design: design, counter: counter, checked: Invariants(), budgets: budgets,
		identities: len(options.Budgets) * (options.Restores + 1),
		views:      map[uint64]*view{}, byParts: map[parts]*machine{}, messages: map[string]uint32{},
	}
	if options.Invariant != "" {
		c.checked = []sim.Invariant{options.Invariant}
	}
	for _, invariant := range c.checked {
		c.watched |= 1 << slices.Index(Invariants(), invariant)
	}
	for replica, budget := range options.Budgets {
		first, err := budgets.NewState(model.ID(replica), nil)
		if err != nil {
			return nil, err
		}
		c.total += budget
		c.entries[replica] = map[books]*entry{}
		c.machines[replica] = make([]*machine, 1)
		v := c.keep(c.viewOf(first))
		c.first = append(c.first, c.machineOf(parts{view: v, disk: v, books: c.entryOf(replica, &books{})}))
	}
	return c, nil
}

func (c *cluster) machineOf(p parts) *machine {
	if m := p.view.machine; m != nil && m.parts == p {
		return m
	}
	m := c.byParts[p]
	if m != nil {
		p.view.machine = m
		return m
	}
	replica := c.replicaOf(p.view.self)
	machines := &c.machines[replica]
	m = &machine{parts: p, number: uint32(len(*machines)), replica: uint8(replica), shown: p.disk}
	m.holding = c.holdingOf(p, m.room.receipts[:0])
	m.moves = m.room.moves[:0]
	if c.design == sendBeforeSync {
		m.shown = p.view
	}
	m.message = m.shown.message
	c.unplanned = append(c.unplanned, m)
	c.byParts[p] = m
	*machines = append(*machines, m)
	c.highestNumber = max(c.highestNumber, m.number)
	c.memory += memory(bytesPerMachine + bytesPerStep*len(m.receipts))
	return m
}

// toPlan returns the machines that are new in a layer. A search that starts again
// gets none until it is further than before, or plans would run ahead of it.
func (c *cluster) toPlan(layer int) []*machine {
	if layer < c.plannedLayers {
		return nil
	}
	unplanned := c.unplanned
	c.unplanned = nil
	c.plannedLayers = layer + 1
	return unplanned
}

// messageNumber numbers, from 1 up, the cells that travel together. It does not matter who sends them.
func (c *cluster) messageNumber(kind string, cells ...model.Cell) uint32 {
	text := []byte(kind)
	for _, cell := range cells {
		text = binary.AppendVarint(append(text, byte(cell.Owner), byte(cell.Column)), cell.Total)
	}
	if c.messages[string(text)] == 0 {
		c.messages[string(text)] = uint32(len(c.messages) + 1)
	}
	return c.messages[string(text)]
}

func (c *cluster) identity(replica, life int) model.ID {
	return identity.Of[model.ID](replica, life, len(c.Budgets))
}

func (c *cluster) replicaOf(id model.ID) int { return identity.Replica(id, len(c.Budgets)) }

func (c *cluster) lifeOf(id model.ID) int { return identity.Life(id, len(c.Budgets)) }

// ReplicaName names the replicas a, b, c and so on.
func ReplicaName(replica int) string { return string(rune('a' + replica)) }

// name calls a replica's later identities a#2 and a#3, as the simulator does.
func (c *cluster) name(id model.ID) string {
	return identity.Name(id, len(c.Budgets), ReplicaName)
}

func (c *cluster) cellName(cell model.Cell) string {
	switch cell.Column {
	case model.Spent:
		return c.name(cell.Owner) + "'s spent total"
	case model.Deposited:
		return c.name(cell.Owner) + "'s deposited total"
	}
	return fmt.Sprintf("%s's total to %s", c.name(cell.Owner), c.name(model.ID(cell.Column)))
}
