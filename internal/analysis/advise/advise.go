// Package advise says what each replica can spend under a partition, and which
// links matter most. docs/choosing.md defines its figures.
package advise

import (
	"context"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Version is the version of the JSON forms of [Advice] and [Cuts].
const Version = 1

// Subject is a moment in a run: after all that happens before At.
type Subject struct {
	Scenario *scenario.Scenario
	// Design must be a safe one, whose balances are budget that exists.
	Design  node.Design
	Options sim.Options
	At      time.Duration
	// start is that of the period, once At counts from it.
	start time.Duration
}

// Header says which moment a result is about.
type Header struct {
	Version  int           `json:"version"`
	Scenario string        `json:"scenario"`
	Design   string        `json:"design"`
	Policy   string        `json:"policy"`
	Seed     uint64        `json:"seed"`
	At       time.Duration `json:"at_ns"`
	// Part is the counter and the period that it is about, if there are several.
	Part scenario.Part `json:"part,omitzero"`
}

func (s Subject) header() Header {
	sc := s.Scenario
	return Header{Version, sc.Name, sc.Design.Name, sc.Policy.Name, s.Options.Seed, s.start + s.At, sc.Part}
}

// Advice is what a partition that begins at one moment, and does not end, leaves to spend.
type Advice struct {
	Header
	Groups   []Group   `json:"groups"`
	Replicas []Replica `json:"replicas"`
	SeedText uint64    `json:"seed_text,string"`
}

// Group is replicas that can still reach each other.
type Group struct {
	Replicas []string `json:"replicas"`
	// Ceiling is the most that all of them together can spend, without deposits.
	Ceiling int64 `json:"ceiling"`
	// InFlight is the part of Ceiling that is in no member's balance yet.
	InFlight int64 `json:"in_flight"`
	// Hearsay is the part of InFlight whose donor is not in the group. A member has
	// heard of it, but the receiver gets it only if that member passes the news on.
	Hearsay int64 `json:"hearsay"`
	// Lasts is the time until their demand exceeds Ceiling, or nil if it never does.
	Lasts *time.Duration `json:"lasts_ns"`
}

// Replica is one replica's part of an [Advice].
type Replica struct {
	Name string `json:"name"`
	// Group is an index in Groups.
	Group int `json:"group"`
	// Guaranteed is its own balance, and Ceiling is its group's.
	Guaranteed int64 `json:"guaranteed"`
	Ceiling    int64 `json:"ceiling"`
	// GuaranteedLasts is at its own demand, and CeilingLasts at its group's.
	GuaranteedLasts *time.Duration `json:"guaranteed_lasts_ns"`
	CeilingLasts    *time.Duration `json:"ceiling_lasts_ns"`
	// Down says that it is not running. Its figures are those that it restarts with.
	Down bool `json:"down"`
}

// Partition advises on a partition into sides. The replicas that are on none form one
// more, and a side falls into several groups if its own links do not connect it.
func Partition(ctx context.Context, s Subject, sides [][]int) (*Advice, error) {
	s, err := s.narrow(ctx)
	if err != nil {
		return nil, err
	}
	sc := s.Scenario
	groupOf, groups := findGroups(sc, sides)
	m, err := capture(ctx, s, groupOf)
	if err != nil {
		return nil, err
	}
	advice := &Advice{Header: s.header(), Groups: make([]Group, groups), SeedText: s.Options.Seed}
	balances := make([]int64, len(sc.Replicas))
	ceilings := make([]int64, groups)
	inFlight, hearsay := m.inFlight()
	for i := range sc.Replicas {
		group := &advice.Groups[groupOf[i]]
		balances[i] = m.mirror.Replicas[i].Balance
		group.Replicas = append(group.Replicas, sc.Replicas[i].Name)
		group.Ceiling += balances[i] + inFlight[i]
		group.InFlight += inFlight[i]
		group.Hearsay += hearsay[i]
		ceilings[groupOf[i]] = group.Ceiling
	}
	for g, lasts := range lifetimes(sc, s.At, ceilings, func(replica int) int { return groupOf[replica] }) {
		advice.Groups[g].Lasts = lasts
	}
	for i, lasts := range lifetimes(sc, s.At, balances, func(replica int) int { return replica }) {
		group := &advice.Groups[groupOf[i]]
		advice.Replicas = append(advice.Replicas, Replica{
			Name: sc.Replicas[i].Name, Group: groupOf[i], Guaranteed: balances[i], Ceiling: group.Ceiling,
			GuaranteedLasts: lasts, CeilingLasts: group.Lasts, Down: m.mirror.Replicas[i].Down(),
		})
	}
	return advice, nil
}

// ScriptedSides returns the sides of the script's partition at a time, or nil if it has none then.
func ScriptedSides(sc *scenario.Scenario, at time.Duration) [][]int {
	for _, step := range slices.Backward(sc.Script) {
		if step.At <= at && (step.Action == scenario.Partition || step.Action == scenario.Heal) {
			return step.Groups
		}
	}
	return nil
}

func findGroups(sc *scenario.Scenario, sides [][]int) (groupOf []int, groups int) {
	sideOf := make([]int, len(sc.Replicas))
	for i, side := range sides {
		for _, replica := range side {
			sideOf[replica] = i + 1
		}
	}
	p := newPieces(len(sc.Replicas))
	for _, link := range sc.Network.Links {
		if sideOf[link.A] == sideOf[link.B] {
			p.join(link.A, link.B)
		}
	}
	groupOf = make([]int, len(sc.Replicas))
	for replica := range groupOf {
		if first := p.first(replica); first == replica {
			groupOf[replica] = groups
			groups++
		} else {
			groupOf[replica] = groupOf[first]
		}
	}
	return groupOf, groups
}
