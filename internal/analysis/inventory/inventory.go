// Package inventory sums up a scenario, so that its author can see that it was read as meant.
package inventory

import (
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Version is that of an Inventory's JSON.
const Version = 1

// Inventory is what escrowsim check prints.
type Inventory struct {
	Version  int           `json:"version"`
	Scenario string        `json:"scenario"`
	Design   string        `json:"design"`
	Policy   string        `json:"policy"`
	Initial  int64         `json:"initial"`
	Floor    int64         `json:"floor"`
	Duration time.Duration `json:"duration_ns"`
	Replicas []string      `json:"replicas"`
	Network
	Streams int `json:"streams"`
	Orders  int `json:"orders"`
	Steps   int `json:"steps"`
	// Units has an entry for each replica, in order.
	Units []Units           `json:"units"`
	Files []scenario.Source `json:"files"`
	Notes []string          `json:"notes"`
	// Clients is nil if they never try again.
	Clients *Clients `json:"clients,omitempty"`
	// Catalogue is nil if there is one counter.
	Catalogue *Catalogue    `json:"catalogue,omitempty"`
	Baskets   int           `json:"baskets,omitempty"`
	Period    time.Duration `json:"period_ns,omitempty"`
	Periods   int64         `json:"periods,omitempty"`
	// PeriodName is like 10m or 1mo. FirstPeriodEnd is a time in the run, with its date if periods follow the calendar.
	PeriodName         string        `json:"period,omitempty"`
	FirstPeriodEnd     time.Duration `json:"first_period_end_ns,omitempty"`
	FirstPeriodEndDate time.Time     `json:"first_period_end,omitzero"`
	Holds              []Hold        `json:"holds,omitempty"`
	// Hinges says in sentences what may decide any comparison on the scenario.
	Hinges []string `json:"hinges"`
}

// Catalogue sums up many counters.
type Catalogue struct {
	Counters int `json:"counters"`
	// Ordered counts those that some order names.
	Ordered int `json:"ordered"`
	// Stock is the sum of their first values, which are from Least to Most.
	Stock int64 `json:"stock"`
	Least int64 `json:"min_initial"`
	Most  int64 `json:"max_initial"`
}

// Clients is how clients try again, with the defaults filled in.
type Clients struct {
	Retries  int           `json:"retries"`
	Shortest time.Duration `json:"min_backoff_ns"`
	Longest  time.Duration `json:"max_backoff_ns"`
	Failover string        `json:"failover"`
}

// Units is what one replica starts with, and what reaches it from all demand.
// A stream counts its mean, and a spend of all counts nothing.
type Units struct {
	Replica   string `json:"replica"`
	Budget    int64  `json:"budget"`
	Requested int64  `json:"requested"`
	Deposited int64  `json:"deposited"`
	// Out is the share of a mean run for which it is cut off or down.
	Out float64 `json:"out"`
}

// Of sums up a valid scenario.
func Of(sc *scenario.Scenario) *Inventory {
	inv := &Inventory{
		Version: Version, Scenario: sc.Name, Design: sc.Design.Name, Policy: sc.Policy.Name,
		Initial: sc.Initial, Floor: sc.Floor, Duration: sc.Duration, Network: networkOf(sc),
		Period: sc.Period, Periods: sc.Periods(), Holds: holdsOf(sc),
		Streams: len(sc.Streams), Orders: len(sc.Orders), Steps: len(sc.Script),
		Files: append([]scenario.Source{}, sc.Sources...), Notes: append([]string{}, sc.Notes...),
	}
	if c := sc.Clients; c.Retries > 0 {
		inv.Clients = &Clients{c.Retries, c.Backoff.Min, c.Backoff.Max, c.Failover.String()}
	}
	if sc.Period > 0 {
		inv.PeriodName = sc.SpellPeriod()
		inv.FirstPeriodEnd = sc.Expiry()
		inv.FirstPeriodEndDate, _ = sc.DateAt(sc.Expiry())
	}
	inv.Catalogue = catalogueOf(sc)
	for _, replica := range sc.Replicas {
		inv.Replicas = append(inv.Replicas, replica.Name)
		inv.Units = append(inv.Units, Units{Replica: replica.Name, Budget: replica.Budget})
	}
	for _, stream := range sc.Streams {
		mean := stream.MeanUnits()
		for _, replica := range stream.Replicas {
			inv.Units[replica].add(mean, stream.Deposit)
		}
	}
	for _, order := range sc.Orders {
		inv.Units[order.Replica].add(order.Amount, order.Deposit)
		inv.Baskets = max(inv.Baskets, int(order.Basket))
	}
	for _, step := range sc.Script {
		if (step.Action == scenario.Spend || step.Action == scenario.Deposit) && step.Amount != scenario.All {
			inv.Units[step.Replica].add(step.Amount, step.Action == scenario.Deposit)
		}
	}
	for replica, share := range sharesOut(sc) {
		inv.Units[replica].Out = share
	}
	inv.Hinges = Hinges(sc, inv.Units, nil)
	return inv
}

func catalogueOf(sc *scenario.Scenario) *Catalogue {
	if len(sc.Counters) == 0 {
		return nil
	}
	c := &Catalogue{Counters: len(sc.Counters), Least: sc.Counters[0].Initial, Most: sc.Counters[0].Initial}
	for _, counter := range sc.Counters {
		c.Stock += counter.Initial
		c.Least = min(c.Least, counter.Initial)
		c.Most = max(c.Most, counter.Initial)
	}
	ordered := make([]bool, len(sc.Counters))
	for _, order := range sc.Orders {
		if !ordered[order.Counter] {
			ordered[order.Counter] = true
			c.Ordered++
		}
	}
	return c
}

func (u *Units) add(units int64, deposit bool) {
	if deposit {
		u.Deposited += units
	} else {
		u.Requested += units
	}
}
