package member

import (
	"errors"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/base/identity"
	"github.com/escrowsim/escrowsim/model"
)

// What a member can say of a counter from its cells, without waking it.

// BalanceOf returns what a view shows an identity to hold. For any but the viewer, that may be stale, or below zero.
func BalanceOf(id model.ID, cells []model.Cell) (balance int64) {
	for _, cell := range cells {
		switch {
		case cell.Column == model.Column(id), cell.Owner == id && cell.Column == model.Deposited:
			balance += cell.Total
		case cell.Owner == id:
			balance -= cell.Total
		}
	}
	return balance
}

// heldBy returns what this member and some of its peers hold.
func (cs *counters) heldBy(c *counter, peers slots) (units int64) {
	for slot := range (peers&cs.cluster.peers | only(cs.config.Slot)).all {
		units += max(BalanceOf(cs.folder.Roster[slot].identity(slot), c.Cells), 0)
	}
	return units
}

// withinReach is that, but no more than a quota's limit leaves.
func (cs *counters) withinReach(id counterID, limit int64, peers slots) int64 {
	c := cs.find(id)
	switch {
	case c == nil:
		return 0
	case limit < c.Limit:
		return min(cs.heldBy(c, peers), cs.leftOf(id, limit))
	}
	return cs.heldBy(c, peers)
}

func (cs *counters) leftOf(id counterID, limit int64) int64 {
	if c := cs.find(id); c != nil {
		limit -= cs.used(c)
	}
	return max(limit, 0)
}

// Row is one counter in a list.
type Row struct {
	Counter      string
	Value, Local int64
	// In a list of what was stranded, Value is what an identity that has ended held, and these say which, and what it had done.
	Member           string
	Life             int
	Spent, Deposited int64
}

// status counts for a quota the shares that peers have yet to deposit.
func (cs *counters) status(id counterID) (value, local int64) {
	c := cs.find(id)
	switch {
	case c == nil:
		return 0, 0
	case id.isQuota():
		spendable := cs.heldBy(c, cs.cluster.peers) + cs.undeposited(c)
		return min(cs.leftOf(id, c.Limit), spendable), cs.heldBy(c, 0)
	}
	return cs.heldBy(c, cs.cluster.peers), cs.heldBy(c, 0)
}

// longestScan bounds the counters that one request goes through, as all others wait meanwhile.
const longestScan = 10_000

// list returns the rows of the stored counters whose names have a prefix, from after a name, until there are
// so many. next is the name after which to go on, or "" at the end.
func (cs *counters) list(prefix, after string, limit int, rowsOf func(*counter) []Row) (rows []Row, next string) {
	var scanned int
	var last string
	from := append([]byte{counterPrefix}, max(prefix, after+"\x00")...)
	err := cs.folder.disk.Scan(from, []byte{counterPrefix + 1}, func(key, _ []byte) error {
		name := string(key[1:])
		if !strings.HasPrefix(name, prefix) {
			return errPageFull
		}
		if len(rows) >= limit || scanned == longestScan {
			next = last
			return errPageFull
		}
		rows = append(rows, rowsOf(cs.byName[name])...)
		last = name
		scanned++
		return nil
	})
	if err != nil && !errors.Is(err, errPageFull) {
		cs.round.halt(err)
	}
	return rows, next
}

func (cs *counters) statusRows(c *counter) []Row {
	value, local := cs.status(c.id)
	return []Row{{Counter: c.id.name, Value: value, Local: local}}
}

// strandedRows has one for each identity that has ended, and had to do with the counter.
func (cs *counters) strandedRows(c *counter) (rows []Row) {
	if len(cs.cluster.identities) == 0 { // all are the first of their slots
		return nil
	}
	var ids []model.ID
	for _, cell := range c.Cells {
		ids = append(ids, cell.Owner)
		if to, isGrant := cell.Receiver(); isGrant {
			ids = append(ids, to)
		}
	}
	slices.Sort(ids)
	for _, id := range slices.DeleteFunc(slices.Compact(ids), cs.folder.Roster.isLive) {
		slot := identity.Replica(id, Slots)
		seat := &cs.folder.Roster[slot]
		row := Row{
			Counter: c.id.name, Member: seat.Name, Life: identity.Life(id, Slots) + 1,
			Spent: c.total(id, model.Spent), Deposited: c.total(id, model.Deposited),
		}
		// One whose drain has ended holds nothing, though the view may lack its last grants to others.
		if hasDrained := cs.folder.Drained.has(slot) && row.Life == seat.Lives; !hasDrained {
			row.Value = BalanceOf(id, c.Cells)
		}
		rows = append(rows, row)
	}
	return rows
}

// Stranded sums what identities that have ended held, as last heard. Over all counters, units can pass any int64.
type Stranded struct {
	Counters int
	Units    float64 // for people only: nothing that the member does depends on it
}

// countStranded brings a counter's part in the sum up to date. What a quota strands ends with its period.
func (cs *counters) countStranded(c *counter) {
	var units int64
	if !c.id.isQuota() {
		for _, row := range cs.strandedRows(c) {
			units += max(row.Value, 0)
		}
	}
	cs.stranded.Counters += int(min(units, 1) - min(c.stranded, 1))
	cs.stranded.Units += float64(units - c.stranded)
	c.stranded = units
}

// logStranded names only the first few counters, as there may be a million.
func (cs *counters) logStranded() {
	const named = 20
	first := map[string]int64{}
	for i := 0; i < len(cs.stocked) && len(first) < min(named, cs.stranded.Counters); i++ {
		if c := cs.stocked[i]; c.stranded > 0 {
			first[c.id.name] = c.stranded
		}
	}
	cs.config.Logger.Warn("budget is stranded with members that are gone; /v1/stranded (Member.Stranded) lists all of it",
		"units", cs.stranded.Units, "counters", cs.stranded.Counters, "first", first)
}
