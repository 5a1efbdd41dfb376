package incidents

import (
	"slices"
	"strings"
	"unicode"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// maxUnknown keeps a column of free text from filling the memory.
const maxUnknown = 200

// names finds the replicas that a cell lists.
type names struct {
	labels input.Labels
	// exact and folded index the keys of map and the replicas' names. A folded spelling that two share has -1.
	exact, folded map[string]int
	all           []int
	unknown       []string
}

func newNames(o *Options) *names {
	n := &names{labels: o.Labels, exact: map[string]int{}, folded: map[string]int{}}
	for replica, name := range o.Replicas {
		n.exact[name] = replica
		n.all = append(n.all, replica)
		if _, shared := n.folded[input.FoldValue(name)]; shared {
			replica = -1
		}
		n.folded[input.FoldValue(name)] = replica
	}
	for _, entry := range o.Map {
		n.exact[entry.Key.Text], n.folded[input.FoldValue(entry.Key.Text)] = entry.Value, entry.Value
	}
	return n
}

// in tries the whole cell first, and then its parts between commas, since a name may hold spaces.
func (n *names) in(cell string) (replicas []int, mistake *wording.Mistake) {
	if mistake := input.Garbled(cell); mistake != nil {
		return nil, mistake
	}
	for _, part := range n.split(cell, func(r rune) bool { return strings.ContainsRune(",;|\n[]\"'", r) }) {
		for _, name := range n.split(strings.TrimSpace(part), unicode.IsSpace) {
			switch replica, found := n.find(name); {
			case found && replica < 0:
				return nil, wording.Wrong(wording.Quote(name)+" matches more than one replica", "add it to map")
			case found:
				replicas = append(replicas, replica)
			case strings.EqualFold(name, "global"):
				return n.all, nil
			case len(n.unknown) < maxUnknown && !slices.Contains(n.unknown, name):
				n.unknown = append(n.unknown, strings.Clone(name))
			}
		}
	}
	return replicas, nil
}

func (n *names) split(text string, separates func(rune) bool) []string {
	if _, whole := n.find(text); whole {
		return []string{text}
	}
	return strings.FieldsFunc(text, separates)
}

func (n *names) find(name string) (replica int, found bool) {
	replica, found = n.exact[name]
	if found {
		return replica, true
	}
	replica, found = n.folded[input.FoldValue(name)]
	if found || strings.EqualFold(name, "global") {
		return replica, found
	}
	if matches := n.labels.Match(name); len(matches) == 1 {
		return matches[0], true
	} else if len(matches) > 1 {
		return -1, true
	}
	return 0, false
}
