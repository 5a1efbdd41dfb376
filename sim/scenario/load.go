package scenario

import (
	"bytes"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/charset"
	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

// Load reads the scenario file at path, and the data files that it names. Its
// error wraps an [*Error] for each mistake, up to twenty.
func Load(path string) (*Scenario, error) {
	data, mistake := input.ReadFile(path, maxScenarioBytes)
	if mistake != nil {
		return nil, refuseFile(path, mistake)
	}
	return Parse(path, data)
}

// Parse is like [Load] for a file that is already read. The name stands in
// messages, and the paths of data files are relative to its folder.
func Parse(name string, data []byte) (*Scenario, error) {
	if len(data) > maxScenarioBytes {
		return nil, refuseFile(name, input.TooLarge(maxScenarioBytes))
	}
	decoded, err := io.ReadAll(charset.Text(bytes.NewReader(data)))
	if err != nil {
		return nil, refuseFile(name, input.Unreadable(err))
	}
	text := yamltree.Plain(string(decoded))

	s := defaults
	s.Name = defaultName(name)
	r := reader{file: name, s: &s, failed: map[*node]bool{}, counters: input.Index{Fold: input.FoldName}}
	r.read(text)
	if r.errors.count > 0 {
		return nil, r.report(text)
	}
	return &s, nil
}

func refuseFile(path string, m *wording.Mistake) error {
	return &Error{Position: Position{File: path}, Cause: m.Cause, Remedy: m.Remedy}
}

// defaultName is the file's base name without its extension, made fit to be a name.
func defaultName(path string) string {
	base := filepath.Base(path)
	return wording.Shorten(strings.TrimSpace(wording.Printable(strings.TrimSuffix(base, filepath.Ext(base)))), maxNameBytes/4-1)
}

func refuseGarbled(scalar string) *wording.Mistake {
	if mistake := input.Garbled(scalar); mistake != nil {
		return wording.Wrong(mistake.Cause, "save the file as UTF-8") // a scenario cannot name its own encoding
	}
	return nil
}

func (r *reader) read(text string) {
	var mistakes []*wording.Mistake
	r.root, mistakes = yamltree.Parse(text, refuseGarbled)
	for _, m := range mistakes {
		r.failAt(Position{r.file, m.Line, m.Column}, m.Cause, m.Remedy)
	}
	if r.root == nil {
		return
	}
	// The keys of another version would only add noise.
	if version := r.root.Get("version"); version != nil {
		known := r.try(version, func() { versionForm.read(r, version, r.s) })
		if !known {
			return
		}
	}
	r.try(r.root, func() { scenarioKeys.read(r, r.root, r.s) })
	if r.root.Get("network") == nil {
		r.layOut(r.root.Get("replicas"), &defaultNetwork)
	}
	if r.names == nil {
		r.requireReplicas()
		return
	}
	r.settleCounters()
	r.settleCalendar()
	r.settleDuration()
	r.validate()
	r.settleSplit()
}

// requireReplicas reports that there are none, unless a mistake explains it.
func (r *reader) requireReplicas() {
	explained := r.root.Get("replicas") != nil || r.linksUnknown && r.root.Get("network").Get("file") != nil ||
		r.root.Kind != yamltree.Map && !r.root.Null ||
		slices.ContainsFunc(r.root.Entries, func(entry yamltree.Entry) bool {
			_, misspelled := wording.Nearest(entry.Key.Text, []string{"replicas"})
			return misspelled
		})
	if !explained || r.errors.count == 0 {
		r.fail(r.root, "replicas is missing", "add it, such as replicas: [a, b, c], or give a network.file")
	}
}
