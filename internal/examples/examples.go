// Package examples lists the scenarios that ship inside the binary.
package examples

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/scenarios"
)

// Default names the example for someone who is new.
const Default = "starter"

// Example is a scenario file.
type Example struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	Text    string `json:"-"`
}

// DataFile is a file that an example reads, and so needs beside it.
type DataFile struct {
	Name string
	Data []byte
}

// DataFiles returns the example's, in order of name.
func (e Example) DataFiles() (files []DataFile) {
	names, _ := fs.Glob(scenarios.Files, e.Name+"-*.csv")
	for _, name := range names {
		data, _ := scenarios.Files.ReadFile(name)
		files = append(files, DataFile{name, data})
	}
	return files
}

// All returns the examples: the default, and then the others by name.
func All() []Example {
	var all []Example
	files, _ := fs.Glob(scenarios.Files, "*.yaml") // embedded files cannot fail to be read
	for _, file := range files {
		text, _ := scenarios.Files.ReadFile(file)
		next := Example{strings.TrimSuffix(file, ".yaml"), firstSentence(string(text)), string(text)}
		if next.Name == Default {
			all = slices.Insert(all, 0, next)
		} else {
			all = append(all, next)
		}
	}
	return all
}

// Find returns an example by its name, or by its path in the repository.
func Find(name string) (Example, error) {
	bare := strings.TrimSuffix(strings.ToLower(path.Base(filepath.ToSlash(name))), ".yaml")
	var names []string
	for _, example := range All() {
		if example.Name == bare {
			return example, nil
		}
		names = append(names, example.Name)
	}
	return Example{}, fmt.Errorf("there is no example %s; %s", wording.Quote(name), wording.Suggest(bare, names))
}

// firstSentence returns that of the opening comment, without its full stop.
func firstSentence(text string) string {
	var words []string
	for line := range strings.Lines(text) {
		comment, ok := strings.CutPrefix(line, "# ")
		if !ok {
			break
		}
		words = append(words, strings.Fields(comment)...)
	}
	sentence, _, _ := strings.Cut(strings.Join(words, " ")+" ", ". ")
	return strings.TrimSpace(sentence)
}
