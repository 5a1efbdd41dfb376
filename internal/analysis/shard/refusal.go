package shard

import (
	"fmt"
	"slices"
	"strings"
)

// refusal says all that keeps some shards from being merged, and how to get those that are missing.
type refusal struct {
	problems []string
	missing  []span
	count    int64
	command  string
}

// span is the shards from first up to end, which is left out.
type span struct{ first, end int64 }

// maxShown keeps a fault that a thousand shards share from filling the screen.
const maxShown = 20

func (r *refusal) add(path, problem string) { r.problems = append(r.problems, path+": "+problem) }

func (r *refusal) miss(first, end int64) {
	if first < end {
		r.missing = append(r.missing, span{first, end})
	}
}

func (r *refusal) Error() string {
	lines := slices.Compact(slices.Sorted(slices.Values(r.problems)))
	if more := len(lines) - maxShown; more > 1 {
		lines = append(lines[:maxShown], fmt.Sprintf("and %d more problems", more))
	}
	switch {
	case len(r.missing) == 1 && r.missing[0].first+1 == r.missing[0].end:
		one := Shard{r.missing[0].first, r.count}
		lines = append(lines, fmt.Sprintf("shard %s is missing; run it again:", one), r.rerun(one.String(), fmt.Sprint(one.Index)))
	case len(r.missing) > 0:
		lines = append(lines, fmt.Sprintf("shards %s of %d are missing; run each again, with its number for I:", r.missingList(), r.count),
			r.rerun(fmt.Sprintf("I/%d", r.count), "I"))
	}
	return strings.Join(lines, "\n")
}

func (r *refusal) rerun(shard, index string) string {
	return fmt.Sprintf("  %s --shard %s -o shard-%s.json", r.command, shard, index)
}

// missingList is spelled as sbatch --array takes it.
func (r *refusal) missingList() string {
	var list []string
	for _, s := range r.missing {
		if s.first+1 == s.end {
			list = append(list, fmt.Sprint(s.first))
		} else {
			list = append(list, fmt.Sprintf("%d-%d", s.first, s.end-1))
		}
	}
	return strings.Join(list, ",")
}
