package sim

import (
	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/fault"
	"github.com/escrowsim/escrowsim/sim/internal/ledger"
	"github.com/escrowsim/escrowsim/sim/internal/seeds"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// cluster runs the design: it gives each node its inputs, enters what the node then says in the
// ledger, and carries out its effects. It also starts, pauses and crashes processes.
//
// One node steps at a time. Its effects are all carried out, or cut short by a crash, before
// input and effects are used for the next step.
type cluster struct {
	run     *run
	ledger  *ledger.Ledger
	fleet   *fleet
	post    *post
	clients *clients

	newNode func() node.Node
	claims  node.Claims // of the node that was last built
	input   node.Input
	effects node.Effects
	view    []node.Holding // memory for viewOf

	diskDraws, aimDraws random.Stream
}

func (c *cluster) init(r *run, l *ledger.Ledger, f *fleet, p *post, clients *clients, newNode func() node.Node) {
	*c = cluster{
		run: r, ledger: l, fleet: f, post: p, clients: clients, newNode: newNode,
		effects: c.effects, view: c.view, diskDraws: random.New(r.partSeed, seeds.Disk),
	}
}

// start boots every replica.
func (c *cluster) start() {
	for i := range c.fleet.hosts {
		c.boot(&c.fleet.hosts[i], Event{Kind: EventStart})
	}
	c.check()
	c.aimDraws = random.New(c.run.partSeed, seeds.AimedCrashes)
}

// feed gives the node c.input, and carries out all that follows.
func (c *cluster) feed(h *host) {
	c.stepNode(h)
	c.carryOut(h)
	if h.disk.Dirty() { // most steps write nothing
		c.syncInstantly(h)
	}
}

// stepNode gives the node c.input, and enters its new state in the ledger.
func (c *cluster) stepNode(h *host) {
	r := c.run
	c.input.Now, c.input.Wall = h.clock.Read(r.now)
	c.effects.Reset()
	r.stepping = h.replica
	r.inNode = true
	h.node.Step(&c.input, &c.effects)
	balance := h.node.Balance()
	revision := h.revision
	if h.accountant != nil {
		revision = h.accountant.Revision()
	}
	var halted error
	if balance == 0 && h.halter != nil {
		halted = h.halter.Halted()
	}
	r.inNode = false
	r.note(uint64(balance)<<16 ^ uint64(h.replica))
	if r.observer != nil && h.leader != nil {
		c.followLead(h)
	}
	if len(c.effects.Debits) > 0 {
		c.clients.orders.debits.take(h, c.effects.Debits, h.disk.Written()+int64(len(c.effects.Writes)))
	}

	// What a process says is entered whole when the ledger first heeds it, and from then on as it changes.
	whole := c.input.Kind == node.Start
	if halted != nil {
		c.enterHalt(h, halted)
		return
	}
	if !h.page.Heeded() {
		c.reviewIgnored(h, balance)
		if !h.page.Heeded() {
			return
		}
		whole = true
	}
	if balance != h.page.Balance() || whole {
		c.ledger.EnterBalance(h.page, balance)
		if h.accountant == nil { // only that shows a transfer
			r.noteWork()
		}
		if r.observer != nil {
			r.emitAt(h, Event{Kind: EventBalance, Amount: h.page.Balance()})
		}
	}
	if revision != h.revision || whole && h.accountant != nil {
		h.revision = revision
		c.enterAccounts(h)
	}
}

// carryOut does what the node asked for, in order. A trap may crash it between any two effects.
// That empties their lists, and so ends these loops.
func (c *cluster) carryOut(h *host) {
	out := &c.effects
	if len(out.Writes) > 0 {
		c.write(h, out.Writes)
		c.passMoment(h, scenario.AfterStore, node.Gossip)
	}
	if len(out.Sends) > 0 && c.claims&node.Quiet != 0 {
		c.run.judge(Quiet, c.run.traffic.Send(c.run.now, len(out.Sends)))
	}
	for i := 0; i < len(out.Sends); i++ {
		send := &out.Sends[i]
		if h.accountant == nil && send.Class == node.Transfer { // with no accounts, only its class shows a transfer
			c.aim(h, scenario.BeforeSend, scenario.AfterSend)
			c.run.cue(scenario.Granted, h, send.To)
		}
		c.passMoment(h, scenario.BeforeSend, send.Class)
		if h.node == nil {
			return
		}
		c.post.send(h, send)
		c.passMoment(h, scenario.AfterSend, send.Class)
	}
	for i := 0; i < len(out.Answers); i++ {
		c.clients.answer(h, &out.Answers[i])
		c.passMoment(h, scenario.AfterAnswer, node.Gossip)
	}
	for _, timer := range out.Timers {
		c.setTimer(h, timer)
	}
}

// passMoment lets a trap spring. class is that of the message, if the moment is about one.
func (c *cluster) passMoment(h *host, moment scenario.Moment, class node.Class) {
	if len(h.traps) > 0 {
		c.tryTraps(h, moment, class)
	}
}

func (c *cluster) tryTraps(h *host, moment scenario.Moment, class node.Class) {
	trap, sprung := h.traps.Pass(moment, class)
	if !sprung {
		return
	}
	if trap.By == fault.ByAim {
		c.run.struck.Aimed = true
	}
	c.crashAs(h, trap.Step, trap.By, class)
	c.effects.Reset() // those that were still to come
}

// aim may set a trap in the transfer that a replica is just making or taking in.
func (c *cluster) aim(h *host, moments ...scenario.Moment) {
	if crashes := &c.run.sc.Faults.MidTransferCrashes; crashes.Chance > 0 && c.run.now <= c.run.sc.Duration {
		h.traps.Aim(crashes, &c.aimDraws, moments)
	}
}
