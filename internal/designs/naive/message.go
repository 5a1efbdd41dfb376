package naive

import (
	"encoding/json"
	"fmt"

	"github.com/escrowsim/escrowsim/model/node"
)

// message is one of the four of a borrow, made for the spend with the given op.
type message struct {
	Kind   kind
	Op     node.Op
	Budget budget
}

// AppendMessage implements [node.Codec], in JSON like the design's disk.
func (*replica) AppendMessage(data []byte, m any) ([]byte, error) {
	text, err := json.Marshal(m)
	return append(data, text...), err
}

// DecodeMessage implements [node.Codec].
func (*replica) DecodeMessage(data []byte) (any, error) {
	var m message
	err := json.Unmarshal(data, &m)
	return m, err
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
	case m.Kind == read:
		return "what is your budget?"
	case m.Kind == wasRead:
		return fmt.Sprintf("my budget is %d", m.Budget.Value)
	case m.Kind == write:
		return fmt.Sprintf("set your budget to %d", m.Budget.Value)
	case m.Budget.Versions.IsForked():
		return fmt.Sprintf("done; my budget has forked into %v", m.Budget.Versions.Values())
	}
	return fmt.Sprintf("done; my budget is now %d", m.Budget.Value)
}
