package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/analysis/inventory"
	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// subject is what a command simulates: a scenario file or the swarm's worlds,
// with the flags that all such commands share.
type subject struct {
	designFlag, policyFlag string
	row                    string // of a report, to run in place of the scenario's own choice
	seed                   uint64
	maxEvents              int64
	json                   bool
	exec                   execFlags
	part                   scenario.Part

	path   string
	file   *scenario.Scenario // nil for the swarm
	whole  *scenario.Scenario // the file with all its parts, if the flags picked one
	entry  designs.Entry
	design node.Design
	swarm  sim.Worlds // if there is no file
}

func (s *subject) addFlags(cmd *cobra.Command, seedUsage string) {
	flags := cmd.Flags()
	flags.Uint64Var(&s.seed, "seed", 1, seedUsage)
	flags.StringVar(&s.designFlag, "design", "", "the design to run, in place of the scenario's (see: escrowsim designs)")
	flags.StringVar(&s.policyFlag, "policy", "", "when budget moves, in place of the scenario's (see: escrowsim designs)")
	s.exec.addFlags(cmd)
	flags.Int64Var(&s.maxEvents, "max-events", 0, "end a longer run as inconclusive (default 1e9; with no scenario, 1e8, or 1e6 for --exec)")
	flags.BoolVar(&s.json, "json", false, "print one JSON object")
	_ = cmd.RegisterFlagCompletionFunc("design", completeDesigns)
}

// usualMaxEvents leaves a built-in design, which has no livelock to cut short, room for the rare world in
// which budget diffuses along a line of dozens.
func (s *subject) usualMaxEvents(hasScenario bool) int64 {
	switch {
	case hasScenario:
		return sim.DefaultMaxEvents
	case s.exec.command == "":
		return 100 * sim.SwarmMaxEvents
	}
	return sim.SwarmMaxEvents
}

// load reads the scenario, if there is one, and looks the design up.
func (s *subject) load(cmd *cobra.Command, args []string) error {
	if !cmd.Flags().Changed("max-events") {
		s.maxEvents = s.usualMaxEvents(len(args) > 0)
	}
	if s.maxEvents <= 0 {
		return usageError(cmd, errors.New("--max-events must be above zero"))
	}
	chosen := scenario.Choice{Name: cmp.Or(s.designFlag, "escrow")}
	if len(args) > 0 {
		var err error
		if s.file, err = scenario.Load(args[0]); err != nil {
			return err
		}
		s.path = args[0]
		if s.designFlag == "" {
			chosen = s.file.Design
		}
		s.file.Notes = append(s.file.Notes, inventory.Strains(s.file, max(s.maxEvents, sim.DefaultMaxEvents))...)
		for _, note := range s.file.Notes {
			cmd.PrintErrln("note:", note)
		}
	}
	choose := s.chooseBuiltIn
	if cmd.Flags().Changed("exec") || cmd.Flags().Changed("exec-timeout") {
		choose = s.startProgram
	}
	if err := choose(cmd, chosen); err != nil {
		return err
	}
	s.design = s.entry.Design
	if s.file != nil {
		s.override(s.file)
		s.noteOtherPeriods(cmd)
	} else {
		s.swarm = sim.SwarmFor(s.design)
	}
	if s.row != "" {
		if err := s.enterRow(cmd.Context()); err != nil {
			return err
		}
	}
	return s.narrow(cmd.Context())
}

// enterRow replaces the scenario by what a report runs for a row.
func (s *subject) enterRow(ctx context.Context) error {
	if s.file == nil {
		return errors.New("--row is a row of a scenario's report, so give its file")
	}
	bench := compare.NewBench(s.file, s.design)
	c, err := bench.Row(ctx, s.row)
	if err != nil {
		return err
	}
	s.file = c.Enter(bench.World)
	s.design = c.Design()
	return nil
}

// written returns the scenario without the choices that flags have overridden, which its file may not have.
func (s *subject) written() *scenario.Scenario {
	sc := *s.file
	if s.designFlag != "" {
		sc.Design = scenario.Choice{}
	}
	if s.policyFlag != "" {
		sc.Policy = scenario.Choice{}
	}
	return &sc
}

func (s *subject) chooseBuiltIn(cmd *cobra.Command, chosen scenario.Choice) (err error) {
	if s.entry, err = designs.Find(chosen.Name); err == nil {
		err = s.entry.CheckSettings(chosen.Settings)
	} else if chosen.Name == "custom" { // as package escrowtest names it
		err = errors.New("the design \"custom\" is that of the Go test which saved this file; run go test in its package, which replays the file and tells its story")
	} else if cmd.Flag("exec") != nil {
		err = fmt.Errorf("%w; or run your own with --exec", err)
	}
	if err != nil {
		return &scenario.Error{Position: chosen.At, Cause: err.Error()}
	}
	return nil
}

func (s *subject) override(sc *scenario.Scenario) *scenario.Scenario {
	if s.designFlag != "" || !strings.EqualFold(sc.Design.Name, s.entry.Name) {
		sc.Design = scenario.Choice{Name: s.entry.Name}
	}
	if s.policyFlag != "" && !strings.EqualFold(s.policyFlag, sc.Policy.Name) {
		sc.Policy = scenario.Choice{Name: strings.ToLower(s.policyFlag)}
	}
	return sc
}

// world implements [sim.Worlds].
func (s *subject) world(seed uint64) *scenario.Scenario {
	if s.file != nil {
		return s.file
	}
	return s.entry.Challenge(s.override(s.entry.Enter(s.swarm(seed), seed)), seed)
}

func (s *subject) options() sim.Options { return sim.Options{Seed: s.seed, MaxEvents: s.maxEvents} }

// locate says where to look if a design rejects what it was given.
func (s *subject) locate(err error) error {
	switch {
	case !errors.As(err, new(*sim.DesignError)):
		return err
	case s.file != nil:
		return &scenario.Error{Position: designs.Locate(s.file, err), Cause: err.Error()}
	case s.policyFlag == "":
		return fmt.Errorf("%w; the swarm draws every kind of cluster, so give a scenario file that the design can run", err)
	}
	return err
}

// command returns a command line that has the same subject.
func (s *subject) command(name string, seed uint64, more ...string) string {
	words := []string{name}
	if s.path != "" {
		words = append(words, asArgument(s.path))
	}
	if s.designFlag != "" {
		words = append(words, "--design", s.designFlag)
	}
	if s.policyFlag != "" {
		words = append(words, "--policy", s.policyFlag)
	}
	if s.row != "" {
		words = append(words, "--row", s.row)
	}
	if name != "sweep" { // which takes the whole
		words = append(words, partWords(s.part)...)
	}
	if s.maxEvents != s.usualMaxEvents(s.file != nil) {
		words = append(words, "--max-events", fmt.Sprint(s.maxEvents))
	}
	return s.commandLine(append(append(words, "--seed", fmt.Sprint(seed)), more...)...)
}

// commandLine returns a command line that runs the same program, if there is one.
func (s *subject) commandLine(words ...string) string {
	return commandLine(slices.Concat(words, s.exec.words())...)
}

// asArgument keeps a path from being read as a flag.
func asArgument(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}

var plainWord = regexp.MustCompile(`^([\w./:@%+,-]+|[\w/-]+:[\w./:@%+,=-]+|--counter=[\w./:@%+,-]+)$`)

// commandLine quotes words for a POSIX shell.
func commandLine(words ...string) string {
	line := "escrowsim"
	for _, word := range words {
		if wording.Escaped(word) != word {
			word = "$'" + wording.Escaped(strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(word)) + "'"
		} else if !plainWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		line += " " + word
	}
	return line
}
