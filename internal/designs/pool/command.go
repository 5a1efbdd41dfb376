package pool

import (
	"fmt"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model/node"
)

// Command is a change that a replica asks of the pool. It may be applied any number of times.
type Command struct {
	Kind   Kind
	Origin node.Identity
	Op     node.Op
	// Oldest and Amount are those of the client's request, for a Spend or a Deposit.
	Oldest node.Op
	Amount int64
	Terms  Terms // of a Trade
	// Generation is that of the pool which it is meant for. A pool that has a single keeper
	// begins a new one when that loses its disk; any other has only generation 0.
	Generation int
}

// Kind is the kind of a [Command].
type Kind uint8

// The kinds of command.
const (
	Spend Kind = iota
	Deposit
	Trade // moves units between the pool and a replica's lease
)

func (k Kind) String() string { return [...]string{"spend", "deposit", "trade"}[k] }

// codeKind makes one number of a kind and a generation, since the latter is nearly always 0.
func codeKind(c *varint.Coder, kind *Kind, generation *int) {
	const kinds = int(Trade) + 1
	both := *generation*kinds + int(*kind)
	varint.Number(c, &both)
	c.Require(both >= 0)
	*kind = Kind(both % kinds)
	*generation = both / kinds
}

// Terms are totals over the life of an identity, so that trades may be lost, repeated or overtaken.
type Terms struct {
	// The origin asks to have drawn Need for the spends that wait, and Want with a reserve.
	// Less than Least would serve none of them.
	Least, Need, Want int64
	// Returned is all that it has handed back.
	Returned int64
	// Undrawn is its balance, less all that it has drawn.
	Undrawn int64
}

// Code implements [varint.Message].
func (m *Command) Code(c *varint.Coder) {
	codeKind(c, &m.Kind, &m.Generation)
	varint.Number(c, &m.Origin)
	varint.Number(c, &m.Op)
	if t := &m.Terms; m.Kind == Trade {
		varint.Numbers(c, &t.Least, &t.Need, &t.Want, &t.Returned, &t.Undrawn)
		return
	}
	behind := m.Op - m.Oldest // which is shorter to write
	varint.Number(c, &behind)
	m.Oldest = m.Op - behind
	varint.Number(c, &m.Amount)
}

// CodeCommands writes or reads a list of commands.
func CodeCommands(c *varint.Coder, commands *[]Command) {
	varint.List(c, commands, func(m *Command) { m.Code(c) })
}

// DescribeCommands returns a noun phrase for one or more commands.
func DescribeCommands(commands []Command, name func(node.Identity) string) string {
	m := commands[0]
	text := fmt.Sprintf("a %s of %d at %s", m.Kind, m.Amount, name(m.Origin))
	if m.Kind == Trade {
		text = fmt.Sprintf("%s's trade, to have drawn %d and returned %d in all", name(m.Origin), m.Terms.Want, m.Terms.Returned)
	}
	return text + andMore(len(commands))
}

func andMore(count int) string {
	if count == 1 {
		return ""
	}
	return fmt.Sprintf(", and %d more", count-1)
}

// Verdict is what became of a [Command].
type Verdict struct {
	Kind    Kind
	Origin  node.Identity
	Op      node.Op
	Outcome node.Outcome
	// A Trade that was served tells all that the origin has drawn, what is left in the pool,
	// and the most that the other replicas hold, by what they last said.
	Drawn, Left, Elsewhere int64
	// Generation is that of the pool which gave it.
	Generation int
}

// IsDebit reports a spend that was served.
func (v Verdict) IsDebit() bool { return v.Kind == Spend && v.Outcome == node.Served }

func (v *Verdict) code(c *varint.Coder) {
	codeKind(c, &v.Kind, &v.Generation)
	varint.Number(c, &v.Origin)
	varint.Number(c, &v.Op)
	varint.Number(c, &v.Outcome)
	if v.Kind == Trade {
		varint.Numbers(c, &v.Drawn, &v.Left, &v.Elsewhere)
	}
}
