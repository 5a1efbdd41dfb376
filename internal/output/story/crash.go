package story

import (
	"fmt"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
)

// deed is a write, or a send or an answer that was made while some write was not durable.
type deed struct {
	kind sim.EventKind
	step int64
	// debit is set on a write if budget has left the identity since the write before.
	debit *stamp
	// ownBefore is set on a write: what [book.own] was at the write before.
	ownBefore int64
	deposit   bool
	msg       int64
	peer      int
	// words say what a send or an answer did, as in `sent b the gossip "hello"`.
	words string
}

const noMessage = -1

// undurable is what a crash would undo, or be too late to undo.
type undurable struct {
	// deeds begins with the oldest write that is not durable.
	deeds  []deed
	writes int
	// unwritten is a debit that no write has followed.
	unwritten *stamp
}

func (u *undurable) write(step, ownBefore int64) {
	u.deeds = append(u.deeds, deed{kind: sim.EventStore, step: step, debit: u.unwritten, ownBefore: ownBefore, msg: noMessage})
	u.writes++
	u.unwritten = nil
}

// syncAllBut forgets the writes that are durable, and what was done before the next.
func (u *undurable) syncAllBut(writes int) {
	for len(u.deeds) > 0 && (u.writes > writes || u.deeds[0].kind != sim.EventStore) {
		if u.deeds[0].kind == sim.EventStore {
			u.writes--
		}
		u.deeds = u.deeds[1:]
	}
}

func (a *audit) followDisk(b *book, e *sim.Event, at stamp) {
	switch u := &b.undurable; {
	case e.Kind == sim.EventStore:
		if u.unwritten == nil && b.own() < b.ownWritten { // it has spent what came in the same step
			u.unwritten = &at
		}
		u.write(e.Step, b.ownWritten)
		b.ownWritten = b.own()
	case e.Kind == sim.EventSync:
		u.syncAllBut(int(e.Amount))
	case e.Kind == sim.EventCrash:
		u.syncAllBut(int(e.Amount))
		uncovered := len(u.deeds) > 0 && b.excess()+u.deeds[0].ownBefore-b.own() > max(b.excess(), 0)
		b.crash = &crash{*u, a.name(b), e.Step, uncovered}
		*u = undurable{}
		for _, d := range b.crash.deeds {
			if d.kind == sim.EventSend {
				keepLast(&a.post.notable, lastNotable, d.msg)
			}
		}
	case u.writes == 0:
	case e.Kind == sim.EventSend:
		words := strings.TrimSpace(fmt.Sprintf("sent %s the %s %s", a.sc.Replicas[e.Peer].Name, e.Class, quoted(a.sc, e)))
		u.deeds = append(u.deeds, deed{kind: e.Kind, step: e.Step, msg: e.Msg, peer: e.Peer, words: words})
	case e.Kind == sim.EventAnswer && e.Outcome == node.Served:
		words := fmt.Sprintf("answered that a %s of %d was served", e.Request.Type, e.Request.Amount)
		u.deeds = append(u.deeds, deed{kind: e.Kind, step: e.Step, msg: noMessage, deposit: e.Request.Type == node.Deposit, words: words})
	}
}

// crash is the end of a process, with the writes that it lost.
type crash struct {
	undurable
	name string
	step int64
	// uncovered says that the last durable write holds budget which has been served since.
	uncovered bool
}

// cause says how a crash came to undo what others relied on. Its steps and messages are always told.
type cause struct {
	sentence string
	steps    []int64
	messages []int64
}

// lostDebit returns the first lost write that held a debit, or nil.
func (c *crash) lostDebit() *deed {
	if i := slices.IndexFunc(c.deeds, func(d deed) bool { return d.debit != nil }); i >= 0 {
		return &c.deeds[i]
	}
	return nil
}

// last returns the last deed that passes a test, or nil.
func (c *crash) last(test func(deed) bool) *deed {
	for i, d := range slices.Backward(c.deeds) {
		if test(d) {
			return &c.deeds[i]
		}
	}
	return nil
}

// tooEarly blames a send or an answer for not waiting for a write.
func (c *crash) tooEarly(early, write *deed) cause {
	return cause{
		sentence: fmt.Sprintf("At step %d, %s %s, before its write of step %d was durable. Its crash at step %d lost that write.",
			early.step, c.name, early.words, write.step, c.step),
		steps: []int64{write.step, early.step, c.step}, messages: []int64{early.msg},
	}
}

// forgotDebit explains why a restart brought budget back. revealed is the deed that told of the debit, if one is known.
func (c *crash) forgotDebit(revealed *deed) cause {
	switch write := c.lostDebit(); {
	case write != nil && revealed != nil && write.step <= revealed.step:
		return c.tooEarly(revealed, write)
	case c.unwritten != nil:
		sentence := fmt.Sprintf("Budget left %s at step %d, and it had not written that when it crashed at step %d.", c.name, c.unwritten.step, c.step)
		return cause{sentence: sentence, steps: []int64{c.unwritten.step, c.step}}
	case len(c.deeds) == 0:
		sentence := fmt.Sprintf("The crash of %s at step %d lost no write, so it left something out of its file, or did not read it back.", c.name, c.step)
		return cause{sentence: sentence, steps: []int64{c.step}}
	}
	return cause{steps: []int64{c.step}}
}

// earlyAnswer returns the last answer to a spend, if the durable writes alone would bring back budget that
// was served. Otherwise it may well have been the answer to an earlier write, and is not to blame.
func (c *crash) earlyAnswer() *deed {
	if !c.uncovered {
		return nil
	}
	return c.last(func(d deed) bool { return d.kind == sim.EventAnswer && !d.deposit })
}

// losses explains budget that is missing: a receipt or a deposit was revealed, and then lost in a crash.
func (a *audit) losses(step int64) (causes []cause) {
	for _, b := range a.current {
		if b.restartsIn(step) && b.excess() < 0 && b.crash != nil {
			if answer := b.crash.last(func(d deed) bool { return d.deposit }); answer != nil {
				causes = append(causes, b.crash.tooEarly(answer, &b.crash.deeds[0]))
			}
		}
		for _, in := range b.dealings {
			c := in.forgotTakingIn
			if c == nil {
				continue
			}
			i := slices.IndexFunc(a.current, func(donor *book) bool {
				return donor.Identity == in.Peer && donor.dealingWith(b.Identity).Sent > in.Received
			})
			if told := c.last(func(d deed) bool { return d.kind == sim.EventSend && d.peer == i }); told != nil {
				causes = append(causes, c.tooEarly(told, &c.deeds[0]))
			}
		}
	}
	return causes[:min(len(causes), maxFaults)]
}
