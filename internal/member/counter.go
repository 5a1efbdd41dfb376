package member

import (
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/base/identity"
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/replica"
)

// counter is awake while it has a process, and else only its record. To the protocol, sleep
// is a crash and waking a restart. One in which nothing was ever deposited is not stored,
// and is forgotten when it sleeps.
type counter struct {
	name string
	record
	process          *process
	stocked, unsaved bool
	queued           slots // the peers whose backlog holds it
}

// record is a counter on disk.
type record struct {
	// Cells is the whole view, so that the row of a dead identity outlasts any restart.
	Cells []model.Cell
	// Holds says that the balance is above zero.
	Holds bool
	// Owes are the peers that have not acknowledged all its news, and Granting those that
	// have not confirmed a grant. Under a later roster than Epoch, it owes all.
	Owes, Granting slots
	Epoch          uint64
}

// Code lists the fields.
func (r *record) Code(c *varint.Coder) {
	varint.Flag(c, &r.Holds)
	varint.Numbers(c, &r.Owes, &r.Granting)
	varint.Numbers(c, &r.Epoch)
	varint.List(c, &r.Cells, func(cell *model.Cell) {
		varint.Numbers(c, &cell.Owner)
		varint.Numbers(c, &cell.Column)
		varint.Numbers(c, &cell.Total)
		c.Require(cell.Owner >= 0)
	})
}

func (m *Member) loadCounters() error {
	return m.host.Scan([]byte{counterPrefix}, []byte{counterPrefix + 1}, func(key, value []byte) error {
		r := decode[record](value)
		if r == nil {
			return fmt.Errorf("%w: its record of counter %q cannot be read", ErrDamaged, key[1:])
		}
		c := m.counter(string(key[1:]))
		if c.record = *r; c.Epoch != m.meta.Epoch {
			c.Owes = m.cluster.peers
		}
		m.stock(c)
		m.count(c, 1)
		m.queue(c)
		return nil
	})
}

// counter returns one that the caller must wake or load, if it is new.
func (m *Member) counter(name string) *counter {
	c := m.counters[name]
	if c == nil {
		c = &counter{name: name}
		m.counters[name] = c
	}
	return c
}

func (m *Member) stock(c *counter) {
	if !c.stocked {
		c.stocked, m.stocked = true, append(m.stocked, c)
		if c.process != nil {
			m.empty.Remove(c.process.emptyPlace)
		}
	}
}

// count adds a record to the sums by which a drain ends, or takes it out of them.
func (m *Member) count(c *counter, sign int) {
	if c.Holds {
		m.holding += sign
	}
	for slot := range c.Granting.all {
		m.peers[slot].granting += sign
	}
}

// queue puts a sleeping counter in the backlog of each peer that it owes.
func (m *Member) queue(c *counter) {
	for slot := range (c.Owes &^ c.queued).all {
		m.peers[slot].backlog.Push(c)
	}
	c.queued |= c.Owes
}

func (m *Member) markUnsaved(c *counter) {
	if m.changed = true; !c.unsaved {
		c.unsaved, m.unsaved = true, append(m.unsaved, c)
	}
}

// capture brings the record of a counter that is awake up to date.
//
// A replica that has just woken takes all its grants for unconfirmed, and may greet every peer.
// So a peer is added to those that the counter owes only if there is something new.
func (m *Member) capture(c *counter) {
	status, _ := replica.StatusOf(c.process.node)
	if status.Halted != nil {
		return
	}
	m.cells = slices.DeleteFunc(replica.AppendCells(m.cells[:0], c.process.node), func(cell model.Cell) bool { return cell.Total == 0 })
	var owes, granting slots
	for _, l := range status.Links {
		if !l.Settled {
			owes |= only(l.Replica)
		}
		if l.InTransit > 0 {
			granting |= only(l.Replica)
		}
	}
	c.process.busy = owes != 0
	oldNews, oldGrants := m.sums(c.Cells)
	news, grants := m.sums(m.cells)
	if news == oldNews {
		owes &= c.Owes
	}
	if grants == oldGrants {
		granting &= c.Granting
	}
	if m.draining() && status.Balance > 0 {
		owes |= m.heirs()
	}
	m.count(c, -1)
	c.record = record{Cells: append(c.Cells[:0], m.cells...), Holds: status.Balance > 0, Owes: owes | granting, Granting: granting}
	if m.count(c, 1); len(c.Cells) > 0 {
		m.stock(c)
	}
}

// sums adds up the cells that are this member's to tell, which are all but those of its
// peers, and its own grants. Cells only rise, so an equal sum means no change.
func (m *Member) sums(cells []model.Cell) (news, grants uint64) {
	for _, cell := range cells {
		slot := identity.Replica(cell.Owner, Slots)
		isNewest := cell.Owner == m.meta.Roster[slot].identity(slot)
		if !isNewest || slot == m.Slot {
			news += uint64(cell.Total)
		}
		if _, isGrant := cell.Receiver(); isGrant && isNewest && slot == m.Slot {
			grants += uint64(cell.Total)
		}
	}
	return news, grants
}

func (m *Member) saveCounters() {
	for _, c := range m.unsaved {
		if c.process != nil {
			m.capture(c)
		}
		if c.unsaved, c.Epoch = false, m.meta.Epoch; c.stocked {
			m.buffer = encode(append(append(m.buffer[:0], counterPrefix), c.name...), &c.record)
			m.host.Put(m.buffer[:1+len(c.name)], m.buffer[1+len(c.name):])
		}
	}
	clear(m.unsaved)
	m.unsaved = m.unsaved[:0]
}
