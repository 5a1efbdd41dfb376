package explore

import (
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// Step is one step of a counterexample.
type Step struct {
	Step    int    `json:"step"`
	Replica string `json:"replica"`
	// Action is spend, grant, merge, deposit, receive, sync, crash, restore or take.
	Action string `json:"action"`
	// Peer is the other identity of a grant, merge, receive or take.
	Peer string `json:"peer,omitempty"`
	// Avail is what each replica could spend afterwards.
	Avail []int64 `json:"avail"`
	// Lines tell the step in words.
	Lines []string `json:"lines"`
}

func (c *cluster) narrate(path []step) []Step {
	s, told := slices.Clone(c.first), make([]Step, len(path))
	for i, step := range path {
		name := ReplicaName(int(step.replica))
		before := s[step.replica]
		after := c.machines[step.replica][step.next]
		peer, lines := c.phrases(step, s, after)
		s[step.replica] = after
		told[i] = Step{Step: i + 1, Replica: name, Action: step.action.String(), Peer: peer, Lines: append(lines, c.answers(name, before, after)...)}
		for _, m := range s {
			told[i].Avail = append(told[i].Avail, m.view.avail())
		}
	}
	return told
}

func (c *cluster) phrases(step step, s state, after *machine) (peer string, lines []string) {
	name, before := ReplicaName(int(step.replica)), s[step.replica]
	hears := func(from model.ID, cells ...model.Cell) (string, []string) {
		return c.name(from), []string{fmt.Sprintf("%s hears from %s: %q", name, c.name(from), c.says(from, before.view.self, cells...))}
	}
	peer = c.name(model.ID(step.peer))
	switch step.action {
	case doSpend, doDeposit:
		return "", []string{fmt.Sprintf("%s is asked to %s 1", name, step.action)}
	case doGrant:
		return peer, []string{fmt.Sprintf("%s is asked to grant 1 to %s", name, peer)}
	case doTake:
		total := receivedBy(after.view)[step.peer]
		return peer, []string{fmt.Sprintf("%s takes 1 from %s: it raises %s's total to %s to %d itself", name, peer, peer, name, total)}
	case doMerge:
		return hears(s[step.peer].shown.self, s[step.peer].shown.cells...)
	case doReceive:
		p := s[step.peer].books.posts[step.post]
		return hears(p.Owner, p.Cell)
	case doSync:
		return "", []string{name + "'s write is now durable"}
	}
	return "", c.restartPhrases(name, step, before, after)
}

func (c *cluster) restartPhrases(name string, s step, before, after *machine) []string {
	crash := name + " crashes"
	if before.view != before.disk {
		crash += ", and its writes that are not yet durable are lost"
	}
	switch {
	case s.action == doCrash:
		return []string{crash, name + " restarts from its disk"}
	case c.design == reuseIdentity:
		return []string{crash, name + " restarts with its disk restored, and keeps its identity"}
	}
	return []string{crash, fmt.Sprintf("%s restarts with its disk restored, and is told that it is now %s", name, c.name(after.view.self))}
}

// says words a message as the protocol's own are worded.
func (c *cluster) says(from, to model.ID, cells ...model.Cell) string {
	switch {
	case c.design == addDeltas:
		return "+1"
	case len(cells) == 0:
		return "I have no news"
	}
	said := wire.Message{Header: wire.Header{From: wire.Session{ID: from}, To: wire.Session{ID: to}}, Cells: cells}
	return said.Describe(func(id node.Identity) string { return c.name(model.ID(id)) })
}

// answers tells what left a replica in a step.
func (c *cluster) answers(name string, before, after *machine) (lines []string) {
	for range after.served - before.served {
		lines = append(lines, name+" answers that the spend of 1 is served")
	}
	for range after.deposited - after.books.waitingDeposits - (before.deposited - before.books.waitingDeposits) {
		lines = append(lines, name+" answers that the deposit of 1 is served")
	}
	for _, p := range after.books.posts {
		if to, _ := p.Receiver(); !slices.Contains(before.books.posts, p) {
			lines = append(lines, fmt.Sprintf("%s → %s: %q", name, c.name(to), c.says(p.Owner, to, p.Cell)))
		}
	}
	return lines
}
