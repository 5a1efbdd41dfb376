package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/external"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// execFlags are --exec and --exec-timeout, with what they have started.
type execFlags struct {
	command, timeout string
	started          *execution // or nil
	// onFault, if set, is told of a fault that ends the command before it has a result.
	onFault func(failure sim.Failure, advice string) error
}

const defaultExecTimeout = "5s"

// addFlags also wraps the command's RunE, so that the program ends on every way out.
func (f *execFlags) addFlags(cmd *cobra.Command) {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if f.started != nil {
			return f.started.finish(err)
		}
		return err
	}
	cmd.Flags().StringVar(&f.command, "exec", "", "run your own design: a shell `command` that speaks the node protocol")
	cmd.Flags().StringVar(&f.timeout, "exec-timeout", defaultExecTimeout, "the real `time` that it may take to start, and for each reply")
}

func (f *execFlags) read() (timeout time.Duration, err error) {
	if strings.TrimSpace(f.command) == "" {
		return 0, errors.New("--exec needs a command, such as --exec 'python3 node.py'")
	}
	if timeout, err = quantity.ParseDuration(f.timeout); err != nil {
		return 0, fmt.Errorf("--exec-timeout: %w", err)
	}
	if timeout <= 0 {
		return 0, errors.New("--exec-timeout must be above zero")
	}
	return timeout, nil
}

// words returns the flags with which another command would run the same program.
func (f *execFlags) words() []string {
	switch {
	case f.started == nil:
		return nil
	case f.timeout == defaultExecTimeout:
		return []string{"--exec", f.command}
	}
	return []string{"--exec", f.command, "--exec-timeout", f.timeout}
}

// execution is a program, and the command that it serves.
type execution struct {
	*external.Program
	subject *subject
	cmd     *cobra.Command
	stdout  watchedWriter
}

type watchedWriter struct {
	io.Writer
	used bool
}

func (w *watchedWriter) Write(data []byte) (int, error) {
	w.used = true
	return w.Writer.Write(data)
}

// startProgram makes the subject's design the one that the program says it serves.
func (s *subject) startProgram(cmd *cobra.Command, asked scenario.Choice) error {
	timeout, err := s.exec.read()
	if err != nil {
		return usageError(cmd, err)
	}
	started, err := external.Start(cmd.Context(), external.Options{Command: s.exec.command, Design: strings.ToLower(asked.Name), Timeout: timeout})
	if err != nil {
		return fmt.Errorf("--exec: %w", err)
	}
	s.exec.started = &execution{started, s, cmd, watchedWriter{Writer: cmd.OutOrStdout()}}
	cmd.SetOut(&s.exec.started.stdout)
	if cmd.Name() == "shrink" { // which passes over the errors of single runs
		cmd.SetContext(started.Context())
	}
	if s.designFlag != "" && !strings.EqualFold(s.designFlag, started.Name()) {
		return fmt.Errorf("the program of --exec serves the design %s, not %s; leave --design out", started.Name(), s.designFlag)
	}
	// Under a built-in design's name, it meets the same worlds as that design.
	if s.entry, err = designs.Find(started.Name()); err != nil {
		s.entry = designs.Entry{Name: started.Name()}
	} else if strings.EqualFold(asked.Name, started.Name()) {
		if err := s.entry.CheckSettings(asked.Settings); err != nil {
			return &scenario.Error{Position: asked.At, Cause: err.Error()}
		}
	}
	s.entry.Design = started.Design
	return nil
}

// finish ends the program's processes. If the program ended the command, its
// fault takes the place of the command's error.
func (e *execution) finish(err error) error {
	cause := context.Cause(e.Context())
	e.Close()
	var fault *external.Fault
	switch {
	case errors.As(cause, new(*external.StartError)):
		return fmt.Errorf("--exec: %w", cause)
	case errors.As(cause, &fault):
	case errors.Is(err, external.ErrWornOut):
		fault = e.FirstFault()
	default:
		return err
	}
	invariant, advice := e.advise(fault)
	e.cmd.PrintErrf("FAIL  %s broke in seed %d at step %d: %s\n\n%s\n", invariant, fault.Seed, fault.Step, fault.Detail, advice)
	if e.stdout.used {
		return exitFor(sim.Fail)
	}
	var problems []error
	failure := sim.Failure{Seed: fault.Seed, Invariant: invariant, Step: fault.Step, Detail: fault.Detail, SeedText: fault.Seed}
	if e.subject.json {
		problems = append(problems, printJSON(e.cmd, map[string]any{"version": sim.ResultVersion, "verdict": sim.Fail, "failures": []sim.Failure{failure}}))
	}
	if onFault := e.subject.exec.onFault; onFault != nil {
		problems = append(problems, onFault(failure, advice))
	}
	return cmp.Or(errors.Join(problems...), exitFor(sim.Fail))
}

func (e *execution) advise(fault *external.Fault) (sim.Invariant, string) {
	s := e.subject
	switch fault.Kind {
	case external.Differed:
		return sim.Determinism, "A node's replies must follow from its own inputs since its start. Look for a clock, a random\n" +
			"number, the order of a hash table, or memory that replicas share or that outlives a start."
	case external.Hung:
		// A hang in shrinking, or after a sweep's result, may be in a scenario that the seed does not give.
		if fault.Step <= 1 || e.cmd.Name() == "shrink" || e.stdout.used {
			return sim.Contract, "A hang ends the command, since each repeat would wait as long."
		}
		before := *s
		before.maxEvents = fault.Step - 1
		return sim.Contract, "A hang ends the command. To see the steps before it:\n  " + before.command("replay", fault.Seed)
	}
	return sim.Contract, fmt.Sprintf("The sweep stopped, since more seeds would only be slow to show the same.\n"+
		"To see it step by step, and to shrink it:\n  %s\n  %s", s.command("replay", fault.Seed),
		s.command("shrink", fault.Seed, "--invariant", string(sim.Contract), "-o", s.entry.Name+"-contract.yaml"))
}
