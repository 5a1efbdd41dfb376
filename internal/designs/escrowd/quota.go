package escrowd

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/member"
	"github.com/escrowsim/escrowsim/internal/text/timestamp"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// QuotaPeriod returns the period that requests name for a scenario's counters, which is "" if
// these never start again, or why no quota of the server is like them.
func QuotaPeriod(sc *scenario.Scenario) (string, error) {
	if sc.Period == 0 {
		return "", nil
	}
	period := sc.SpellPeriod()
	if _, err := member.ParsePeriod(period); err != nil {
		return "", fmt.Errorf("the period is %s, and that of a quota in escrowd is whole seconds, up to 366d, or months, up to 12mo", period)
	}
	if hasDeposits(sc) {
		return "", errors.New("the scenario has a period and deposits, and a quota in escrowd takes none; its limit can be raised instead")
	}
	if hasEmptyCounter(sc) {
		return "", errors.New("a counter starts each period at its floor, and the limit of a quota in escrowd is at least 1")
	}
	return period, nil
}

// OtherPeriods says how the server's periods, which follow the calendar in UTC, differ from those
// of a scenario with dates. It returns "" if they do not, or if the server has no such quota.
func OtherPeriods(sc *scenario.Scenario) string {
	period, err := member.ParsePeriod(sc.SpellPeriod())
	if _, isDated := sc.DateAt(0); err != nil || !isDated {
		return ""
	}
	for number := range sc.Periods() {
		start, end := sc.PeriodSpan(number + 1)
		begins, _ := sc.DateAt(start)
		ends, _ := sc.DateAt(end)
		if servers := period.End(begins).UTC(); !servers.Equal(ends) {
			return fmt.Sprintf("escrowd's periods follow the calendar in UTC, so period %d would end at %s, and not at %s; to simulate that, set period_start: %s",
				number+1, timestamp.Format(servers), timestamp.Format(ends), servers.Format(time.RFC3339))
		}
	}
	return ""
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
