package shard_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/escrowsim/escrowsim/internal/analysis/shard"
	"github.com/escrowsim/escrowsim/internal/designs/naive"
	"github.com/escrowsim/escrowsim/internal/testutil/property"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// mixedWorlds pass, fail in two ways, and run into the limit of runShard.
func mixedWorlds(t simtest.T) []*scenario.Scenario {
	return []*scenario.Scenario{
		simtest.Parse(t, "initial: 30\nreplicas: 2\nscript: [{at: 1s, replica: r0, spend: 1}]"),
		simtest.Parse(t, "initial: 30\nreplicas: {a: 0, é: 30, c: 0}\nscript: [{at: 1s, replica: a, spend: 20}, {at: 1s, replica: c, spend: 20}]"),
		simtest.Parse(t, "initial: 30\nreplicas: 1\nscript: [{at: 1s, replica: r0, spend: 1, expect: refused}]"),
		simtest.Parse(t, "initial: 900\nreplicas: 1\nduration: 1s\nworkload: [{rate: 500/s, spend: 1}]"),
	}
}

func runShard(t simtest.T, worlds []*scenario.Scenario, plan shard.Plan, s shard.Shard) *shard.Result {
	before, own := s.Share(plan.Seeds)
	result, err := sim.Sweep(context.Background(), func(seed uint64) *scenario.Scenario { return worlds[seed%uint64(len(worlds))] },
		naive.Design(naive.LastWriteWins), sim.SweepOptions{First: plan.First + uint64(before), Seeds: own, Offset: before, Jobs: 1, MaxEvents: 100})
	if err != nil {
		t.Fatalf("%v", err)
	}
	advice := shard.Advice{}
	for _, first := range result.FirstFailures() {
		advice[first.Invariant] = []string{fmt.Sprint("replay ", first.Seed)}
	}
	return &shard.Result{SweepResult: *result, Shard: shard.Label{Shard: s, Plan: plan, Command: "sweep", Advice: advice}}
}

func encode(t simtest.T, result *shard.Result) []byte {
	data, err := json.MarshalIndent(result, "", "  ")
	if err != nil {
		t.Fatalf("%v", err)
	}
	return data
}

// merge stores files as 0.json, 1.json and so on, in the working directory.
func merge(t simtest.T, files ...[]byte) (*shard.Result, error) {
	var paths []string
	for i, data := range files {
		paths = append(paths, fmt.Sprint(i, ".json"))
		if err := os.WriteFile(paths[i], data, 0o666); err != nil {
			t.Fatalf("%v", err)
		}
	}
	return shard.Merge(paths)
}

func runShards(t simtest.T, worlds []*scenario.Scenario, plan shard.Plan, count int64) (files [][]byte) {
	for index := range count {
		files = append(files, encode(t, runShard(t, worlds, plan, shard.Shard{Index: index, Count: count})))
	}
	return files
}

func wantMerged(t simtest.T, want *shard.Result, files ...[]byte) {
	t.Helper()
	merged, err := merge(t, files...)
	if err != nil {
		t.Fatalf("%v", err)
	}
	if got, want := encode(t, merged), encode(t, want); !bytes.Equal(got, want) {
		t.Fatalf("merged:\n%s\nwant:\n%s", got, want)
	}
}

func TestMergedShardsEqualTheWholeSweep(t *testing.T) {
	t.Chdir(t.TempDir())
	all := mixedWorlds(t)
	property.Check(t, func(t *rapid.T) {
		worlds := rapid.SliceOfN(rapid.SampledFrom(all), 1, 4).Draw(t, "worlds")
		plan := shard.Plan{Seeds: rapid.Int64Range(1, 140).Draw(t, "seeds")}
		plan.First = rapid.SampledFrom([]uint64{0, 1, 70, math.MaxUint64 - uint64(plan.Seeds-1)}).Draw(t, "first")
		files := runShards(t, worlds, plan, rapid.Int64Range(1, 7).Draw(t, "shards"))
		wantMerged(t, runShard(t, worlds, plan, shard.Whole), rapid.Permutation(files).Draw(t, "order")...)
	})
}

func TestTheCapsOnFailuresAndUnitsHoldAcrossShards(t *testing.T) {
	t.Chdir(t.TempDir())
	worlds := []*scenario.Scenario{simtest.Parse(t, "initial: 1\nreplicas: 1\nscript: [{at: 1s, replica: r0, spend: 9_000_000_000_000_000, expect: served}]")}
	plan := shard.Plan{First: 1, Seeds: 2100}
	whole := runShard(t, worlds, plan, shard.Whole)
	if whole.Spends.Requested.Units != math.MaxInt64 || len(whole.Failures) != 100 {
		t.Fatalf("the caps were not reached: %+v", whole)
	}
	for _, count := range []int64{2, 30} {
		wantMerged(t, whole, runShards(t, worlds, plan, count)...)
	}
}

