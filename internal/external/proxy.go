package external

import (
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/external/lockstep"
	"github.com/escrowsim/escrowsim/model/node"
)

// Design is the program as a [node.Design], for package sim alone to run.
func (p *Program) Design(config *node.Config) (func() node.Node, error) {
	return p.prepare(config, nil), nil
}

// prepare returns what builds the nodes of runs in a lane, or with none, of runs that are served alone.
func (p *Program) prepare(config *node.Config, l *lane) func() node.Node {
	c := &cluster{program: p, config: config, claims: p.claims, lane: l, record: &record{}, reply: &lockstep.Reply{}}
	if l != nil {
		c.number = l.number
		c.record = &l.record
		c.reply = &l.batch.reply
	}
	c.opening = lockstep.AppendCluster(lockstep.OpenIn(nil, 1, c.number), config)
	return func() node.Node {
		n := &proxy{cluster: c, pending: map[node.Op]bool{}, timers: map[uint64][]byte{}}
		// The simulator learns from a node's type what it reports.
		switch {
		case p.accounts && p.view:
			return struct {
				*proxy
				accountant
				viewer
			}{n, accountant{n}, viewer{n}}
		case p.accounts:
			return struct {
				*proxy
				accountant
			}{n, accountant{n}}
		case p.view:
			return struct {
				*proxy
				viewer
			}{n, viewer{n}}
		}
		return n
	}
}

// proxy stands in for one of the program's nodes, from its start to its crash.
type proxy struct {
	*cluster
	replica int
	life    int // its place among the nodes of the run, in order of start

	balance  int64
	halted   error
	accounts []node.Account
	revision uint64

	pending   map[node.Op]bool
	timers    map[uint64][]byte // the program's id for each
	lastTimer uint64

	burstBegan time.Duration
	burst      int
}

// Step implements [node.Node].
func (n *proxy) Step(in *node.Input, out *node.Effects) {
	var opaque []byte
	switch in.Kind {
	case node.Start:
		n.replica = n.config.Replica(in.Identity)
		n.lives++
		n.life = n.lives
	case node.Requested:
		n.pending[in.Request.Op] = true
		n.requests++
	case node.Received:
		opaque = in.Message.(*message).json
	case node.TimerFired:
		opaque = n.timers[in.Timer]
		delete(n.timers, in.Timer)
	}
	reply := n.ask(n.replica, n.life, lockstep.AppendStep(n.open(), n.replica, in, opaque))
	if err := n.take(reply, out); err != nil {
		n.fail(n.replica, err)
	}
	n.checkFlood(in.Now, len(out.Sends)+len(out.Timers)+len(out.Writes))
}

// flood is a node that makes work faster than simulated time passes.
type flood struct {
	effects int
	within  time.Duration
}

func (f flood) Error() string {
	return fmt.Sprintf("flooded the run with %d messages, timers and writes within %s of simulated time; "+
		"look for a timer that is set again with no delay, or messages that multiply", f.effects, f.within)
}

// checkFlood ends a run that would otherwise take hours to reach its limit of
// events. The bound is far above what the links and requests can explain.
func (n *proxy) checkFlood(now time.Duration, effects int) {
	window := min(n.config.GossipEvery, 100*time.Millisecond)
	links := len(n.config.Links[n.replica])
	if now-n.burstBegan > window {
		n.burstBegan, n.burst = now, 0
	}
	n.burst += effects
	if int64(n.burst) > 10_000+int64(links+2)*(100+4*n.requests) {
		n.fail(n.replica, flood{n.burst, window})
	}
}

// Balance implements [node.Node].
func (n *proxy) Balance() int64 { return n.balance }

// Halted implements [node.Halter].
func (n *proxy) Halted() error { return n.halted }

// ListsDebits implements [node.Debtor].
func (n *proxy) ListsDebits() bool { return n.program.debits }

type accountant struct{ of *proxy }

func (a accountant) Revision() uint64 { return a.of.revision }

func (a accountant) AppendAccounts(accounts []node.Account) []node.Account {
	return append(accounts, a.of.accounts...)
}

type viewer struct{ of *proxy }

func (v viewer) AppendView(view []node.Holding) []node.Holding {
	n := v.of
	view, err := appendView(view, n.ask(n.replica, n.life, lockstep.AppendView(n.open(), n.replica)))
	if err != nil {
		n.fail(n.replica, err)
	}
	return view
}
