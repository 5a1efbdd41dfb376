package tune

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/analysis/inventory"
	"github.com/escrowsim/escrowsim/internal/text/charset"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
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
	for _, entry := range dataFiles(doc.Root) {
		if path := moved(entry.Value.Text, from, to); path != entry.Value.Text {
			doc.Replace(entry, strconv.Quote(path))
		}
	}
	d := &Draft{to: to, text: []byte(doc.String())}
	if d.original, err = scenario.Parse(to, d.text); err != nil {
		return nil, fmt.Errorf("the paths of data files cannot be made to lead from %s; write it beside %s: %w", to, from, err)
	}
	return d, nil
}

func readDocument(path string) (*yamltree.Editor, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s cannot be read a second time, to be rewritten; save it as a file", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(charset.Text(bytes.NewReader(data)))
	if err != nil {
		return nil, err
	}
	doc, err := yamltree.Edit(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w; leave out -o, and make the changes by hand", path, err)
	}
	return doc, nil
}

// dataFiles returns the entries that give a path, and not a replica or a column that happens to be called file.
func dataFiles(n *yamltree.Node) (entries []yamltree.Entry) {
	for _, item := range n.Items {
		entries = append(entries, dataFiles(item)...)
	}
	for _, entry := range n.Entries {
		switch entry.Key.Text {
		case "file":
			entries = append(entries, entry)
		case "network", "stock", "workload", "faults", "outages":
			entries = append(entries, dataFiles(entry.Value)...)
		}
	}
	return entries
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
	doc, err := yamltree.Edit(string(d.text))
	if err != nil {
		return nil, err
	}
	// A flag may have overridden the file, so the result's changes need not be all.
	for _, change := range r.ChangesTo(d.original) {
		if change.Key == replicasKey {
			setBudgets(doc, change, r.advised.Replicas)
		} else {
			doc.Set(change.Key, change.Value, replicasKey)
		}
	}
	text := []byte(doc.String())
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
	sc = inventory.Content(sc)
	for _, choice := range []*scenario.Choice{&sc.Design, &sc.Policy} {
		choice.Name = strings.ToLower(choice.Name)
		if len(choice.Settings) == 0 {
			choice.Settings = nil
		}
	}
	if !slices.ContainsFunc(sc.Counters, func(c scenario.Counter) bool { return c.Initial != sc.Initial }) {
		sc.Split = nil // no counter is shared out by it
	}
	return sc
}

// setBudgets rewrites each in its place, beside its comment, if the file lists them plainly.
func setBudgets(doc *yamltree.Editor, all compare.Change, replicas []scenario.Replica) {
	budgets := make([]string, len(replicas))
	for i, replica := range replicas {
		budgets[i] = strconv.FormatInt(replica.Budget, 10)
	}
	if !doc.SetEach(all.Key, budgets) {
		doc.Set(all.Key, all.Value, "")
	}
}
