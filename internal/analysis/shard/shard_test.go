package shard_test

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/escrowsim/escrowsim/internal/analysis/shard"
	"github.com/escrowsim/escrowsim/internal/testutil/property"
)

func TestSharesTileTheSeedsEvenly(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		seeds, count := rapid.Int64Range(1, math.MaxInt64).Draw(t, "seeds"), rapid.Int64Range(1, 200).Draw(t, "count")
		var next int64
		for index := range count {
			before, own := shard.Shard{Index: index, Count: count}.Share(seeds)
			if before != next || own < seeds/count || own-1 > seeds/count {
				t.Fatalf("shard %d has %d seeds after %d", index, own, before)
			}
			next += own
		}
		if next != seeds {
			t.Fatalf("the shares hold %d seeds", next)
		}
	})
}

func TestParse(t *testing.T) {
	// An array is its ID, COUNT, MIN, MAX and STEP.
	for _, c := range []struct{ text, array, want string }{
		{"0/1", "", "0/1"},
		{" 03 / 010 ", "", "3/10"},
		{"4/4", "", "there is no shard 4/4; shards count from 0, so the last is 3/4"},
		{"-1/4", "", "there is no shard -1/4"},
		{"0/0", "", "there cannot be 0 shards"},
		{"0/1000001", "", "there cannot be 1000001 shards"},
		{"", "", `"" is not a shard`},
		{"3", "", `"3" is not a shard`},
		{"1/2/3", "", `"1/2/3" is not a shard`},
		{"auto/", "0 4", `"auto/" is not a shard`},
		{"auto", "", "SLURM_ARRAY_TASK_ID is not set"},
		{"auto", "2", "SLURM_ARRAY_TASK_COUNT is not set"},
		{"auto", "x 4", `SLURM_ARRAY_TASK_ID is "x"`},
		{"auto", "2 4", "2/4"},
		{"AUTO", "2 4 0 3 1", "2/4"},
		{"auto", "4 4 1 4 1", "3/4"},
		{"auto", "20 3 10 30 10", "1/3"},
		{"auto", "0 1 0 0 1", "0/1"},
		{"auto", "2 1 2 2 1", "task 2 is alone in its array"},
		{"auto", "3 3 1 7 1", "the array's 3 tasks from 1 to 7 are a list, not a range"},
		{"auto", "9 4 0 3 1", "there is no shard 9/4"},
		{"auto/4", "2 1 2 2 1", "2/4"},
		{"auto/8", "3 3 1 7 1", "3/8"},
		{"auto/4", "4 4 1 4 1", "there is no shard 4/4"},
	} {
		env := map[string]string{}
		for i, value := range strings.Fields(c.array) {
			env["SLURM_ARRAY_TASK_"+[]string{"ID", "COUNT", "MIN", "MAX", "STEP"}[i]] = value
		}
		s, err := shard.Parse(c.text, func(name string) string { return env[name] })
		if err == nil && s.String() != c.want || err != nil && !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%q in array %q gave %v, %v; want %s", c.text, c.array, s, err, c.want)
		}
	}
}
