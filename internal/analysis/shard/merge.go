package shard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Merge reads the results of all the shards of one sweep, from files or folders
// in any order, and returns that of the whole. Its error names every
// shard that is missing or unfit.
func Merge(paths []string) (*Result, error) {
	var m merger
	for _, path := range paths {
		m.read(path)
	}
	slices.SortFunc(m.found, func(a, b stored) int {
		return cmp.Or(cmp.Compare(a.Shard.Index, b.Shard.Index), strings.Compare(a.path, b.path))
	})
	var parts []stored
	if len(m.found) > 0 {
		parts = m.choose(m.commonest())
	}
	if len(parts) == 0 || len(m.problems) > 0 || len(m.missing) > 0 {
		return nil, &m.refusal
	}
	whole := parts[0].Result
	for _, part := range parts[1:] {
		if whole.failedFast() {
			break
		}
		whole.Append(&part.SweepResult)
		for invariant, lines := range part.Shard.Advice {
			if whole.Shard.Advice[invariant] == nil {
				whole.Shard.Advice[invariant] = lines
			}
		}
	}
	whole.Shard.Shard = Whole
	return whole, nil
}

type merger struct {
	refusal
	found []stored
}

type stored struct {
	*Result
	path string
}

func (m *merger) read(path string) {
	files, err := filesOf(path)
	if err != nil {
		m.add(path, err.Error())
		return
	}
	for _, file := range files {
		results, err := readFile(file)
		if err != nil {
			m.add(file, err.Error())
		}
		for _, result := range results {
			if result.Shard.check() != nil {
				m.add(file, errEdited.Error())
				continue
			}
			m.found = append(m.found, stored{result, file})
		}
	}
}

// commonest returns a shard of the sweep that most shards are of, so that the odd ones out get the blame.
func (m *merger) commonest() stored {
	type sweep struct {
		Plan
		count int64
	}
	votes := map[sweep]int{}
	for _, s := range m.found {
		votes[sweep{s.Shard.Plan, s.Shard.Count}]++
	}
	return slices.MaxFunc(m.found, func(a, b stored) int {
		return votes[sweep{a.Shard.Plan, a.Shard.Count}] - votes[sweep{b.Shard.Plan, b.Shard.Count}]
	})
}

// choose returns the sound shards of the usual one's sweep, and notes what is wrong with the rest.
func (m *merger) choose(usual stored) (parts []stored) {
	m.count, m.command = usual.Shard.Count, usual.Shard.Command
	next := int64(0)
	for _, s := range m.found {
		differences := s.Shard.Plan.differences(usual.Shard.Plan)
		if s.Shard.Count != m.count {
			differences = append(differences, fmt.Sprintf("another number of shards (%d, not %d)", s.Shard.Count, m.count))
		}
		switch err := s.check(); {
		case len(differences) > 0:
			m.add(s.path, fmt.Sprintf("differs from %s: %s", usual.path, strings.Join(differences, " and ")))
		case err != nil:
			m.add(s.path, err.Error())
		case s.Shard.Index < next:
			m.add(s.path, fmt.Sprintf("shard %s is repeated, being also in %s; give it once", s.Shard.Shard, parts[len(parts)-1].path))
		default:
			m.miss(next, s.Shard.Index)
			parts = append(parts, s)
			next = s.Shard.Index + 1
		}
	}
	m.miss(next, m.count)
	return parts
}
