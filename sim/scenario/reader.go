package scenario

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/stock"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

// reader is the state of reading one scenario file. It goes on after a mistake,
// and keeps quiet about what only follows from one.
type reader struct {
	file string
	root *node
	s    *Scenario

	errors errorList
	// mistakes counts those reported, and those that follow from them.
	mistakes int
	// failed holds the values with a mistake in or below them.
	failed map[*node]bool
	// nodes holds where the file gives the elements of the Scenario's slices.
	nodes [listCount][]*node

	// names is nil until the replicas are known.
	names   []string
	indexes map[string]int
	// labels is the names, if they came from a data file.
	labels input.Labels
	// split has the weights of the key split.
	split []int64

	durationGiven, linksUnknown bool
	// periodStart is the value of that key, and ignoresDates says that it is a time in the run.
	periodStart  *node
	ignoresDates bool
	// waiting has the files of orders that are read, while the date of time 0 is not yet known.
	waiting []ordersFile
	// firstOrigin is the time 0 of the first file of orders.
	firstOrigin int64

	// counters and baskets are those of the files of orders so far, and uncounted is one that names no counter.
	counters  input.Index
	baskets   int32
	uncounted *node
	stock     *stock.File
	// respelled has the pairs of spellings, from different files, that count as one name.
	respelled [][2]string
}

func (r *reader) position(n *node) Position { return Position{r.file, n.Line, n.Column} }

func (r *reader) fail(n *node, cause, remedy string) { r.failAt(r.position(n), cause, remedy) }

func (r *reader) refuse(n *node, m *wording.Mistake) { r.fail(n, m.Cause, m.Remedy) }

// failAt reports a mistake once, however many aliases lead to it.
func (r *reader) failAt(at Position, cause, remedy string) {
	r.mistakes++
	e := Error{Position: at, Cause: cause, Remedy: remedy}
	if !slices.ContainsFunc(r.errors.first, func(earlier *Error) bool { return *earlier == e }) {
		r.errors.add(&e)
	}
}

// failQuietly fails the value being read, for a mistake that is reported elsewhere.
func (r *reader) failQuietly() { r.mistakes++ }

// failInData reports a mistake in the data file that n names; at n, if it is in no one line.
func (r *reader) failInData(n *node, m *wording.Mistake) {
	if m.Remedy == input.CheckPath {
		m.Remedy += ", which is relative to the scenario file"
	}
	if m.Line == 0 {
		r.fail(n, n.Text+": "+m.Cause, m.Remedy)
	} else {
		r.failAt(Position{r.dataPath(n), m.Line, m.Column}, m.Cause, m.Remedy)
	}
}

// failInTable reports the mistakes of the table that n names.
func (r *reader) failInTable(n *node, mistakes table.Mistakes) {
	for _, m := range mistakes.InNames {
		r.failAt(Position{r.file, m.Line, m.Column}, m.Cause, m.Remedy)
	}
	for _, m := range mistakes.InFile {
		r.failInData(n, m)
	}
}

// dataPath resolves the path that n gives, with either kind of slash.
func (r *reader) dataPath(n *node) string {
	path := filepath.FromSlash(strings.ReplaceAll(n.Text, `\`, "/"))
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(r.file), path)
}

// try reports whether read, which reads n, found no mistake.
func (r *reader) try(n *node, read func()) bool {
	before := r.mistakes
	read()
	if r.mistakes > before {
		r.failed[n] = true
	}
	return r.mistakes == before
}

func (r *reader) note(format string, args ...any) {
	r.s.Notes = append(r.s.Notes, wording.Printable(fmt.Sprintf(format, args...)))
}

func (r *reader) noteAbout(file string, notes []string) {
	for _, note := range notes {
		r.note("%s: %s", file, note)
	}
}

func (r *reader) wrongShape(n *node, wanted, remedy string) {
	found := [...]string{
		yamltree.Empty:  "nothing",
		yamltree.Scalar: wording.Quote(n.Text),
		yamltree.List:   "a list",
		yamltree.Map:    "keys and values",
	}[n.Kind]
	r.fail(n, "expected "+wanted+", found "+found, remedy)
}

// unknownKey reports a key, and returns the known one that was probably meant.
func (r *reader) unknownKey(key *node, known []string) (meant string) {
	if r.errors.overflowed() {
		r.failQuietly()
		return ""
	}
	if before, _, ok := strings.Cut(key.Text, ":"); ok && slices.Contains(known, before) {
		r.fail(key, "unknown key "+wording.Quote(key.Text), "put a space after the colon")
		return before
	}
	r.fail(key, "unknown key "+wording.Quote(key.Text), wording.Suggest(key.Text, known))
	meant, _ = wording.Nearest(key.Text, known)
	return meant
}

// items returns the items of a list, which may be left empty.
func (r *reader) items(n *node) []*node {
	if n.Kind != yamltree.List && !n.Null {
		r.wrongShape(n, "a list", "start each item with a dash and a space, or put them in [ ]")
	}
	return n.Items
}

// atMostOne returns the first of the keys that n has, and reports any other.
func (r *reader) atMostOne(n *node, keys ...string) (given string) {
	for _, entry := range n.Entries {
		switch name := entry.Key.Text; {
		case !slices.Contains(keys, name):
		case given == "":
			given = name
		default:
			r.fail(entry.Key, name+" cannot be given together with "+given, "keep one of them here")
		}
	}
	return given
}
