package wire

import (
	"fmt"
	"strings"

	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// Describe implements node.Describer.
func (m *Message) Describe(name func(node.Identity) string) string {
	var parts []string
	others := 0
	for i, cell := range m.Cells {
		to, isGrant := cell.Receiver()
		switch {
		case cell.Owner != m.From.ID:
			if i == 0 || m.Cells[i-1].Owner != cell.Owner {
				others++
			}
		case isGrant && to == m.To.ID:
			parts = append(parts, fmt.Sprintf("my total to you is %d", cell.Total))
		case isGrant:
			parts = append(parts, fmt.Sprintf("my total to %s is %d", name(node.Identity(to)), cell.Total))
		case cell.Column == model.Deposited:
			parts = append(parts, fmt.Sprintf("I have taken in %d", cell.Total))
		case cell.Total > 0:
			parts = append(parts, fmt.Sprintf("I have spent %d", cell.Total))
		}
	}
	if others > 0 {
		parts = append(parts, fmt.Sprintf("here is news of %d more", others))
	}
	if m.Ask.Number != 0 {
		parts = append(parts, fmt.Sprintf("raise your total to me to %d", m.Ask.Total))
	}
	if m.Wish != 0 {
		parts = append(parts, fmt.Sprintf("I could use %d", m.Wish))
	}
	if m.Reply == WithView {
		parts = append(parts, "tell me all that you know")
	}
	if m.Polling {
		parts = append(parts, "I am asking further")
	}
	if m.Declined != 0 {
		parts = append(parts, "I cannot get you more")
	}
	switch {
	case len(parts) > 0:
		return strings.Join(parts, "; ")
	case m.Reply == NoReply:
		return "got it"
	case m.Supply.Depth > 0:
		return "here is the demand on my side"
	}
	return "are you there?"
}
