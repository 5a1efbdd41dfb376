package pool

import (
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model/node"
)

// forwarder is the [Front] that has the leader decide every request.
type forwarder struct {
	desk Desk
	// last is the highest op submitted, kept only if clients retry. One that comes
	// again may have been sent before, and so can no longer be refused.
	last, stored node.Op
}

// NewForwarder returns the [Front] that has the leader decide every request.
func NewForwarder(desk Desk) Front { return &forwarder{desk: desk} }

func (f *forwarder) Request(r node.Request) {
	m := Command{Kind: Spend, Op: r.Op, Oldest: r.Oldest, Amount: r.Amount}
	if r.Type == node.Deposit {
		m.Kind = Deposit
	}
	if f.desk.Isolated {
		f.GaveUp(m, false, "unreachable")
		return
	}
	repeated := r.Op <= f.last
	if f.desk.Retries {
		f.last = max(f.last, r.Op)
	}
	f.desk.Submit(m, repeated)
}

func (f *forwarder) Decided(v Verdict) {
	answer := node.Answer{Op: v.Op, Outcome: v.Outcome}
	if v.Outcome == node.Refused {
		answer.Reason = "insufficient"
		answer.SoldOut = true
	}
	f.desk.Answer(answer)
}

func (f *forwarder) GaveUp(m Command, sent bool, reason string) {
	if sent {
		f.desk.Answer(node.Answer{Op: m.Op, Outcome: node.Unknown})
	} else {
		f.desk.Answer(node.Answer{Op: m.Op, Outcome: node.Refused, Reason: reason})
	}
}

func (*forwarder) Advance()       {}
func (*forwarder) Balance() int64 { return 0 }

func (f *forwarder) Code(c *varint.Coder) { varint.Number(c, &f.last) }

func (f *forwarder) Changes(c *varint.Coder) {
	if f.last != f.stored {
		f.stored = f.last
		f.Code(c)
	}
}

func (f *forwarder) Snapshot(c *varint.Coder) { f.Code(c) }

func (f *forwarder) Load(data []byte) {
	f.last = Decode[forwarder](data).last
	f.stored = f.last
}
