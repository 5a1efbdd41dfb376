package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/output/atomicfile"
)

// errIsInput refuses to write over a file that the command reads.
var errIsInput = errors.New("is read by this command, and would be lost; write to another file")

// checkOutputs refuses, before the work and not hours later, a file that cannot be
// written, that is an input, or that is named twice. It skips empty paths.
func checkOutputs(inputs []string, outputs ...string) error {
	for i, path := range outputs {
		isSame := func(other string) bool { return other != "" && isSameFile(path, other) }
		switch {
		case path == "":
			continue
		case path == "-":
			return errors.New("- does not stand for standard output here; name a file, or /dev/stdout")
		case slices.ContainsFunc(inputs, isSame):
			return fmt.Errorf("%s %w", path, errIsInput)
		case slices.ContainsFunc(outputs[:i], isSame):
			return fmt.Errorf("%s is named for two outputs; give each a file of its own", path)
		}
		if err := atomicfile.Probe(path); err != nil {
			return err
		}
	}
	return nil
}

// isSameFile reports that two paths lead to one regular file, which need not exist yet.
func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
	}
	a, errA = filepath.Abs(a)
	b, errB = filepath.Abs(b)
	return errA == nil && errB == nil && a == b
}

// inputs returns the scenario's file and its data files.
func (s *subject) inputs() []string {
	if s.file == nil {
		return nil
	}
	paths := []string{s.path}
	for _, source := range s.file.Sources {
		path := filepath.FromSlash(strings.ReplaceAll(source.File, `\`, "/"))
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(s.path), path)
		}
		paths = append(paths, path)
	}
	return paths
}

// makeFolder makes the folder that a flag names, if it names one.
func makeFolder(flag, path string) error {
	if path == "" {
		return nil
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return fmt.Errorf("%w; give %s a folder that can be written", err, flag)
	}
	if atomicfile.Probe(filepath.Join(path, ".probe")) != nil {
		return fmt.Errorf("%s cannot be written; give %s a folder that can", path, flag)
	}
	return nil
}
