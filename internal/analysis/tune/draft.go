package tune

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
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
	doc, err := readDocument(from)
	if err != nil {
		return nil, err
	}
	for _, entry := range doc.entriesNamed("file") {
		if path, isText := doc.resolve(entry.Value).(ast.ScalarNode); isText && isDataFile(doc.root, entry) {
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

func readDocument(path string) (*document, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s cannot be read a second time, to be rewritten; save it as a file", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseDocument(data)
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

// Adopt returns the file with what a result advises in it, once it has read that back. The verdict must be Pass.
func (d *Draft) Adopt(r *Result) ([]byte, error) {
	doc, err := parseDocument(d.text)
	if err != nil {
		return nil, err
	}
	// A flag may have overridden the file, so the result's changes need not be all.
	for _, change := range changedChoices(d.original, r.advised) {
		doc.set(change.Key, change.Value)
	}
	for _, change := range r.Changes {
		switch {
		case r.Outcome != Better:
		case change.Key == splitKey:
			doc.set(change.Key, change.Value)
		case change.Key == replicasKey:
			setBudgets(doc, change, r.advised.Replicas)
		}
	}
	text := doc.bytes()
	written, err := scenario.Parse(d.to, text)
	if err != nil {
		return nil, fmt.Errorf("%s is not written, since it would not load; make the changes by hand: %w", d.to, err)
	}
	advised := *r.advised
	advised.Name = d.original.Name // which may be that of the file
	if !reflect.DeepEqual(meaningOf(*written), meaningOf(advised)) {
		return nil, fmt.Errorf("%s is not written, since it would differ from what was checked; make the changes by hand", d.to)
	}
	return text, nil
}

// meaningOf leaves out of a scenario what only tells how and where it was written.
func meaningOf(sc scenario.Scenario) scenario.Scenario {
	for _, choice := range []*scenario.Choice{&sc.Design, &sc.Policy} {
		if choice.Name, choice.At = strings.ToLower(choice.Name), (scenario.Position{}); len(choice.Settings) == 0 {
			choice.Settings = nil
		}
	}
	sc.Sources, sc.Notes, sc.Script = nil, nil, slices.Clone(sc.Script)
	for i := range sc.Script {
		sc.Script[i].Source = scenario.Position{}
	}
	if logs := slices.Clone(sc.Faults.Logs()); logs != nil {
		for i := range logs {
			logs[i].Name = ""
		}
		sc.Faults.Outages = &logs
	}
	if !slices.ContainsFunc(sc.Counters, func(c scenario.Counter) bool { return c.Initial != sc.Initial }) {
		sc.Split = nil // no counter is shared out by it
	}
	return sc
}

// setBudgets rewrites each in its place, beside its comment, if the file lists them plainly.
func setBudgets(doc *document, all Change, replicas []scenario.Replica) {
	for _, listed := range doc.root.Values {
		budgets, isMap := bare(listed.Value).(*ast.MappingNode)
		if keyOf(listed) == all.Key && isMap && !slices.ContainsFunc(budgets.Values, func(entry *ast.MappingValueNode) bool { return entry.Key.IsMergeKey() }) {
			if anchor, isAnchored := listed.Value.(*ast.AnchorNode); isAnchored {
				doc.unshared[anchor] = true
			}
			for i, entry := range budgets.Values[:min(len(budgets.Values), len(replicas))] {
				doc.replace(entry, strconv.FormatInt(replicas[i].Budget, 10))
			}
			return
		}
	}
	doc.set(all.Key, all.Value)
}
