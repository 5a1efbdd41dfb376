package main

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/escrowsim/escrowsim/cmd/escrowd/internal/stock"
	"github.com/escrowsim/escrowsim/internal/designs/escrowd"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/mesh"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// simulated is a scenario in the server's terms.
type simulated struct {
	name    string
	members []string
	keys    map[string]any
	// counters has at least one. If there is a period, they are quotas.
	counters []stock.Counter
	period   string
	// otherPeriods says how the server's periods differ from the scenario's, if they do.
	otherPeriods string
	isEven       bool
	floor        int64
}

// readSimulated refuses a scenario that no cluster of servers can be.
func readSimulated(path string) (*simulated, error) {
	sc, err := scenario.Load(path)
	if err != nil {
		return nil, err
	}
	if design := strings.ToLower(sc.Design.Name); design != "escrow" && design != "escrowd" {
		return nil, &scenario.Error{Position: sc.Design.At, Cause: "escrowd runs the design escrow, and not " + design, Remedy: "take the design out"}
	}
	s, err := translate(sc)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func translate(sc *scenario.Scenario) (*simulated, error) {
	config := sim.ConfigOf(sc)
	if _, err := escrowd.Design(config); err != nil {
		return nil, err
	}
	period, periodErr := escrowd.QuotaPeriod(sc)
	counters, namesErr := countersOf(sc)
	if err := errors.Join(periodErr, namesErr); err != nil {
		return nil, err
	}
	useMeanBudgets(config, counters)
	cluster, err := escrowd.Translate(config)
	if err != nil {
		return nil, err
	}
	return &simulated{
		name: sc.Name, members: config.Names, keys: cluster.Keys(), counters: counters, period: period, isEven: escrowd.SplitsEvenly(sc), floor: sc.Floor,
		otherPeriods: escrowd.OtherPeriods(sc),
	}, nil
}

// countersOf gives a scenario's only counter the name of the scenario.
func countersOf(sc *scenario.Scenario) (counters []stock.Counter, err error) {
	catalogue := *sc
	catalogue.Orders = nil // which ForCounter would go through for each
	if len(sc.Counters) == 0 {
		catalogue.Counters = []scenario.Counter{{Name: sc.Name, Initial: sc.Initial}}
	}
	for i, c := range catalogue.Counters {
		if c.Name == "" || len(c.Name) > mesh.MaxName || !utf8.ValidString(c.Name) || strings.ContainsFunc(c.Name, unicode.IsControl) {
			return nil, fmt.Errorf("%s cannot name a counter of escrowd, which takes 1 to %d bytes of UTF-8 text with no control characters", wording.Quote(c.Name), mesh.MaxName)
		}
		counter := stock.Counter{Name: c.Name}
		for _, replica := range catalogue.ForCounter(i).Replicas {
			counter.Budgets = append(counter.Budgets, replica.Budget)
		}
		counters = append(counters, counter)
	}
	return counters, nil
}

// useMeanBudgets is for the policy's defaults that follow the first budgets, as all counters share one policy.
func useMeanBudgets(config *node.Config, counters []stock.Counter) {
	for member := range config.Budgets {
		var sum int64
		for _, c := range counters {
			sum += c.Budgets[member]
		}
		config.Budgets[member] = sum / int64(len(counters))
	}
}

func (s *simulated) whatAPeriodMeans() string {
	text := "The scenario has a period, so a counter is a quota, and needs no stock. Periods follow the calendar, in UTC.\n"
	if s.otherPeriods != "" {
		text += s.otherPeriods + "\n"
	}
	if !s.isEven {
		text += "The members share a quota evenly, and the scenario does not: simulate it with split: even to see what they will do.\n"
	}
	if len(s.counters) > 1 {
		return text + "Each spend names the period and, as its limit, its counter's first value less the floor:\n"
	}
	return text + "Each spend names the limit and the period:\n"
}