func TestShardsAreReadAsPeopleStoreThem(t *testing.T) {
	t.Chdir(t.TempDir())
	worlds, plan := mixedWorlds(t), shard.Plan{First: 1, Seeds: 12}
	files := runShards(t, worlds, plan, 5)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(bytes.ReplaceAll(files[0], []byte("\n"), []byte("\r\n")))
	var fields map[string]any
	if err != nil || json.Unmarshal(files[4], &fields) != nil {
		t.Fatal(err)
	}
	sortedAndCompact, _ := json.Marshal(fields)
	wantMerged(t, runShard(t, worlds, plan, shard.Whole),
		utf16, append([]byte("\ufeff"), files[1]...), slices.Concat(files[3], files[2]), sortedAndCompact)
}

func TestShardsOfATimeBudgetMergeWithTheirGaps(t *testing.T) {
	t.Chdir(t.TempDir())
	worlds, plan := mixedWorlds(t)[:1], shard.Plan{First: 1, Seeds: 40, For: 1}
	var files [][]byte
	for index, done := range []int64{10, 4, 0, 2} {
		part := runShard(t, worlds, shard.Plan{First: uint64(1 + 10*index), Seeds: done}, shard.Whole)
		part.Shard.Shard, part.Shard.Plan = shard.Shard{Index: int64(index), Count: 4}, plan
		files = append(files, encode(t, part))
	}
	merged, err := merge(t, files...)
	if err != nil || merged.Verdict != sim.Pass || merged.Seeds != 16 || fmt.Sprint(merged.Covered) != "[{1 14} {31 32}]" {
		t.Errorf("%+v, %v", merged, err)
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	data := runShards(t, mixedWorlds(t), shard.Plan{First: 1, Seeds: 1}, 1)[0]
	path := filepath.Join(t.TempDir(), "cut.json")
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	for size := len(data) - 1; size >= 0; size-- {
		if err := os.Truncate(path, int64(size)); err != nil {
			t.Fatal(err)
		}
		if _, err := shard.Merge([]string{path}); err == nil || !strings.Contains(err.Error(), "cut.json: cut short") {
			t.Fatalf("%d of %d bytes gave %v", size, len(data), err)
		}
	}
}

func TestAnUnfitShardIsNamedWithTheWayToRunItAgain(t *testing.T) {
	t.Chdir(t.TempDir())
	files := runShards(t, mixedWorlds(t), shard.Plan{First: 1, Seeds: 12, Build: "one"}, 3)
	for _, c := range []struct{ pattern, replacement, want string }{
		{`"build": "one"`, `"build": "two"`, "differs from 1.json: another build (two, not one)"},
		{`"version": 1`, `"version": 2`, "has format version 2, and this build reads up to 1"},
		{`"version": 1`, `"version": "1"`, "is not the result of a sweep with --shard"},
		{`"shard"`, `"other"`, "is not the result of a sweep with --shard"},
		{`"interrupted": false`, `"interrupted": true`, "cut short: shard 0/3 ended after 4 seeds"},
		{`"seeds": 4`, `"seeds": 3`, "cut short: shard 0/3 ended after 3 seeds"},
		{`"seeds": 4`, `"seeds": 5`, "its figures do not agree"},
		{`"last": 4`, `"last": 5`, "its figures do not agree"},
		{`"index": 0`, `"index": 3`, "its figures do not agree"},
		{`"count": 3,\s*"inter`, `"count": 0, "inter`, "its figures do not agree"},
		{`"verdict": "fail"`, `"verdict": "pass"`, "its figures do not agree"},
		{`"failed": 2`, `"failed": 0`, "its figures do not agree"},
		{`"failed_by": {`, `"failed_by": {"answered": 1,`, "its figures do not agree"},
		{`"failed_by": {[^}]*}`, `"failed_by": null`, "lacks fields"},
		{`"events": \d+,`, ``, "lacks fields"},
		{`"events"`, `"novelty": 1, "events"`, "lacks fields or has unknown ones"},
		{`^`, "note: from stderr\n", "holds text that is not a shard's JSON"},
		{`^`, "7 ", "holds text that is not a shard's JSON"},
	} {
		_, err := merge(t, regexp.MustCompile(c.pattern).ReplaceAll(files[0], []byte(c.replacement)), files[1], files[2])
		if err == nil || !strings.HasPrefix(err.Error(), "0.json: "+c.want) || !strings.HasSuffix(err.Error(), "sweep --shard 0/3 -o shard-0.json") {
			t.Errorf("%s for %s gave %v, want %s", c.replacement, c.pattern, err, c.want)
		}
	}
}

func TestAMillionMissingShardsTakeOneLine(t *testing.T) {
	t.Chdir(t.TempDir())
	_, err := merge(t, encode(t, runShard(t, mixedWorlds(t), shard.Plan{Seeds: 5}, shard.Shard{Index: 1, Count: 1e6})))
	if err == nil || !strings.HasPrefix(err.Error(), "shards 0,2-999999 of 1000000 are missing") {
		t.Error(err)
	}
}
