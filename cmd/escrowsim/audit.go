package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/analysis/audit"
	"github.com/escrowsim/escrowsim/internal/analysis/audit/logfile"
	"github.com/escrowsim/escrowsim/internal/output/terminal"
	"github.com/escrowsim/escrowsim/internal/text/timestamp"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func auditCommand() *cobra.Command {
	var a auditFlags
	cmd := &cobra.Command{
		Use:   "audit LOG...",
		Short: "Find out from its logs whether a counter service oversold",
		Long: `audit reads what any counter service did: tables or JSON lines with one operation in a
row, or the journals of escrowd. Give the files of all replicas, in any order. It tells
whether a counter went below its floor, which keys took effect at two replicas, which
answers of sold_out were wrong, and what was lost.

  start, end              when it was asked and answered; or only end
  type, amount            spend, deposit or settle, and the units
  outcome                 served, refused, sold_out or unknown; without it, all were served
  counter, replica, key   optional; those under one key at one replica are one operation
  hold, limit, period     optional; how long a spend is held, and the terms of a quota

Unknown outcomes and --skew count in the service's favour. It exits 1 if a counter went
below its floor, but 3 if rows that are known to be missing may explain that.`,
		Example: `  escrowsim audit journals/*.jsonl --against shop.yaml
  escrowsim audit sales.csv --initial 500 --skew 50ms
  escrowsim audit api.jsonl --initial 1000 --period 1m --columns end=ts,counter=tenant,outcome=status,type=,amount= --values 200=served,429=sold_out`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usageError(cmd, errors.New("audit needs a log"))
			}
			return nil
		},
		RunE: a.run,
	}
	a.add(cmd)
	return cmd
}

func (a *auditFlags) run(cmd *cobra.Command, paths []string) error {
	if err := a.check(cmd); err != nil {
		return usageError(cmd, err)
	}
	if a.against != "" {
		if err := a.subject.load(cmd, []string{a.against}); err != nil {
			return err
		}
	}
	// Nearly all of the heap is operations, which the collector need not scan, and would else let double.
	defer debug.SetGCPercent(debug.SetGCPercent(10))
	ballast := make([]byte, 64<<20) // which is never touched, and spares a small history most collections
	defer runtime.KeepAlive(ballast)
	stock, err := a.readStock(cmd)
	if err != nil {
		return err
	}
	log, err := logfile.Read(cmd.Context(), paths, a.reading)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	if err := a.settleRules(cmd, log, stock); err != nil {
		return err
	}
	printNotes(cmd, log.Notes)
	result, err := audit.Check(cmd.Context(), &log.History, a.rules)
	if err != nil {
		return err
	}
	printNotes(cmd, result.Notes)
	var unsimulated error
	if a.against != "" {
		debug.SetGCPercent(100)
		unsimulated = a.simulate(cmd, log, result)
	}
	err = printResult(cmd, a.subject.json, result, func(t *terminal.Text, r *audit.Result) {
		t.Audit(r, terminal.AuditContext{StartsAtZero: a.rules.First == nil, IsJournal: log.IsJournal})
	})
	if unsimulated != nil && result.Verdict != sim.Pass { // whose exit code matters more
		cmd.PrintErrln(unsimulated)
	}
	return cmp.Or(err, exitFor(result.Verdict), unsimulated)
}

func printNotes(cmd *cobra.Command, notes []string) {
	const mostShown = 20
	for _, note := range notes[:min(len(notes), mostShown)] {
		cmd.PrintErrln("note:", note)
	}
	if len(notes) > mostShown {
		cmd.PrintErrf("note: %d more notes follow these\n", len(notes)-mostShown)
	}
}

func (a *auditFlags) readStock(cmd *cobra.Command) ([]scenario.Counter, error) {
	if a.stock == "" {
		return nil, nil
	}
	counters, notes, err := logfile.ReadStock(a.stock, a.stockColumns, a.reading)
	printNotes(cmd, notes)
	return counters, err
}

// settleRules takes what the flags leave open from the scenario, unless the log is a journal, whose counters start at 0.
func (a *auditFlags) settleRules(cmd *cobra.Command, log *logfile.Log, stock []scenario.Counter) (err error) {
	a.rules.Zone = log.Zone
	if a.periodStart != "" {
		a.rules.PeriodStart, err = readPeriodStart(a.periodStart, log)
	}
	if err != nil {
		return usageError(cmd, err)
	}
	sc := a.subject.file
	follows := sc != nil && !log.IsJournal
	if follows && !cmd.Flags().Changed("floor") {
		a.rules.Floor = sc.Floor
	}
	if follows && !cmd.Flags().Changed("period") && sc.Period > 0 {
		a.followPeriods(sc, log)
	}
	switch {
	case cmd.Flags().Changed("initial"):
		return log.SetFirstValues(&a.rules, a.stock, stock, &a.initial)
	case stock != nil:
		return log.SetFirstValues(&a.rules, a.stock, stock, nil)
	case !follows:
		return nil
	}
	log.Notes = append(log.Notes, "the counters start as those of "+a.against+" do; --initial or --stock says otherwise")
	if len(sc.Counters) > 0 && sc.Initial == sc.Floor { // as when it gives only a stock
		return log.SetFirstValues(&a.rules, a.against, sc.Counters, nil)
	}
	return log.SetFirstValues(&a.rules, a.against, sc.Counters, &sc.Initial)
}

func (a *auditFlags) followPeriods(sc *scenario.Scenario, log *logfile.Log) {
	a.rules.Period = audit.PeriodOf(sc)
	switch date, isDated := sc.DateAt(sc.Expiry()); {
	case a.rules.PeriodStart != nil:
	case isDated && log.Dated:
		a.rules.PeriodStart = new(time.Duration(date.UnixNano()))
		a.rules.Zone = cmp.Or(a.reading.Times.Zone, date.Location())
	case !isDated && !log.Dated:
		a.rules.PeriodStart = new(sc.Expiry())
	}
}

func readPeriodStart(text string, log *logfile.Log) (*time.Duration, error) {
	times := timestamp.Column{Zone: log.Zone}
	nanos, mistake := times.Read(text)
	if _, isDate := times.Date(nanos); mistake != nil || times.InDoubt() || isDate != log.Dated {
		return nil, fmt.Errorf("--period-start is %s; write it like 2024-03-01 15:43 or, if the log has elapsed times, like 90s", wording.Quote(text))
	}
	return new(time.Duration(nanos)), nil
}

func (a *auditFlags) simulate(cmd *cobra.Command, log *logfile.Log, into *audit.Result) error {
	s := &a.subject
	sc, compared, err := log.Scenario(cmd.Context(), s.file)
	if err != nil {
		return fmt.Errorf("--against %s: %w", a.against, err)
	}
	printNotes(cmd, sc.Notes)
	into.Compared = compared
	into.Simulated, err = sim.Run(cmd.Context(), sc, s.design, s.options())
	return s.locate(err)
}
