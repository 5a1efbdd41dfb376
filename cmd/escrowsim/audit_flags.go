package main

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/analysis/audit"
	"github.com/escrowsim/escrowsim/internal/analysis/audit/logfile"
	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/timestamp"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

type auditFlags struct {
	rules   audit.Rules
	reading logfile.Options
	subject subject

	initial                     int64
	stock, periodStart, against string
	stockColumns                map[string]string
}

func (a *auditFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Int64Var(&a.initial, "initial", 0, "each counter's value before the log, or at the start of each --period (default 0)")
	flags.StringVar(&a.stock, "stock", "", "a `table` of such values, with the columns counter and amount")
	flags.Int64Var(&a.rules.Floor, "floor", 0, "the value that no counter may go below")
	flags.Func("period", "the counters begin anew this often by the calendar: a `length` such as 1m, 1d or 1mo", func(text string) (err error) {
		a.rules.Period, err = audit.ParsePeriod(text)
		return err
	})
	flags.StringVar(&a.periodStart, "period-start", "", "a `time` at which a period begins")
	flags.Func("skew", "the most by which the clocks in the logs differ: a `duration` such as 50ms", func(text string) (err error) {
		a.rules.Skew, err = quantity.ParseDuration(text)
		if err == nil && (a.rules.Skew < 0 || a.rules.Skew > audit.MaxLength) {
			return errors.New("give a time from 0 to a year")
		}
		return err
	})
	flags.StringVar(&a.against, "against", "", "run the log's orders through this `scenario`, and print both sets of figures")
	flags.StringVar(&a.subject.designFlag, "design", "", "with --against: the design to run, in place of the scenario's")
	flags.StringVar(&a.subject.policyFlag, "policy", "", "with --against: the policy, likewise")
	flags.Uint64Var(&a.subject.seed, "seed", 1, "with --against: the seed")
	flags.BoolVar(&a.subject.json, "json", false, "print one JSON object")
	a.addReading(cmd)
}

func (a *auditFlags) addReading(cmd *cobra.Command) {
	flags := cmd.Flags()
	r := &a.reading
	r.Amounts.Max = math.MaxInt64
	flags.Func("columns", "the log's own headers, as `pairs` like start=ts,amount=qty; nothing after = says that it has no such column", setPairs(&r.Columns, logfile.ColumnNames))
	flags.Func("values", "its own words for types and outcomes, as `pairs` like buy=spend,200=served", setPairs(&r.Values, nil))
	flags.Func("stock-columns", "the stock's own headers, as `pairs` like counter=sku,amount=on_hand", setPairs(&a.stockColumns, logfile.StockColumnNames))
	flags.Func("times", "the `style` of times that are in doubt: "+strings.Join(timestamp.StyleNames[1:], ", "), func(text string) error {
		style, err := choose(text, timestamp.StyleNames[1:])
		r.Times.Style = timestamp.Style(style + 1)
		return err
	})
	flags.Func("zone", "the `zone` of periods, and of times with no offset, such as Europe/Paris", func(text string) (err error) {
		r.Times.Zone, err = timestamp.ParseZone(text)
		return err
	})
	flags.Int64Var(&r.Amounts.Scale, "scale", 1, "the units in an amount of 1, such as 100 for money; --initial and --floor are in units")
	flags.Func("decimal", "the decimal `mark`, where it is in doubt: point or comma", func(text string) error {
		mark, err := choose(text, []string{"point", "comma"})
		r.Amounts.Decimal = quantity.Point + quantity.Mark(mark)
		return err
	})
	flags.Func("encoding", "the files' `encoding`, if not UTF-8, such as windows-1252", func(text string) (err error) {
		r.Encoding, err = input.ParseEncoding(text)
		return err
	})
}

func choose(text string, names []string) (int, error) {
	if place := slices.Index(names, strings.ToLower(text)); place >= 0 {
		return place, nil
	}
	return 0, fmt.Errorf("%s is unknown; %s", wording.Quote(text), wording.Suggest(text, names))
}

// setPairs reads a list like a=b,c=d, whose keys are among some names unless those are nil. The flag may be repeated.
func setPairs(pairs *map[string]string, names []string) func(string) error {
	return func(text string) error {
		if *pairs == nil {
			*pairs = map[string]string{}
		}
		for pair := range strings.SplitSeq(text, ",") {
			key, value, isPair := strings.Cut(pair, "=")
			key = strings.TrimSpace(key)
			if !isPair {
				return fmt.Errorf("%s has no =", wording.Quote(pair))
			}
			if names != nil {
				place, err := choose(key, names)
				if err != nil {
					return err
				}
				key = names[place]
			}
			(*pairs)[key] = strings.TrimSpace(value)
		}
		return nil
	}
}

// check refuses flags that would do nothing, or contradict each other.
func (a *auditFlags) check(cmd *cobra.Command) error {
	has := cmd.Flags().Changed
	a.reading.HasFirstValues = has("initial") || has("stock")
	a.reading.HasNoDurations = a.rules.Skew == 0 && !has("period") && !has("against")
	needs := map[string]string{"design": "against", "policy": "against", "seed": "against", "stock-columns": "stock"}
	for _, flag := range slices.Sorted(maps.Keys(needs)) {
		if has(flag) && !has(needs[flag]) {
			return fmt.Errorf("--%s needs --%s", flag, needs[flag])
		}
	}
	isInRange := func(value int64) bool { return -scenario.MaxTotal <= value && value <= scenario.MaxTotal }
	header, namesEnd := a.reading.Columns["end"]
	switch {
	case !isInRange(a.initial) || !isInRange(a.rules.Floor):
		return errors.New("--initial and --floor must be within 2^53 of zero")
	case has("initial") && a.initial < a.rules.Floor:
		return errors.New("--initial is below --floor")
	case a.reading.Amounts.Scale < 1:
		return errors.New("--scale must be above zero")
	case has("stock") && a.stock == "", has("against") && a.against == "":
		return errors.New("--stock and --against each name a file")
	case namesEnd && header == "":
		return errors.New("a log needs the column end")
	case has("period-start") && !has("period") && !has("against"):
		return errors.New("--period-start needs --period")
	}
	return nil
}
