package server

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/mesh"
)

// record makes changes by a function that returns the result of each, between their intents and their rows in the journal.
// An error stands for all the results.
func (h *handler) record(ctx context.Context, ops []mesh.Operation, change func() []mesh.Result) ([]mesh.Result, error) {
	if h.Journal == nil {
		return change(), nil
	}
	entry, err := h.Journal.Begin(ctx, ops)
	if err != nil {
		return nil, fmt.Errorf("%w: %s", mesh.ErrUnavailable, journalFails(err))
	}
	results := change()
	if entry.End(ctx, results) != nil {
		return nil, mesh.ErrUnknown
	}
	return results, nil
}

func journalFails(err error) string { return "the journal cannot be written: " + err.Error() }

// recordWhole is for a change, or a basket, that has one result.
func (h *handler) recordWhole(ctx context.Context, ops []mesh.Operation, change func() (mesh.Result, error)) (mesh.Result, error) {
	if h.Journal == nil {
		return change()
	}
	var whole mesh.Result
	_, err := h.record(ctx, ops, func() []mesh.Result {
		whole, _ = change() // the result has the error
		return resultsOfLines(whole, ops)
	})
	if err != nil {
		return mesh.Result{Line: -1}, err
	}
	return whole, whole.Err
}

// resultsOfLines has a basket's sold out only for the line that is to blame by itself, as there may be enough for each other.
func resultsOfLines(whole mesh.Result, lines []mesh.Operation) []mesh.Result {
	results := slices.Repeat([]mesh.Result{whole}, len(lines))
	if len(lines) == 1 || !errors.Is(whole.Err, mesh.ErrSoldOut) {
		return results
	}
	ofItsCounter := 0
	for i := range results {
		results[i].Err = mesh.ErrUnavailable
		if whole.Line >= 0 && lines[i].Counter == lines[whole.Line].Counter {
			ofItsCounter++
		}
	}
	if ofItsCounter == 1 {
		results[whole.Line].Err = whole.Err
	}
	return results
}
