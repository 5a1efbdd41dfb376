// Package designs lists the designs that the command can run: the protocol of
// package replica, its rivals, and variants that each break one of its rules.
package designs

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/designs/escrowd"
	"github.com/escrowsim/escrowsim/internal/designs/leader"
	"github.com/escrowsim/escrowsim/internal/designs/lease"
	"github.com/escrowsim/escrowsim/internal/designs/naive"
	"github.com/escrowsim/escrowsim/internal/designs/optimistic"
	"github.com/escrowsim/escrowsim/internal/designs/pool"
	"github.com/escrowsim/escrowsim/internal/designs/raft"
	"github.com/escrowsim/escrowsim/internal/designs/reservation"
	"github.com/escrowsim/escrowsim/internal/designs/standby"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Entry is a design with its description.
type Entry struct {
	Name    string      `json:"name"`
	Safe    bool        `json:"safe"`
	Summary string      `json:"summary"`
	Design  node.Design `json:"-"`
	// Settings names those that a scenario may give the design.
	Settings []string `json:"-"`
	// AllPolicies is set if it has every policy of package replica, and not only
	// on-demand and static.
	AllPolicies bool `json:"-"`
	// NoBudgets is set if it does not split the counter, so that no policy bears on it.
	NoBudgets bool `json:"-"`
	// Pooled is set if its nodes are each a [node.Pooler], so that balances do not bound what it can sell.
	Pooled bool `json:"-"`

	seating seating
}

// Server is the name of the design that runs the code of escrowd.
const Server = "escrowd"

// All returns the designs, the safe ones first.
func All() []Entry { return slices.Clone(entries) }

var entries = []Entry{
	{
		Name: "escrow", Safe: true, Design: replica.Design, AllPolicies: true,
		Summary: "each replica writes only its own row of growing totals, and stores before it tells",
	},
	{
		Name: Server, Safe: true, Design: escrowd.Design, Settings: escrowd.Settings(), AllPolicies: true,
		Summary: "escrow, inside the very code of the server: its rounds, greetings, identities and keys",
	},
	{
		Name: "reservation", Safe: true, Design: reservation.Design(reservation.AwaitCancel),
		Summary: "two-phase transfers; the donor takes one back only after the receiver has durably cancelled it",
	},
	{
		Name: "leader", Safe: true, Design: leader.Design, Settings: []string{leader.PrimarySetting}, NoBudgets: true,
		seating: seating{leader.PrimarySetting, leader.NewGroup},
		Summary: "one primary holds the whole counter and decides every request, with no failover",
	},
	{
		Name: "raft", Safe: true, Design: raft.Design, Settings: []string{pool.LeaderSetting, raft.VotersSetting}, NoBudgets: true, Pooled: true,
		seating: seatVoters,
		Summary: "an elected leader decides every request, once a majority of the voters has stored it",
	},
	{
		Name: "lease", Safe: true, Design: lease.Design, Settings: []string{pool.LeaderSetting, raft.VotersSetting, lease.WindowSetting}, NoBudgets: true, Pooled: true,
		seating: seatVoters,
		Summary: "the counter is in raft; each replica draws a second of its demand, and hands back what lies idle",
	},
	{
		Name: "leader-async", Design: standby.Design, Settings: []string{pool.LeaderSetting, standby.Setting}, NoBudgets: true,
		seating: seating{pool.LeaderSetting, standby.NewGroup},
		Summary: "a leader answers first and copies to a standby later; the standby takes over if it falls silent",
	},
	{
		Name: "optimistic", Design: optimistic.Design, NoBudgets: true,
		Summary: "each replica spends by its own view of the whole counter, and sees an overdraft only on merging",
	},
	{
		Name: "reservation-timeout", Design: reservation.Design(reservation.TakeBack),
		Summary: "two-phase transfers; the donor takes one back on its timeout alone",
	},
	{
		Name: "naive-lww", Design: naive.Design(naive.LastWriteWins),
		Summary: "a borrower reads the donor's budget and writes it back lower; the last write wins",
	},
	{
		Name: "naive-max", Design: naive.Design(naive.Max),
		Summary: "the same mutable budgets, merged by max",
	},
	{
		Name: "naive-sum", Design: naive.Design(naive.Sum),
		Summary: "the same mutable budgets, merged by raw sum",
	},
	{
		Name: "naive-fork", Design: naive.Design(naive.Fork),
		Summary: "the same mutable budgets in a multi-value register; the conflict shows as a fork, too late",
	},
	{
		Name: "borrower-writes", Design: wrap(newBorrowerWrites), AllPolicies: true,
		Summary: "escrow, but a borrower raises the total in the donor's row itself",
	},
	{
		Name: "answer-before-sync", Design: wrap(newAnswerBeforeSync), AllPolicies: true,
		Summary: "escrow, but answers leave before the change is on disk",
	},
	{
		Name: "send-before-sync", Design: wrap(newSendBeforeSync), AllPolicies: true,
		Summary: "escrow, but messages leave before the change is on disk",
	},
	{
		Name: "add-deltas", Design: wrap(newAddDeltas), AllPolicies: true,
		Summary: `escrow, but a transfer says "+20" in place of the total`,
	},
	{
		Name: "reuse-identity", Design: wrap(newReuseIdentity), AllPolicies: true,
		Summary: "escrow, but a restored or wiped replica keeps its identity",
	},
}

// Find returns the design with a name, in any letter case.
func Find(name string) (Entry, error) {
	var names []string
	for _, entry := range All() {
		if strings.EqualFold(entry.Name, name) {
			return entry, nil
		}
		names = append(names, entry.Name)
	}
	return Entry{}, fmt.Errorf("unknown design %q; use one of %s", name, strings.Join(names, ", "))
}

// CheckSettings refuses a setting that the design does not have.
func (e Entry) CheckSettings(settings map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		switch {
		case len(e.Settings) == 0:
			return fmt.Errorf("design %s has no settings; give its name alone", e.Name)
		case !slices.Contains(e.Settings, name):
			return fmt.Errorf("design %s has no setting %q; use %s", e.Name, name, strings.Join(e.Settings, " or "))
		}
	}
	return nil
}

// Locate returns the line of a scenario that a design's error is about, if it names a setting.
func Locate(sc *scenario.Scenario, err error) (at scenario.Position) {
	if rejected, named := errors.AsType[*node.SettingError](err); named {
		choice, _, _ := strings.Cut(rejected.Setting, ".")
		at = map[string]scenario.Position{"design": sc.Design.At, "policy": sc.Policy.At}[choice]
	}
	return at
}
