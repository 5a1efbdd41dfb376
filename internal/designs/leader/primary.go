package leader

import (
	"cmp"
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/journal"
	"github.com/escrowsim/escrowsim/model/node"
)

// primary decides each request once. Refusals are stored like spends, or a copy of
// a refused request could be served after a deposit.
type primary struct {
	*cluster
	self    node.Identity
	left    int64
	origins []origin // by replica
	journal journal.Writer
}

// origin is what the primary remembers of the requests of one replica.
type origin struct {
	identity  node.Identity
	oldest    node.Op    // nobody waits for those below it
	decisions []decision // in order of op
}

type decision struct {
	op      node.Op
	outcome node.Outcome
}

// A file is the primary's identity, and then entries of this many numbers: a
// decision's origin, oldest, op and outcome, and what is left after it.
const entryLength = 5

func newPrimary(c *cluster, in *node.Input) *primary {
	p := &primary{cluster: c, self: in.Identity, origins: make([]origin, len(c.Budgets))}
	if int(p.self) == c.primary {
		for _, budget := range c.Budgets {
			p.left += budget
		}
	}
	records, _ := journal.Read(in.Disk)
	if values := slices.Concat(records...); len(values) > 0 && node.Identity(values[0]) == p.self {
		for entry := range slices.Chunk(values[1:], entryLength) {
			p.remember(node.Identity(entry[0]), node.Op(entry[1]), decision{node.Op(entry[2]), node.Outcome(entry[3])})
			p.left = int64(entry[4])
		}
	}
	return p
}

func (p *primary) balance() int64 { return p.left }

func (p *primary) step(in *node.Input, out *node.Effects) {
	switch in.Kind {
	case node.Requested:
		out.Answers = append(out.Answers, answerTo(in.Request.Op, p.decide(p.self, in.Request, out)))
	case node.Received:
		p.reply(*in.Message.(*message), out)
	}
}

func answerTo(op node.Op, outcome node.Outcome) node.Answer {
	if outcome == node.Refused {
		return node.Answer{Op: op, Outcome: outcome, Reason: "insufficient", SoldOut: true}
	}
	return node.Answer{Op: op, Outcome: outcome}
}

func (p *primary) reply(m message, out *node.Effects) {
	switch {
	case m.kind == search:
		m.kind, m.path = found, append(slices.Clip(m.path), p.primary)
	case m.kind == ping:
		m.kind = found
	case m.primary != p.self: // a copy may have reached the identity that it was meant for
		m.kind, m.outcome = decided, node.Unknown
	default:
		m.kind, m.outcome = decided, p.decide(m.origin, m.request, out)
	}
	m.primary = p.self
	m.pass(p.primary, out)
}

func (p *primary) decide(from node.Identity, request node.Request, out *node.Effects) node.Outcome {
	o := &p.origins[p.Replica(from)]
	if from < o.identity || from == o.identity && request.Op < o.oldest {
		return node.Unknown
	}
	if i, known := o.find(request.Op); known && from == o.identity {
		return o.decisions[i].outcome
	}
	d := decision{request.Op, node.Served}
	switch {
	case request.Type == node.Deposit:
		p.left += request.Amount
	case request.Amount <= p.left:
		p.left -= request.Amount
	default:
		d.outcome = node.Refused
	}
	p.remember(from, request.Oldest, d)
	p.store(o, d, out)
	return d.outcome
}

func (o *origin) find(op node.Op) (int, bool) {
	return slices.BinarySearchFunc(o.decisions, op, func(d decision, op node.Op) int { return cmp.Compare(d.op, op) })
}

func (p *primary) remember(from node.Identity, oldest node.Op, d decision) {
	o := &p.origins[p.Replica(from)]
	if from != o.identity {
		*o = origin{identity: from}
	}
	o.oldest = max(o.oldest, oldest)
	forgotten, _ := o.find(o.oldest)
	o.decisions = o.decisions[forgotten:]
	i, _ := o.find(d.op)
	o.decisions = slices.Insert(o.decisions, i, d)
}

func (p *primary) store(o *origin, d decision, out *node.Effects) {
	if p.put(o, d); !p.journal.NeedsSnapshot() {
		p.journal.Append(out)
		return
	}
	p.journal.Discard()
	p.journal.Put(uint64(p.self))
	for i := range p.origins {
		for _, d := range p.origins[i].decisions {
			p.put(&p.origins[i], d)
		}
	}
	p.journal.Replace(out)
}

func (p *primary) put(o *origin, d decision) {
	p.journal.Put(uint64(o.identity), uint64(o.oldest), uint64(d.op), uint64(d.outcome), uint64(p.left))
}
