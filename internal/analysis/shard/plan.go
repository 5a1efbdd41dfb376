package shard

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/inventory"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Plan is all that decides a sweep's result, and so what its shards must have in common.
type Plan struct {
	// Build is from [Build], and Scenario from [Fingerprint]. The swarm has no Scenario.
	Build     string        `json:"build"`
	Scenario  string        `json:"scenario"`
	Design    string        `json:"design"`
	Policy    string        `json:"policy"`
	Exec      string        `json:"exec"`
	MaxEvents int64         `json:"max_events"`
	First     uint64        `json:"first_seed"`
	Seeds     int64         `json:"seeds"`
	For       time.Duration `json:"for_ns"`
	FailFast  bool          `json:"fail_fast,omitempty"`
}

// differences words how a plan departs from another.
func (p Plan) differences(usual Plan) []string {
	var found []string
	compare := func(what string, show func(Plan) string) {
		if own, other := show(p), show(usual); own != other {
			found = append(found, fmt.Sprintf("another %s (%s, not %s)", what, wording.Shorten(own, 200), wording.Shorten(other, 200)))
		}
	}
	compare("build", func(p Plan) string { return p.Build })
	compare("scenario", func(p Plan) string { return cmp.Or(p.Scenario, "the swarm") })
	compare("design", func(p Plan) string { return p.Design })
	compare("policy", func(p Plan) string { return cmp.Or(p.Policy, "each world's own") })
	compare("--exec", func(p Plan) string { return fmt.Sprintf("%q", p.Exec) })
	compare("--max-events", func(p Plan) string { return fmt.Sprint(p.MaxEvents) })
	compare("range of seeds", func(p Plan) string { return fmt.Sprintf("%d from %d", p.Seeds, p.First) })
	compare("--for", func(p Plan) string {
		if p.For == 0 {
			return "none"
		}
		return quantity.FormatDuration(p.For)
	})
	compare("--fail-fast", func(p Plan) string { return fmt.Sprint(p.FailFast) })
	return found
}

// Build names the running executable by its version and a hash of its bytes. The
// version alone would be the same for all edits to one commit.
func Build(version string) (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	data, err := os.ReadFile(path)
	return fmt.Sprintf("%s %.8x", version, sha256.Sum256(data)), err
}

// Fingerprint hashes what a scenario says, with all that it read from data files.
// Its name, its path and its spelling do not count, nor do its design and policy,
// which a [Plan] holds apart.
func Fingerprint(sc *scenario.Scenario) (string, error) {
	content := inventory.Content(*sc)
	content.Name = ""
	content.Design = scenario.Choice{}
	content.Policy = scenario.Choice{}
	content.Orders = nil
	hash := sha256.New()
	err := json.NewEncoder(hash).Encode(content)
	// There may be millions of orders, which JSON would hold in memory at once.
	for orders := range slices.Chunk(sc.Orders, 4096) {
		err = cmp.Or(err, binary.Write(hash, binary.LittleEndian, orders))
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil)), err
}

// Describe spells a design or a policy, with its settings, for a [Plan].
func Describe(choice scenario.Choice) string {
	text := strings.ToLower(choice.Name)
	for _, name := range slices.Sorted(maps.Keys(choice.Settings)) {
		text += fmt.Sprintf(" %s=%q", name, choice.Settings[name])
	}
	return text
}
