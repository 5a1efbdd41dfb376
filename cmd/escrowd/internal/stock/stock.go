// Package stock writes the first budgets of a scenario as batches, and posts them to a cluster.
//
// A batch is a file MEMBER.N.json, with the member's name percent-encoded, that holds a body for POST /v1/batch.
package stock

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/cmd/escrowd/internal/clusterfile"
	"github.com/escrowsim/escrowsim/mesh"
)

// Counter is the first budgets of one counter, with an entry for each member.
type Counter struct {
	Name    string
	Budgets []int64
}

// Total returns what all members start with.
func (c Counter) Total() (total int64) {
	for _, budget := range c.Budgets {
		total += budget
	}
	return total
}

type deposit struct {
	Type    mesh.Type `json:"type"`
	Counter string    `json:"counter"`
	Amount  int64     `json:"amount"`
	Key     string    `json:"key"`
}

// Batches returns the files, in a folder, that give each member its budgets. Every deposit has a key.
func Batches(dir string, members []string, counters []Counter) (files []clusterfile.File) {
	for slot, member := range members {
		var lines []string
		for i, c := range counters {
			if amount := c.Budgets[slot]; amount > 0 {
				line, _ := json.Marshal(deposit{mesh.Deposit, c.Name, amount, fmt.Sprintf("first-stock/%d/%d", slot, i)}) // it cannot fail
				lines = append(lines, string(line))
			}
		}
		for i, batch := range slices.Collect(slices.Chunk(lines, mesh.MaxBatch)) {
			files = append(files, clusterfile.File{
				Name: filepath.Join(dir, fmt.Sprintf("%s.%d.json", url.QueryEscape(member), i+1)),
				Text: "{\"operations\": [\n" + strings.Join(batch, ",\n") + "\n]}\n", Mode: 0o644,
			})
		}
	}
	return files
}

// memberOf returns whom the batch in a file is for.
func memberOf(path string) (string, error) {
	numbered := strings.TrimSuffix(filepath.Base(path), ".json")
	return url.QueryUnescape(strings.TrimSuffix(numbered, filepath.Ext(numbered)))
}
