package leader

import (
	"github.com/escrowsim/escrowsim/internal/designs/pool"
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model/node"
)

// primary is the one keeper of the pool, and always leads.
type primary struct {
	post       pool.Post[*note]
	generation int
	state      *pool.State
	unstored   []pool.Command
}

func generationOf(primary node.Identity, g *pool.Group) int { return int(primary) / len(g.Budgets) }

func newPrimary(g *pool.Group, self node.Identity, post pool.Post[*note]) *primary {
	p := &primary{post: post, generation: generationOf(self, g), state: pool.NewState(g.Budgets, nil)}
	if p.generation > 0 { // what was left is stranded with the lost disk
		p.state.Left = 0
	}
	return p
}

func (*primary) Leads() bool { return true }

func (p *primary) Decide(commands []pool.Command) bool {
	for _, m := range commands {
		verdict, settled := p.state.Recall(m)
		switch {
		case m.Generation != p.generation: // a copy may have reached the one that it was meant for
			verdict.Outcome = node.Unknown
		case !settled:
			verdict = p.state.Apply(m)
			p.unstored = append(p.unstored, m)
		}
		if verdict.IsDebit() {
			p.post.Debit(node.Debit{Op: m.Op})
		}
		verdict.Generation = p.generation
		p.post.Announce(verdict)
	}
	return true
}

func (p *primary) Sought(by int, commands []pool.Command) {
	p.Decide(commands)
	p.post.Confirm(by)
}

func (p *primary) Balance() int64 { return p.state.Left }

// With no other keeper, it has nobody to hear from or to watch.

func (*primary) Start()          {}
func (*primary) Forwarded(int)   {}
func (*primary) Hear(int, *note) {}
func (*primary) Advance()        {}

// note would be what keepers say to each other. None is sent.
type note struct{}

func (*note) Code(c *varint.Coder)                       { c.Require(false) }
func (*note) Class() node.Class                          { return node.Gossip }
func (*note) Describe(func(node.Identity) string) string { return "" }

// record is an entry of the primary's file: its whole state, or the commands since the last entry.
type record struct {
	state    *pool.State
	commands []pool.Command
}

func (r *record) Code(c *varint.Coder) {
	if !varint.Present(c, r.state != nil) {
		pool.CodeCommands(c, &r.commands)
		return
	}
	if r.state == nil {
		r.state = new(pool.State)
	}
	r.state.Code(c)
}

func (p *primary) Changes(c *varint.Coder) {
	if len(p.unstored) > 0 {
		(&record{commands: p.unstored}).Code(c)
		p.unstored = p.unstored[:0]
	}
}

func (p *primary) Snapshot(c *varint.Coder) { (&record{state: p.state}).Code(c) }

func (p *primary) Load(data []byte) {
	r := pool.Decode[record](data)
	if r.state != nil {
		p.state = r.state
	}
	for _, m := range r.commands {
		p.state.Apply(m)
	}
}
