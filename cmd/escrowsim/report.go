package main

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/analysis/tune"
	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/output/atomicfile"
	"github.com/escrowsim/escrowsim/internal/output/chart"
	"github.com/escrowsim/escrowsim/internal/output/html"
	"github.com/escrowsim/escrowsim/internal/output/tables"
	"github.com/escrowsim/escrowsim/internal/output/terminal"
	"github.com/escrowsim/escrowsim/sim"
)

type comparison struct {
	batch
	compare          []string
	format, chartDir string
	details          bool

	report *compare.Report
	charts []chart.Chart // if the format or --charts needs them
}

var reportFormats = []string{"csv", "html", "json", "markdown", "text"}

func reportCommand() *cobra.Command {
	var c comparison
	cmd := &cobra.Command{
		Use:   "report SCENARIO",
		Short: "Compare designs and policies under the same demand and outages",
		Long: `Report runs a row for each design or policy over the same seeds, and says what
sales each lost, how long its clients waited, which safe row within the
scenario's limits to choose, and what would change that.

It exits 1 only if the scenario's expectations are not met. They apply to the
scenario's own design and policy or, if --compare leaves that out, to every row.`,
		Example: `  escrowsim report scenario.yaml
  escrowsim report scenario.yaml --compare escrow/static,leader,leader:primary=eu
  escrowsim report scenario.yaml --format markdown --charts charts > report.md`,
		Args: scenarioArgs(true),
		RunE: c.run,
	}
	c.addFlags(cmd, 30, "how many seeds to run for each row; if not given, a large catalogue and a row that is clearly beaten have fewer")
	flags := cmd.Flags()
	flags.StringSliceVar(&c.compare, "compare", nil,
		"the `rows`, each DESIGN[/POLICY][:SETTING=VALUE] (default: escrow under each policy, and its rivals)")
	flags.StringVar(&c.format, "format", "text", "one of "+strings.Join(reportFormats, ", "))
	flags.BoolVar(&c.details, "details", false, "print every table, and not only the first screen; other formats always do")
	flags.StringVar(&c.chartDir, "charts", "", "write SVG charts into this `folder`")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(reportFormats, cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("compare", cobra.FixedCompletions(slices.Sorted(slices.Values(compare.DefaultRows())), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (c *comparison) readFlags(cmd *cobra.Command) error {
	c.format = strings.ToLower(c.format)
	if c.json && !cmd.Flags().Changed("format") {
		c.format = "json"
	}
	switch {
	case !slices.Contains(reportFormats, c.format):
		return fmt.Errorf("unknown format %q; use one of %s", c.format, strings.Join(reportFormats, ", "))
	case c.json && c.format != "json":
		return fmt.Errorf("--json and --format %s ask for different output; give one", c.format)
	case cmd.Flags().Changed("compare") && len(c.compare) == 0:
		return errors.New("--compare names no row")
	}
	return c.checkFlags(cmd)
}

func (c *comparison) run(cmd *cobra.Command, args []string) error {
	if err := c.readFlags(cmd); err != nil {
		return usageError(cmd, err)
	}
	if err := c.load(cmd, args); err != nil {
		return err
	}
	if err := makeFolder("--charts", c.chartDir); err != nil {
		return err
	}
	if err := c.simulate(cmd, c.format == "html" || c.chartDir != ""); err != nil {
		return err
	}
	if c.format == "csv" || c.format == "json" { // which nobody reads as prose
		for _, sentence := range slices.Concat(tables.Findings(c.report), c.report.Hinges, c.report.Assumptions) {
			cmd.PrintErrln("note:", sentence)
		}
	}
	// The report is printed even if a chart cannot be written, since it took long to get.
	return cmp.Or(errors.Join(c.print(cmd), c.writeCharts()), exitFor(c.report.Verdict))
}

func (c *comparison) print(cmd *cobra.Command) error {
	switch c.format {
	case "markdown":
		_, err := io.WriteString(cmd.OutOrStdout(), tables.Markdown(c.report, c.charts, filepath.ToSlash(c.chartDir)))
		return err
	case "csv":
		return tables.WriteCSV(cmd.OutOrStdout(), c.report)
	case "html":
		return html.WriteReport(cmd.OutOrStdout(), c.file, c.report, c.charts)
	}
	write := (*terminal.Text).Report
	if c.details {
		write = (*terminal.Text).Details
	}
	return printResult(cmd, c.format == "json", c.report, write)
}

// commandLine returns the command that gives the same report.
func (c *comparison) commandLine(fitsSeeds bool) string {
	var words []string
	if !fitsSeeds {
		words = append(words, "--seeds", fmt.Sprint(c.report.Seeds))
	}
	if len(c.compare) > 0 {
		var list strings.Builder // the flag is read as CSV
		_ = csv.NewWriter(&list).WriteAll([][]string{c.compare})
		words = append(words, "--compare", strings.TrimSuffix(list.String(), "\n"))
	}
	return c.command("report", c.seed, words...)
}

// show returns the command that runs a row's counter or period, under the seed in which that lost most.
func (c *comparison) show(row *compare.Row, loss compare.Loss) string {
	one := c.subject
	one.part = loss.Part
	if !c.report.IsPlain(row) {
		one.row = row.Name
	}
	return one.command("run", loss.Seed)
}

// serveCommand returns the one that writes a scenario's cluster.
func serveCommand(path string) string {
	return "escrowd" + strings.TrimPrefix(commandLine("init", "--scenario", path), "escrowsim")
}

func (c *comparison) simulate(cmd *cobra.Command, withCharts bool) (err error) {
	defer runtime.KeepAlive(c.ballast())
	options := compare.Options{
		Compare: c.compare, FitSeeds: !cmd.Flags().Changed("seeds"),
		Sweep: sim.SweepOptions{First: c.seed, Seeds: c.seeds, Jobs: c.jobs, MaxEvents: c.maxEvents},
	}
	progress, erase := showProgress()
	defer erase()
	options.Progress = progress
	if c.report, err = compare.Run(cmd.Context(), c.file, c.design, options); err != nil {
		return err
	}
	c.report.Command = c.commandLine(options.FitSeeds)
	c.report.Show = c.show
	if advice := c.report.Recommended; advice != nil {
		written := c.written()
		if strings.EqualFold(written.Design.Name, designs.Server) { // which needs no change to be served
			written.Design = advice.Row.Candidate().Enter(written).Design
		}
		changes, doubt := tune.ChangesIn(c.path, written, advice.Row.Candidate())
		if doubt != "" {
			c.report.Assumptions = append(c.report.Assumptions, doubt)
		}
		advice.Server.Lead(changes, serveCommand(c.path))
	}
	if withCharts {
		c.charts, err = chart.All(cmd.Context(), c.report)
	}
	return err
}

func (c *comparison) writeCharts() error {
	if c.chartDir == "" {
		return nil
	}
	for _, drawn := range c.charts {
		if err := atomicfile.WriteBytes(filepath.Join(c.chartDir, drawn.File), drawn.SVG); err != nil {
			return err
		}
	}
	return nil
}
