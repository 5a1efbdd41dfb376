// Package diskcheck gives the rivals the care for a damaged file that escrow has, so
// that a comparison under such faults is fair.
package diskcheck

import (
	"errors"

	"github.com/escrowsim/escrowsim/internal/protocol/journal"
	"github.com/escrowsim/escrowsim/model/node"
)

// Check is part of a node whose file is a journal that starts with its identity.
type Check struct{ halted error }

// Halted implements [node.Halter].
func (c *Check) Halted() error { return c.halted }

// Stops reports that the node has halted, and must leave the input alone. It has then
// answered any request.
func (c *Check) Stops(config *node.Config, in *node.Input, out *node.Effects) bool {
	if in.Kind == node.Start {
		records, damage := journal.Read(in.Disk)
		switch {
		case len(records) == 0 || node.Identity(records[0][0]) == in.Identity:
			c.halted = damage
		case config.Replica(node.Identity(records[0][0])) != config.Replica(in.Identity):
			c.halted = errors.New("the file is another replica's")
		}
	}
	if c.halted != nil && in.Kind == node.Requested {
		outcome := node.Refused
		if config.Retries { // it may have served the request before
			outcome = node.Unknown
		}
		out.Answers = append(out.Answers, node.Answer{Op: in.Request.Op, Outcome: outcome, Reason: "halted"})
	}
	return c.halted != nil
}
