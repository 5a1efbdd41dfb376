package html

import (
	"slices"

	"github.com/escrowsim/escrowsim/internal/mirror"
	"github.com/escrowsim/escrowsim/model/node"
)

// lens narrows the detail to what concerns one replica or one order, so that a long wait or hold in a busy cluster fits on a page.
type lens struct {
	replica int              // or -1
	ops     map[node.Op]bool // or nil
	// shown is the state as the moments that were kept have left it.
	shown state
}

// keeps reports whether a moment stays. If it does, it is given the changes of those that were
// dropped before it, so that the page has the true state at every moment that it shows.
func (l *lens) keeps(m *moment, now *mirror.Mirror) bool {
	if m.At >= 0 && m.At != l.replica {
		m.Sends = slices.DeleteFunc(m.Sends, func(sent letter) bool { return sent.Peer != l.replica })
		m.Inherits = nil // that write may have been dropped
		isFault := m.Op == 0 && m.Got == nil && m.Kind != chore
		if !isFault && !l.ops[m.Op] && len(m.Sends) == 0 && (m.Got == nil || m.Got.Peer != l.replica) {
			return false
		}
	}
	for replica, holder := range now.Replicas {
		balance := amount(holder.Balance)
		if balance != l.shown.Balances[replica] && (replica != m.At || m.Balance == nil) {
			m.Meanwhile = append(m.Meanwhile, change{replica, balance})
		}
		l.shown.Balances[replica] = balance
	}
	if slack := amount(now.Slack); slack != l.shown.Slack {
		m.Slack = &slack
		l.shown.Slack = slack
	}
	return true
}
