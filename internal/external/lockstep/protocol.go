// Package lockstep is the node protocol of docs/node-protocol.md: the lines that
// the simulator and a program exchange, and a server for designs written in Go.
package lockstep

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
)

// Version is the version of the protocol.
const Version = 1

// MaxRuns is the most runs that a process is given at once. More would save few
// system calls, and their memory would not fit the processor's cache.
const MaxRuns = 32

// The optional reports.
const (
	Accounts = "accounts"
	View     = "view"
	Debits   = "debits"
)

// Pool is what a [node.Pooler] says.
type Pool struct {
	Keepers []int `json:"keepers"`
	Quorum  int   `json:"quorum"`
}

// Reply is a program's line. Which fields it may have depends on the input.
type Reply struct {
	Seq *Integer `json:"seq"`

	Version Integer  `json:"version,omitempty"`
	Design  string   `json:"design,omitempty"`
	Reports []string `json:"reports,omitempty"`
	Runs    *Integer `json:"runs,omitempty"` // that it can serve at once
	// Claims is nil in the reply to a cluster if they are those of the hello.
	Claims  *[]string `json:"claims,omitempty"`
	Pool    *Pool     `json:"pool,omitempty"`
	Error   string    `json:"error,omitempty"`
	Setting string    `json:"setting,omitempty"` // that the error is about, as in [node.SettingError]

	Balance *Integer `json:"balance,omitempty"`
	Halted  string   `json:"halted,omitempty"`
	Writes  []Write  `json:"writes,omitempty"`
	Sends   []Send   `json:"sends,omitempty"`
	Answers []Answer `json:"answers,omitempty"`
	Timers  []Timer  `json:"timers,omitempty"`
	Debits  []Debit  `json:"debits,omitempty"`
	// Accounts is nil if they have not changed.
	Accounts *[]Account `json:"accounts,omitempty"`

	View *[]Holding `json:"view,omitempty"`
}

// Reset empties a reply, and keeps the room of its lists of effects.
func (r *Reply) Reset() {
	*r = Reply{Writes: emptied(r.Writes), Sends: emptied(r.Sends), Answers: emptied(r.Answers), Timers: emptied(r.Timers), Debits: emptied(r.Debits)}
}

// emptied also zeroes the elements, since a decoder would keep the fields that the next ones lack.
func emptied[T any](list []T) []T {
	clear(list)
	return list[:0]
}

// The parts of a reply, which mirror those of package node. A pointer is a field
// that is required, and whose zero would be valid.
type (
	// Write is a write to the disk.
	Write struct {
		Data    []byte `json:"data"`
		Replace bool   `json:"replace,omitempty"`
	}
	// Send is a message for a neighbour.
	Send struct {
		To      *Integer        `json:"to"`
		Class   string          `json:"class"`
		Message json.RawMessage `json:"message"`
		Text    string          `json:"text,omitempty"`
	}
	// Answer ends a request.
	Answer struct {
		Op      *Integer `json:"op"`
		Outcome string   `json:"outcome"`
		Reason  string   `json:"reason,omitempty"`
		SoldOut bool     `json:"sold_out,omitempty"`
	}
	// Timer asks for a timer input.
	Timer struct {
		ID    json.RawMessage `json:"id"`
		After *Integer        `json:"after_ns"`
	}
	// Debit is a spend that has taken effect, or a takeover.
	Debit struct {
		Op    Integer `json:"op,omitempty"`
		Epoch Integer `json:"epoch,omitempty"`
		Place Integer `json:"place,omitempty"`
	}
	// Account is what a node has traded with one identity.
	Account struct {
		Peer     *Integer `json:"peer"`
		Sent     Integer  `json:"sent"`
		Received Integer  `json:"received"`
	}
	// Holding is the balance that a node believes an identity to have.
	Holding struct {
		Identity *Integer `json:"identity"`
		Balance  *Integer `json:"balance"`
	}
)

// Integer also reads 20.0 and 2e1, which is how languages that have only doubles may write it.
type Integer int64

// UnmarshalJSON implements json.Unmarshaler.
func (i *Integer) UnmarshalJSON(text []byte) error {
	if exact, err := strconv.ParseInt(string(text), 10, 64); err == nil {
		*i = Integer(exact)
		return nil
	}
	if string(text) == "null" {
		return nil
	}
	double, err := strconv.ParseFloat(string(text), 64)
	if err != nil || double != math.Trunc(double) || math.Abs(double) >= 1<<63 {
		return fmt.Errorf("%.40s is not a whole number that fits in 64 bits with a sign", text)
	}
	*i = Integer(double)
	return nil
}

// Named returns the value, from 0 to last, that prints as name.
func Named[T interface {
	~uint8
	fmt.Stringer
}](name string, last T) (T, bool) {
	for value := T(0); value <= last; value++ {
		if value.String() == name {
			return value, true
		}
	}
	return 0, false
}
