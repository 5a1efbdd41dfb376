package html

import "slices"

// lens narrows the detail to what concerns one replica, so that a long wait in a busy cluster fits on a page.
type lens struct {
	replica int
	// shown is the state as the moments that were kept have left it.
	shown state
}

// keeps reports whether a moment stays. If it does, it is given the changes of those that were
// dropped before it, so that the page has the true state at every moment that it shows.
func (l *lens) keeps(m *moment, now *state) bool {
	if m.At >= 0 && m.At != l.replica {
		m.Sends = slices.DeleteFunc(m.Sends, func(sent letter) bool { return sent.Peer != l.replica })
		m.Inherits = nil // that write may have been dropped
		isFault := m.Op == 0 && m.Got == nil && m.Kind != chore
		if !isFault && len(m.Sends) == 0 && (m.Got == nil || m.Got.Peer != l.replica) {
			return false
		}
	}
	for replica, balance := range now.Balances {
		if balance != l.shown.Balances[replica] && (replica != m.At || m.Balance == nil) {
			m.Meanwhile = append(m.Meanwhile, change{replica, balance})
		}
	}
	if now.Slack != l.shown.Slack {
		m.Slack = new(now.Slack)
	}
	l.shown.Slack = now.Slack
	copy(l.shown.Balances, now.Balances)
	return true
}
