package escrowd

import (
	"errors"
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/member"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// QuotaPeriod returns the period that requests name for a scenario's counters, which is "" if
// these never start again, or why no quota of the server is like them.
func QuotaPeriod(sc *scenario.Scenario) (string, error) {
	if sc.Period == 0 {
		return "", nil
	}
	period := quantity.FormatDuration(sc.Period)
	if _, err := member.ParsePeriod(period); err != nil {
		return "", fmt.Errorf("the period is %s, and that of a quota in escrowd is whole seconds, up to 366d", period)
	}
	if hasDeposits(sc) {
		return "", errors.New("the scenario has a period and deposits, and a quota in escrowd takes none; its limit can be raised instead")
	}
	if hasEmptyCounter(sc) {
		return "", errors.New("a counter starts each period at its floor, and the limit of a quota in escrowd is at least 1")
	}
	return period, nil
}

func hasEmptyCounter(sc *scenario.Scenario) bool {
	if len(sc.Counters) == 0 {
		return sc.Initial == sc.Floor
	}
	return slices.ContainsFunc(sc.Counters, func(c scenario.Counter) bool { return c.Initial == sc.Floor })
}

func hasDeposits(sc *scenario.Scenario) bool {
	return slices.ContainsFunc(sc.Streams, func(s scenario.Stream) bool { return s.Deposit }) ||
		slices.ContainsFunc(sc.Orders, func(o scenario.Order) bool { return o.Deposit }) ||
		slices.ContainsFunc(sc.Script, func(s scenario.Step) bool { return s.Action == scenario.Deposit })
}

// SplitsEvenly reports whether the first budgets are as a quota's shares, but for rounding.
func SplitsEvenly(sc *scenario.Scenario) bool {
	var budgets []int64
	for _, replica := range sc.Replicas {
		budgets = append(budgets, replica.Budget)
	}
	isSame := sc.Split == nil || slices.Min(sc.Split) == slices.Max(sc.Split)
	return isSame && slices.Max(budgets)-slices.Min(budgets) <= 1
}
