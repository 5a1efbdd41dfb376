package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/escrowsim/escrowsim/internal/examples"
	"github.com/escrowsim/escrowsim/internal/output/atomicfile"
	"github.com/escrowsim/escrowsim/sim"
)

type initFlags struct {
	path              string
	force, list, json bool
}

func initCommand() *cobra.Command {
	var f initFlags
	cmd := &cobra.Command{
		Use:   "init [EXAMPLE]",
		Short: "Write a commented scenario to start from",
		Long: `Init writes scenario.yaml, with comments on how to add your own latencies and
orders. With the name of an example, it writes that one as EXAMPLE.yaml, with any
data files that it reads beside it.`,
		Example: `  escrowsim init
  escrowsim init --list
  escrowsim init flash-sale -o sale.yaml`,
		Args:              argsUpTo(1, "one example"),
		ValidArgsFunction: completeExamples,
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.list {
				return f.printList(cmd)
			}
			return f.write(cmd, args)
		},
	}
	cmd.Flags().StringVarP(&f.path, "output", "o", "", "the `file` to write, or - for standard output")
	cmd.Flags().BoolVar(&f.force, "force", false, "replace the file if it exists")
	cmd.Flags().BoolVar(&f.list, "list", false, "list the examples, and write nothing")
	cmd.Flags().BoolVar(&f.json, "json", false, "print one JSON object")
	return cmd
}

func (f *initFlags) printList(cmd *cobra.Command) error {
	if f.json {
		return printJSON(cmd, map[string]any{"version": sim.ResultVersion, "examples": examples.All()})
	}
	text := newText()
	width := 0
	for _, e := range examples.All() {
		width = max(width, len(e.Name))
	}
	for _, e := range examples.All() {
		text.Linef("%-*s  %s", width, e.Name, e.Summary)
	}
	return printText(cmd, text)
}

func (f *initFlags) write(cmd *cobra.Command, args []string) error {
	chosen, err := examples.Find(append(args, examples.Default)[0])
	if err != nil {
		return err
	}
	path := cmp.Or(f.path, "scenario.yaml")
	if f.path == "" && len(args) > 0 {
		path = chosen.Name + ".yaml"
	}
	if path == "-" {
		if len(chosen.DataFiles()) > 0 {
			cmd.PrintErrln("note: this example reads data files, which are written only with a scenario file")
		}
		_, err := io.WriteString(cmd.OutOrStdout(), chosen.Text)
		return err
	}
	written, err := f.writeFiles(path, chosen)
	if err != nil {
		return err
	}
	if f.json {
		return printJSON(cmd, map[string]any{"version": sim.ResultVersion, "example": chosen.Name, "file": path})
	}
	text := newText()
	text.Linef("Wrote %s.\n\nTo run it, and then to run it under many seeds:\n  %s\n  %s\n\nTo see what is read from it, after an edit:\n  %s", strings.Join(written, ", "),
		commandLine("run", asArgument(path)), commandLine("sweep", asArgument(path), "--seeds", "100"), commandLine("check", asArgument(path)))
	return printText(cmd, text)
}

// writeFiles writes nothing if the scenario exists, or a data file does with other content.
func (f *initFlags) writeFiles(path string, chosen examples.Example) (paths []string, err error) {
	if _, err := os.Lstat(path); err == nil && !f.force {
		return nil, fmt.Errorf("%s exists already; name another file with -o, or replace it with --force", path)
	}
	paths, contents := []string{path}, [][]byte{[]byte(chosen.Text)}
	for _, file := range chosen.DataFiles() {
		beside := filepath.Join(filepath.Dir(path), file.Name)
		if old, err := os.ReadFile(beside); err == nil && !bytes.Equal(old, file.Data) && !f.force {
			return nil, fmt.Errorf("%s exists already; write into another folder with -o, or replace it with --force", beside)
		}
		paths = append(paths, beside)
		contents = append(contents, file.Data)
	}
	for i, path := range paths {
		if err := atomicfile.WriteBytes(path, contents[i]); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func completeExamples(_ *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		for _, e := range examples.All() {
			names = append(names, cobra.CompletionWithDesc(e.Name, e.Summary))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
