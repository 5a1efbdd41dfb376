package explore

import (
	"slices"

	"github.com/escrowsim/escrowsim/model"
)

// action is a kind of step. Among equally short counterexamples, those that come
// first here are put last, so that the harm follows its cause.
type action uint8

const (
	doSync action = iota
	doSpend
	doCrash
	doRestore
	doMerge
	doReceive
	doGrant
	doTake
	doDeposit
)

func (a action) String() string {
	return [...]string{"sync", "spend", "crash", "restore", "merge", "receive", "grant", "take", "deposit"}[a]
}

// step is one transition: a replica becomes another machine.
type step struct {
	action  action
	replica uint8
	// peer is the other identity of a grant or a take, and the sending replica of a merge or a receive.
	peer uint8
	// post is the place of what is received, among the sender's posts.
	post uint16
	// next is 0 for a hearing that is yet to be computed.
	next uint32
}

// appendSteps appends every transition from a state, even one that changes nothing.
func (c *cluster) appendSteps(steps []step, s state) []step {
	deposits, restores := c.Deposits, c.Restores
	for _, m := range s {
		deposits -= int(m.deposited)
		restores -= int(m.restores)
	}
	for replica, m := range s {
		for _, move := range m.moves {
			if (move.action != doDeposit || deposits > 0) && (move.action != doRestore || restores > 0) {
				steps = append(steps, move)
			}
		}
		for peer, sender := range s {
			if peer != replica && c.design != addDeltas { // a view would carry totals
				steps = append(steps, step{doMerge, uint8(replica), uint8(peer), 0, m.heard.get(sender.message)})
			}
			if c.Late {
				steps = c.appendReceives(steps, replica, m, peer, sender)
			}
		}
	}
	return steps
}

func (c *cluster) appendReceives(steps []step, replica int, m *machine, peer int, sender *machine) []step {
	for i, p := range sender.books.posts {
		if p.to == replica {
			steps = append(steps, step{doReceive, uint8(replica), uint8(peer), uint16(i), m.heard.get(p.message)})
		}
	}
	return steps
}

// plan finds what a machine can do by itself.
func (c *cluster) plan(m *machine) {
	add := func(action action, peer model.ID, next *machine) {
		m.moves = append(m.moves, step{action, m.replica, uint8(peer), 0, next.number})
	}
	try := func(action action, peer model.ID, o outcome, enter func(*books)) {
		if o.refusal == nil && !o.panicked {
			add(action, peer, c.changed(m, o, enter))
		} else if c.breachOf(o) != "" {
			add(action, peer, c.changed(m, o, nil))
		}
	}
	try(doSpend, 0, c.spend(m.view), func(b *books) { b.waitingSpends++ })
	for _, peer := range c.peers(m.view) {
		if int(m.books.sent[m.books.life][peer]) < c.MaxGrant {
			try(doGrant, peer, c.grant(m.view, peer), func(b *books) { b.sent[b.life][peer]++ })
		}
		if c.design == borrowerWrites && m.view.state.Avail(peer) > 0 && int(receivedBy(m.view)[peer]) < c.MaxGrant {
			try(doTake, peer, c.addOne(m.view, peer), nil)
		}
	}
	if int(m.deposited) < c.Deposits {
		try(doDeposit, 0, c.deposit(m.view), func(b *books) {
			b.deposited++
			b.waitingDeposits++
		})
	}
	if m.view != m.disk {
		add(doSync, 0, c.synced(outcome{view: m.view}, m.books.books))
	}
	if c.Crashes {
		b := m.books.books
		b.crash()
		add(doCrash, 0, c.synced(c.restart(m.view, m.disk), b))
	}
	if int(m.restores) < c.Restores {
		add(doRestore, 0, c.restored(m))
	}
	c.memory += memory(bytesPerStep * len(m.moves))
}

// peers returns, for each other replica, its newest identity that a view knows of.
func (c *cluster) peers(v *view) []model.ID {
	peers := make([]model.ID, len(c.Budgets))
	for i := range peers {
		peers[i] = model.ID(i)
	}
	for _, cell := range v.cells {
		peers[c.replicaOf(cell.Owner)] = cell.Owner // cells come in order of owner
	}
	return slices.Delete(peers, c.replicaOf(v.self), c.replicaOf(v.self)+1)
}

// changed returns the machine after an operation, which enter, if set, writes into
// the books. Without crashes a change is durable at once.
func (c *cluster) changed(m *machine, o outcome, enter func(*books)) *machine {
	o.view = c.keep(o.view)
	p := parts{o.view, m.disk, m.books, c.breachOf(o)}
	if !c.Crashes {
		p.disk = p.view
	}
	if enter == nil {
		return c.machineOf(p)
	}
	b := m.books.books
	enter(&b)
	switch {
	case !c.Crashes:
		return c.synced(o, b)
	case c.design == answerBeforeSync:
		b.answer()
	case c.design == sendBeforeSync && c.Late:
		b.post(o.view)
	}
	p.books = c.entryOf(int(m.replica), &b)
	return c.machineOf(p)
}

// synced returns the machine whose disk holds its view, and whose answers and messages have left.
func (c *cluster) synced(o outcome, b books) *machine {
	b.answer()
	b.syncedSent = b.sent[b.life]
	if c.Late {
		b.post(o.view)
	}
	v := c.keep(o.view)
	return c.machineOf(parts{v, v, c.entryOf(c.replicaOf(v.self), &b), c.breachOf(o)})
}

// restored puts a disk back to how it was at the start. Under a new identity no
// later backup would differ, since the replica reads nothing from it.
func (c *cluster) restored(m *machine) *machine {
	b := m.books.books
	b.crash()
	b.restores++
	if c.design != reuseIdentity {
		b.retire(m.disk)
	}
	return c.synced(c.firstView(m.view, c.identity(int(m.replica), int(b.life))), b)
}

// breachOf keeps a panic even if the contract is not checked: nothing can follow one.
func (c *cluster) breachOf(o outcome) string {
	if o.panicked || c.watched&contractBit != 0 {
		return o.breach
	}
	return ""
}
