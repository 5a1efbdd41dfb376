package tune

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Draft is the user's own scenario file, on its way to another path. Only the values that
// must change are rewritten, so its comments, its layout and its data files stay.
type Draft struct {
	to       string
	text     []byte // with the paths of data files as they lead from the new folder
	original *scenario.Scenario
}

// NewDraft reads a scenario file. It refuses one that it could not write, so call it before the search.
func NewDraft(from, to string) (*Draft, error) {
	if info, err := os.Stat(from); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s cannot be read a second time, to be rewritten; save it as a file", from)
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return nil, err
	}
	doc, err := parseDocument(data)
	if err != nil {
		return nil, err
	}
	for _, entry := range doc.entriesNamed("file") {
		if path, isText := bare(entry.Value).(ast.ScalarNode); isText && isDataFile(doc.root, entry) {
			if old := fmt.Sprint(path.GetValue()); moved(old, from, to) != old {
				doc.replace(entry, strconv.Quote(moved(old, from, to)))
			}
		}
	}
	d := &Draft{to: to, text: doc.bytes()}
	if d.original, err = scenario.Parse(to, d.text); err != nil {
		return nil, fmt.Errorf("the paths of data files cannot be made to lead from %s; write it beside %s: %w", to, from, err)
	}
	return d, nil
}

// isDataFile tells a path from a replica or a column that happens to be called file.
func isDataFile(root *ast.MappingNode, entry *ast.MappingValueNode) bool {
	var holds func(n ast.Node) bool
	holds = func(n ast.Node) bool {
		switch n := bare(n).(type) {
		case *ast.SequenceNode:
			return slices.ContainsFunc(n.Values, holds)
		case *ast.MappingNode:
			return slices.ContainsFunc(n.Values, func(inner *ast.MappingValueNode) bool {
				return inner == entry || slices.Contains([]string{"<<", "network", "stock", "workload", "faults", "outages"}, keyOf(inner)) && holds(inner.Value)
			})
		}
		return false
	}
	return holds(root)
}

// moved returns a path that leads from one scenario file where the given one did from another.
func moved(path, from, to string) string {
	local := filepath.FromSlash(strings.ReplaceAll(path, `\`, "/"))
	if filepath.IsAbs(local) || filepath.Dir(from) == filepath.Dir(to) {
		return path
	}
	target := filepath.Join(filepath.Dir(from), local)
	target = filepath.Join(resolved(filepath.Dir(target)), filepath.Base(target))
	relative, err := filepath.Rel(resolved(filepath.Dir(to)), target)
	// Past a symbolic link, ".." depends on how the folder was reached.
	leadsThere := resolved(filepath.Dir(filepath.Join(filepath.Dir(to), relative))) == filepath.Dir(target)
	passesRoot := strings.HasSuffix(relative, ".."+target)
	if err != nil || !leadsThere || passesRoot {
		return filepath.ToSlash(target)
	}
	return filepath.ToSlash(relative)
}

// resolved returns a folder's absolute path, with no symbolic link in it if it exists.
func resolved(folder string) string {
	if !filepath.IsAbs(folder) {
		working, _ := os.Getwd()
		folder = working + string(filepath.Separator) + folder // Join would drop a ".." before the links are followed
	}
	if followed, err := filepath.EvalSymlinks(folder); err == nil {
		return followed
	}
	return filepath.Clean(folder)
}

// Adopt returns the file with a result's pick in it, once it has read that back.
func (d *Draft) Adopt(r *Result) ([]byte, error) {
	doc, err := parseDocument(d.text)
	if err != nil {
		return nil, err
	}
	// A flag may have overridden the file, so the result's changes need not be all.
	for _, change := range changedChoices(d.original, r.picked) {
		doc.set(change.Key, change.Value)
	}
	if i := slices.IndexFunc(r.Changes, func(c Change) bool { return c.Key == splitKey }); i >= 0 {
		setBudgets(doc, r.Changes[i], r.picked)
	}
	text := doc.bytes()
	written, err := scenario.Parse(d.to, text)
	if err != nil {
		return nil, fmt.Errorf("%s is not written, since it would not load; make the changes by hand: %w", d.to, err)
	}
	if !isSameSetup(written, r.picked) {
		return nil, fmt.Errorf("%s is not written, since it would not give the pick; make the changes by hand", d.to)
	}
	return text, nil
}

// setBudgets writes the split or, where the file gives each replica its budget, those.
func setBudgets(doc *document, split Change, picked *scenario.Scenario) {
	var budgets *ast.MappingNode
	for _, entry := range doc.entriesNamed("replicas") {
		if mapping, isMap := bare(entry.Value).(*ast.MappingNode); isMap {
			budgets = mapping
		}
	}
	switch {
	case budgets == nil:
		doc.set(split.Key, split.Value)
	case len(budgets.Values) != len(picked.Replicas) || slices.ContainsFunc(budgets.Values, func(entry *ast.MappingValueNode) bool { return entry.Key.IsMergeKey() }):
		doc.set("replicas", byReplica(picked, func(i int) int64 { return picked.Replicas[i].Budget }))
	default:
		for i, entry := range budgets.Values {
			doc.replace(entry, strconv.FormatInt(picked.Replicas[i].Budget, 10))
		}
	}
}
