package member

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// This file is for a host that is a simulator. It starts a cluster at rest, and looks inside it.

// Found writes to an empty disk what it holds once all listed members have joined, each has deposited
// its budget, by slot, in one counter, and all have heard of that. Folders and runs are numbered by slot, from 1.
func Found(config *Config, disk Disk, stamps Stamps, counter string, budgets []int64) error {
	f := &folder{disk: disk, stamps: stamps}
	f.meta = meta{Version: folderVersion, Cluster: config.Cluster, Name: config.Listed[config.Slot], Slot: config.Slot, Epoch: 1}
	r := record{Epoch: f.Epoch, duties: duties{Holds: budgets[config.Slot] > 0}}
	for slot, budget := range budgets {
		number := uint64(slot + 1)
		first := Mark{Boot: 1, Run: number, Writes: 1}
		f.Roster[slot] = seat{Name: config.Listed[slot], Lives: 1, Folder: number}
		if slot == config.Slot {
			f.Folder = number
			f.Runs = history{first}
			f.Served = first
		} else {
			f.Heard[slot] = heard{Folder: number, Current: first}
			f.Promises[slot] = promise{Lives: 1, Folder: number, Run: number}
			f.Addresses[slot] = config.Listed[slot]
			f.Terms[slot].Told = 1
		}
		if budget > 0 {
			r.put(model.Cell{Owner: model.ID(slot), Column: model.Deposited, Total: budget})
		}
	}
	if len(r.Cells) > 0 {
		disk.Put(append([]byte{counterPrefix}, counter...), encode(nil, &r))
	}
	f.rewrite()
	if err := f.commit(); err != nil {
		return err
	}
	return f.stamp()
}

// Resume makes a member that was just opened on what [Found] wrote the run that wrote it,
// which serves, and has met all its peers.
func (m *Member) Resume() {
	m.folder.Runs = m.folder.Runs[:1]
	m.admission.listens = true
	m.admission.serves = true
	p := &m.peers
	p.trustsRoster = true
	for _, set := range []*slots{&p.working, &p.met, &p.witnesses, &p.agreed, &p.listening, &p.caughtUp} {
		*set = m.cluster.peers
	}
	for slot := range m.cluster.peers.all {
		p.each[slot].met = m.folder.Heard[slot].Current.Run
	}
}

// Cells returns the member's view of a counter, in order of owner and column. It is good until the next call.
func (m *Member) Cells(counter string) []model.Cell {
	if c := m.counters.byName[counter]; c != nil {
		return c.Cells
	}
	return nil
}

// Identities yields the newest identity of each slot that the member keeps track of.
func (m *Member) Identities(yield func(model.ID) bool) {
	for slot := range (m.cluster.peers | only(m.Slot)).all {
		s := &m.folder.Roster[slot]
		// A new folder keeps no mark of a peer until it has heard that serve, and so is no witness of it.
		isStranger := slot != m.Slot && m.LeastLife > 1 && m.folder.Heard[slot].Folder != s.Folder
		if s.Lives == 0 || isStranger {
			continue
		}
		if !yield(s.identity(slot)) {
			return
		}
	}
}

// itemsOf returns those of a packet that a member has sent, and nothing for a hello.
func itemsOf(packet []byte) (items []byte) {
	if packet[1] == batchKind {
		_, items = cutPart(packet[headBytes:])
	}
	return items
}

// ClassOf returns the highest class of the messages in a packet that a member has sent.
func ClassOf(packet []byte) (class node.Class) {
	for items := itemsOf(packet); len(items) > 0; {
		var it item
		it, items = cutItem(items)
		class = max(class, node.Class(max(slices.Index(itemOfClass[:], it.kind&^quotaBit), 0)))
	}
	return class
}

// Describe says what a packet that a member has sent means for one counter.
func Describe(packet []byte, counter string, name func(node.Identity) string) string {
	if packet[1] == helloKind {
		_, body := cutPart(packet[headBytes:])
		return decode[hello](body).describe()
	}
	var parts []string
	for items := itemsOf(packet); len(items) > 0; {
		var it item
		it, items = cutItem(items)
		parts = append(parts, it.describe(counter, name))
	}
	return strings.Join(slices.Compact(parts), "; ")
}

func (h *hello) describe() string {
	text := fmt.Sprintf("hello from start %d of my folder", h.Runs.last().Boot)
	if h.Claim > 0 {
		text = "hello from a new folder"
	}
	if h.Asks {
		return text + "; please answer"
	}
	return text
}

func (it *item) describe(counter string, name func(node.Identity) string) string {
	switch {
	case it.kind == noteItem:
		return fmt.Sprintf("what I know of the deposit %s", it.name)
	case it.kind == pageAskItem:
		return "send me the keys of deposits"
	case it.kind == pageItem:
		return "here are keys of deposits"
	case string(it.name) != counter || it.kind&quotaBit != 0:
		return "news of another counter"
	case it.kind == spentItem:
		spent, _ := binary.Varint(it.body)
		return fmt.Sprintf("I have spent %d", spent)
	case it.kind == storedItem:
		return "got it"
	}
	message, err := wire.Codec{}.DecodeMessage(it.body)
	if err != nil {
		return err.Error()
	}
	return message.(*wire.Message).Describe(name)
}
