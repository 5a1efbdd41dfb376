package orders

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// maxPlaceValues is how many values of a replica column are remembered and
// counted one by one. A column of customers would otherwise fill the memory.
const maxPlaceValues = 10_000

// placer finds the replica for a cell of the replica column.
type placer struct {
	options *Options
	// keys are those of map, or else the replicas' names. Each leads to a replica.
	keys     []string
	replicas []int
	used     []bool
	// exact and folded index the keys; a folded spelling that two share has -1.
	exact, folded map[string]int

	seen map[string]*placedValue
	// uncounted is the rows that fell to otherwise with a value beyond maxPlaceValues.
	uncounted int
	unmapped  []*placedValue
}

type placedValue struct {
	Count
	replica int32
}

func newPlacer(options *Options) *placer {
	p := &placer{options: options, exact: map[string]int{}, folded: map[string]int{}, seen: map[string]*placedValue{}}
	if options.Map == nil {
		for replica, name := range options.Replicas {
			p.keys = append(p.keys, name)
			p.replicas = append(p.replicas, replica)
		}
	}
	for _, place := range options.Map {
		p.keys = append(p.keys, place.Key.Text)
		p.replicas = append(p.replicas, place.Value)
	}
	p.used = make([]bool, len(p.keys))
	for i, key := range p.keys {
		p.exact[key] = i
		if other, shared := p.folded[input.FoldValue(key)]; shared && (other < 0 || p.replicas[other] != p.replicas[i]) {
			i = -1
		}
		p.folded[input.FoldValue(key)] = i
	}
	return p
}

// place reports a value that has no replica at its first row only.
func (p *placer) place(cell string) (int32, *wording.Mistake) {
	if value, ok := p.seen[cell]; ok {
		value.Rows++
		return value.replica, nil
	}
	replica, isUnmapped, mistake := p.resolve(cell)
	if len(p.seen) < maxPlaceValues || mistake != nil {
		value := &placedValue{Count{strings.Clone(cell), 1}, int32(replica)}
		p.seen[value.Value] = value
		if isUnmapped {
			p.unmapped = append(p.unmapped, value)
		}
	} else if isUnmapped {
		p.uncounted++
	}
	return int32(replica), mistake
}

func (p *placer) resolve(cell string) (replica int, isUnmapped bool, mistake *wording.Mistake) {
	key, ok := p.exact[cell]
	if !ok {
		key, ok = p.folded[input.FoldValue(cell)]
	}
	if !ok && p.options.Map == nil {
		if matches := p.options.Labels.Match(cell); len(matches) == 1 {
			key = matches[0]
			ok = true
		} else if len(matches) > 1 {
			key = -1
			ok = true
		}
	}
	switch {
	case ok && key < 0:
		return 0, false, wording.Wrong(wording.Quote(cell)+" matches more than one replica", "add it to map, spelled just so")
	case ok:
		p.used[key] = true
		return p.replicas[key], false, nil
	case input.Garbled(cell) != nil:
		return 0, false, input.Garbled(cell)
	case p.options.Otherwise != nil:
		return *p.options.Otherwise, true, nil
	}
	cause := wording.Quote(cell) + " is no replica"
	remedy := "add a map from values to replicas, or otherwise"
	if p.options.Map != nil {
		cause = wording.Quote(cell) + " is not in map"
		remedy = "add it, or give a replica for all other values with otherwise"
	}
	if nearest, ok := wording.Nearest(cell, p.keys); ok {
		cause += ", though " + wording.Quote(nearest) + " is"
	}
	return 0, false, wording.Wrong(cause, remedy)
}

// isBlankUnmapped reports that an empty cell has no replica of its own.
func (p *placer) isBlankUnmapped() bool {
	_, mapped := p.folded[""]
	return !mapped
}

// unusedKeys returns the keys of map that no row had.
func (p *placer) unusedKeys() (unused []string) {
	for i := range p.options.Map {
		if !p.used[i] {
			unused = append(unused, p.keys[i])
		}
	}
	return unused
}

// unmappedCounts counts the values that fell to otherwise, most frequent first.
func (p *placer) unmappedCounts() (counts []Count) {
	for _, value := range p.unmapped {
		counts = append(counts, value.Count)
	}
	slices.SortFunc(counts, func(a, b Count) int { return cmp.Or(cmp.Compare(b.Rows, a.Rows), cmp.Compare(a.Value, b.Value)) })
	if p.uncounted > 0 {
		counts = append(counts, Count{fmt.Sprintf("(values after the first %d)", maxPlaceValues), p.uncounted})
	}
	return counts
}
