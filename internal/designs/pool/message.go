package pool

import (
	"fmt"

	"github.com/escrowsim/escrowsim/internal/designs/relay"
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model/node"
)

// message is what one process says to another. N is what keepers say to each other.
type message[T any, N relay.Body[T]] struct {
	purpose  purpose
	commands []Command
	verdicts []Verdict
	note     N
}

type purpose uint8

const (
	forward    purpose = iota // commands, for the keeper that is thought to lead
	seek                      // "who leads?", for every keeper, with any commands that are in doubt
	decided                   // "I lead", with any verdicts
	notLeading                // the reply to a forward that came to the wrong keeper
	noted                     // between keepers
)

func (m *message[T, N]) Code(c *varint.Coder) {
	varint.Number(c, &m.purpose)
	switch m.purpose {
	case forward, seek:
		CodeCommands(c, &m.commands)
		c.Require(m.purpose == seek || len(m.commands) > 0)
	case decided:
		varint.List(c, &m.verdicts, func(v *Verdict) { v.code(c) })
	case noted:
		if m.note == nil {
			m.note = new(T)
		}
		m.note.Code(c)
	default:
		c.Require(m.purpose == notLeading)
	}
}

func (m *message[T, N]) Class() node.Class {
	switch {
	case m.purpose == noted:
		return m.note.Class()
	case m.purpose == forward && m.commands[0].Kind == Trade, len(m.verdicts) > 0 && m.verdicts[0].Kind == Trade:
		return node.Transfer
	case len(m.commands)+len(m.verdicts) > 0:
		return node.Asking
	}
	return node.Gossip
}

func (m *message[T, N]) Describe(name func(node.Identity) string) string {
	switch {
	case m.purpose == noted:
		return m.note.Describe(name)
	case m.purpose == notLeading:
		return "I do not lead"
	case m.purpose == forward:
		return "decide " + DescribeCommands(m.commands, name)
	case len(m.commands) > 0:
		return "whoever leads, decide " + DescribeCommands(m.commands, name)
	case m.purpose == seek:
		return "who leads?"
	case len(m.verdicts) == 0:
		return "I lead"
	}
	v := m.verdicts[0]
	if v.Kind == Trade && v.Outcome == node.Served {
		return fmt.Sprintf("%s has drawn %d in all, and the pool has %d left%s", name(v.Origin), v.Drawn, v.Left, andMore(len(m.verdicts)))
	}
	return fmt.Sprintf("the %s at %s is %s%s", v.Kind, name(v.Origin), v.Outcome, andMore(len(m.verdicts)))
}
