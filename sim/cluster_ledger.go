package sim

import (
	"fmt"
	"math/bits"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/check"
	"github.com/escrowsim/escrowsim/sim/internal/fault"
	"github.com/escrowsim/escrowsim/sim/internal/ledger"
	"github.com/escrowsim/escrowsim/sim/internal/situation"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// check is called between any two steps. The other invariants are checked when what they
// speak of happens: a change of accounts, an answer, the end of the run.
func (c *cluster) check() {
	if c.ledger.Changed() {
		c.checkSums()
	}
}

func (c *cluster) checkSums() {
	if existing := c.ledger.Existing(); existing < c.clients.largestSpend {
		c.clients.noteLow(existing)
	}
	broken := c.ledger.Check()
	if broken != nil {
		c.run.judge(Floor, broken.Floor)
		c.run.judge(Rights, broken.Rights)
		c.run.judge(TotalAvail, broken.Total)
	}
}

// nextStep ends a step and begins another, within one task.
func (c *cluster) nextStep() {
	c.check()
	c.run.step++
}

// enterAccounts takes a node's accounts anew, and checks what has moved.
func (c *cluster) enterAccounts(h *host) {
	r := c.run
	r.inNode = true
	accounts := h.accountant.AppendAccounts(h.page.Blank())
	r.inNode = false
	if r.observer != nil {
		r.emitAt(h, Event{Kind: EventAccounts, Accounts: accounts})
	}
	moved := c.ledger.EnterAccounts(h.page, accounts)
	if moved.Unordered {
		r.breach("the accounts of %s are not in order of peer", r.name(h.replica))
	}
	r.judge(TotalAvail, moved.Total)
	r.noteWork()

	switch {
	case c.input.Kind == node.Start: // it has only read its disk
	case len(moved.Grants) > 0:
		c.followGrants(h, moved)
		c.aim(h, scenario.AfterStore, scenario.BeforeSend, scenario.AfterSend)
	case moved.Received:
		c.aim(h, scenario.AfterStore)
		if c.input.Kind == node.Received {
			r.cue(scenario.Received, h, c.input.From)
		}
	}
}

// followGrants looks at a donor that has just given, and may have received in the same step.
func (c *cluster) followGrants(h *host, moved *ledger.Moved) {
	seen := &c.run.situations
	for _, grant := range moved.Grants {
		before := grant.Total - grant.Units
		isSmall := grant.Units < before>>10
		seen.Notice(situation.TotalPastPowerOfTwo, isSmall && bits.Len64(uint64(grant.Total)) > bits.Len64(uint64(before)))
		if c.claims&node.Available != 0 {
			c.run.judge(Available, check.Receiver(c.ledger, h.page, grant, h.heard, c.viewOf))
		}
		if c.run.ambusher.Awaits(scenario.Granted) {
			c.run.springAmbush(h, c.neighbourOr(h, c.run.config.Replica(grant.To)))
		}
	}
	seen.Notice(situation.RelayedGrant, moved.Received)
	seen.Notice(situation.HubOfManyPeers, len(h.page.Accounts()) >= 12)
	if !seen.Has(situation.ConcurrentGrants) {
		outgoing, _ := c.ledger.OpenTransfers(h.page)
		seen.Notice(situation.ConcurrentGrants, outgoing > 1)
	}
}

// neighbourOr returns a replica if it is linked with the host, and else [fault.NoPeer].
func (c *cluster) neighbourOr(h *host, replica int) int {
	if _, linked := c.run.config.FindLink(h.replica, replica); linked {
		return replica
	}
	return fault.NoPeer
}

// viewOf is a [check.Views].
func (c *cluster) viewOf(replica int) []node.Holding {
	viewer, ok := c.fleet.hosts[replica].node.(node.Viewer)
	if !ok {
		return nil
	}
	c.run.stepping = replica
	c.run.inNode = true
	c.view = viewer.AppendView(c.view[:0])
	c.run.inNode = false
	return c.view
}

// enterHalt takes a step after which the node says that it has halted.
func (c *cluster) enterHalt(h *host, why error) {
	if h.page.Halted() {
		return
	}
	c.run.situations.Notice(situation.RollbackFound, !h.page.Heeded() && c.input.Kind == node.Received)
	c.ledger.Halt(h.page)
	c.fleet.reachChanged()
	c.run.emitAt(h, Event{Kind: EventHalt, Reason: why.Error()})
	c.run.emitAt(h, Event{Kind: EventBalance})
	if !h.disk.File().Tainted() {
		c.run.breach("%s halted, though its disk gave it no cause: %v", c.run.name(h.replica), why)
	}
}

// reviewIgnored takes a step of a process that the ledger ignores, and that does not say it has
// halted. It is heeded again if it had halted before, or if its rollback is no longer excused.
func (c *cluster) reviewIgnored(h *host, balance int64) {
	if !h.page.Halted() {
		c.followOldDisk(h, balance)
		if h.rollback.excused() {
			return
		}
	}
	c.ledger.Heed(h.page)
	c.fleet.reachChanged()
}

// followOldDisk takes a step of a replica that is excused, and ends the excuse if that is due.
func (c *cluster) followOldDisk(h *host, balance int64) {
	old, started := h.rollback, c.input.Kind == node.Start
	before := old.balance
	old.balance = balance
	if !old.mayAct {
		acted := balance < before || c.input.Kind == node.Requested && len(c.effects.Writes) > 0
		if !started && (old.answered || acted) {
			old.endExcuse()
		}
		return
	}

	moved := h.accountant != nil && c.mergeAccounts(h)
	if h.accountant == nil && !started { // any fall may be a grant
		c.ledger.Excuse(max(before-balance, 0))
	}
	if moved && !started || balance != before && !started || c.input.Kind == node.Requested {
		old.noteAct()
	}
	if old.answered && h.toldSynced >= old.writtenAtAnswer {
		c.run.judge(Rights, fmt.Sprintf("%s goes on from an old disk, with a balance of %d, though it has heard from %s, which knows of its later changes",
			c.run.name(h.replica), balance, c.run.name(old.answeredBy)))
		old.endExcuse()
	}
}

// mergeAccounts enters what an old disk has sent and received, and reports whether its accounts have changed.
func (c *cluster) mergeAccounts(h *host) (changed bool) {
	r := c.run
	r.inNode = true
	revision := h.accountant.Revision()
	changed = revision != h.revision || c.input.Kind == node.Start
	var accounts ledger.Accounts
	if changed {
		accounts = h.accountant.AppendAccounts(nil)
	}
	r.inNode = false
	if !changed {
		return false
	}
	h.revision = revision
	r.judge(TotalAvail, c.ledger.MergeAccounts(h.page, accounts).Total)
	r.noteWork()
	r.emitAt(h, Event{Kind: EventAccounts, Accounts: h.page.Accounts()})
	r.emitAt(h, Event{Kind: EventBalance, Amount: h.page.Balance()})
	return true
}
