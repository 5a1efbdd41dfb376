package clusterfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

// reader walks a file's YAML, and goes on after a mistake. It never shows a line of the
// file, in case a secret was pasted there.
type reader struct {
	path     string
	mistakes []error
}

const maxMistakes = 20

// failAt leaves out the place if line is 0.
func (r *reader) failAt(line, column int, text string) {
	place := r.path
	if line > 0 {
		place += fmt.Sprintf(":%d:%d", line, column)
	}
	if len(r.mistakes) < maxMistakes {
		r.mistakes = append(r.mistakes, errors.New(wording.Printable(place+": "+text)))
	}
}

func (r *reader) fail(n *yamltree.Node, format string, args ...any) {
	r.failAt(n.Line, n.Column, fmt.Sprintf(format, args...))
}

// parse returns nil after a mistake.
func (r *reader) parse(text string) *yamltree.Node {
	root, mistakes := yamltree.Parse(yamltree.Plain(text), nil)
	for _, m := range mistakes {
		r.failAt(m.Line, m.Column, m.Error())
	}
	switch {
	case len(mistakes) > 0:
		return nil
	case root.Kind == yamltree.Empty:
		r.failAt(0, 0, "the file is empty; escrowd init writes one to start from")
		return nil
	}
	return root
}

// keys holds the reader of each key of a mapping.
type keys map[string]func(*yamltree.Node)

func (r *reader) mapping(n *yamltree.Node, known keys, required ...string) {
	names := slices.Sorted(maps.Keys(known))
	if n.Kind != yamltree.Map && !n.Null {
		r.fail(n, "expected keys and values; write key: value, with a space after the colon")
		return
	}
	var given []string
	for _, entry := range n.Entries {
		name := entry.Key.Text
		if read := known[name]; read != nil {
			read(entry.Value)
		} else {
			r.fail(entry.Key, "unknown key %s; %s", wording.Quote(name), suggestKey(name, names))
			name, _ = wording.Nearest(name, names)
		}
		given = append(given, name)
	}
	if len(n.Entries) > 0 {
		n = n.Entries[0].Key
	}
	for _, name := range required {
		if !slices.Contains(given, name) {
			r.fail(n, "%s is missing; add it", name)
		}
	}
}

func suggestKey(name string, known []string) string {
	if len(known) == 1 {
		return "the only key here is " + wording.Quote(known[0])
	}
	return wording.Suggest(name, known)
}

// durationUnder reads a section whose one key is a duration.
func (r *reader) durationUnder(key string, into *time.Duration, longest time.Duration) func(*yamltree.Node) {
	return func(n *yamltree.Node) {
		if _, err := quantity.ParseDuration(n.Text); err == nil {
			r.fail(n, "expected keys and values; write it like {%s: %s}", key, n.Text)
		} else {
			r.mapping(n, keys{key: r.duration(into, longest)})
		}
	}
}

func (r *reader) section(known keys, required ...string) func(*yamltree.Node) {
	return func(n *yamltree.Node) { r.mapping(n, known, required...) }
}

func (r *reader) items(n *yamltree.Node) []*yamltree.Node {
	if n.Kind != yamltree.List {
		r.fail(n, "expected a list; start each item with a dash and a space, or put them in [ ]")
	}
	return n.Items
}
