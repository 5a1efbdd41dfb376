// Package shard splits a sweep into parts that run apart, stores their results,
// and merges those into the result of the whole. docs/bugs.md is its manual.
package shard

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// maxCount is the most shards that a sweep may have.
const maxCount = 1_000_000

// Shard is one of Count parts of a sweep. Index counts from 0.
type Shard struct {
	Index int64 `json:"index"`
	Count int64 `json:"count"`
}

// Whole is the one shard of a sweep that is not split.
var Whole = Shard{Count: 1}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// Share returns how many of a sweep's seeds come before the shard's, and how many
// it has. Shares follow one another, and the first ones take the remainder.
func (s Shard) Share(seeds int64) (before, own int64) {
	each, remainder := seeds/s.Count, seeds%s.Count
	if s.Index < remainder {
		return s.Index * (each + 1), each + 1
	}
	return s.Index*each + remainder, each
}

// Plenty returns the seeds of a sweep that only time should end: a round number for
// each shard, and so few in all that a JSON reader with doubles loses no digit.
func (s Shard) Plenty() int64 {
	if s.Count <= 1000 {
		return s.Count * 1e12
	}
	return s.Count * 1e9
}

// Parse reads I/N, or auto or auto/N, which ask getenv for Slurm's variables.
func Parse(text string, getenv func(string) string) (Shard, error) {
	index, count, hasCount := strings.Cut(strings.ToLower(text), "/")
	index = strings.TrimSpace(index)
	count = strings.TrimSpace(count)
	var s Shard
	var indexErr, countErr error
	s.Index, indexErr = strconv.ParseInt(index, 10, 64)
	s.Count, countErr = strconv.ParseInt(count, 10, 64)
	var err error
	switch {
	case index == "auto" && !hasCount:
		s, err = placeInArray(getenv)
	case index == "auto" && countErr == nil:
		s.Index, err = arrayVariable(getenv, "ID")
	case indexErr != nil || countErr != nil:
		err = errors.New(wording.Quote(text) + " is not a shard; write it like 0/4, auto or auto/4")
	}
	if err != nil {
		return Shard{}, err
	}
	return s, s.check()
}

func (s Shard) check() error {
	switch {
	case s.Count < 1 || s.Count > maxCount:
		return fmt.Errorf("there cannot be %d shards; give from 1 to %d", s.Count, maxCount)
	case s.Index < 0 || s.Index >= s.Count:
		return fmt.Errorf("there is no shard %s; shards count from 0, so the last is %s", s, Shard{s.Count - 1, s.Count})
	}
	return nil
}
