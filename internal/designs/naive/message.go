package naive

import (
	"fmt"

	"github.com/escrowsim/escrowsim/model/node"
)

// message is one of the four of a borrow, made for the spend with the given op.
type message struct {
	kind   kind
	op     node.Op
	budget budget
}

type kind uint8

const (
	read kind = iota
	wasRead
	write
	wasWritten
)

func (k kind) class() node.Class {
	if k == read || k == wasRead {
		return node.Asking
	}
	return node.Transfer
}

func (m message) Describe(func(node.Identity) string) string {
	switch {
	case m.kind == read:
		return "what is your budget?"
	case m.kind == wasRead:
		return fmt.Sprintf("my budget is %d", m.budget.Value)
	case m.kind == write:
		return fmt.Sprintf("set your budget to %d", m.budget.Value)
	case m.budget.Versions.IsForked():
		return fmt.Sprintf("done; my budget has forked into %v", m.budget.Versions.Values())
	}
	return fmt.Sprintf("done; my budget is now %d", m.budget.Value)
}
