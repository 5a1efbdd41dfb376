package policy

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/escrowsim/escrowsim/internal/base/muldiv"
	"github.com/escrowsim/escrowsim/model/node"
)

// These are the defaults that depend on the first budgets. Diffuse also takes those for its prior.

// MaxWeight is the highest weight that diffuse can be given.
const MaxWeight = 1_000_000

// UsualPrior returns how many spends the prior of diffuse counts for.
func UsualPrior(budgets []int64) int64 { return int64(max(len(budgets), 12)) }

// UsualLow returns the low-water mark of threshold: a tenth of an even share.
func UsualLow(budgets []int64) int64 {
	var total int64
	for _, budget := range budgets {
		total += budget
	}
	return max(total/int64(10*max(len(budgets), 1)), 1)
}

// WithoutBudgets returns a config's policy with those defaults spelt out, for a host whose counters start empty.
func WithoutBudgets(config *node.Config) node.Policy {
	settings := map[string]string{}
	name, _ := NameOf(config.Policy)
	hasWeights := slices.ContainsFunc(slices.Collect(maps.Keys(config.Policy.Settings)), func(key string) bool { return strings.HasPrefix(key, "weights.") })
	switch {
	case name == Threshold:
		settings["low"] = strconv.FormatInt(UsualLow(config.Budgets), 10)
	case name == Diffuse && !hasWeights:
		settings["prior"] = strconv.FormatInt(UsualPrior(config.Budgets), 10)
		highest := slices.Max(config.Budgets)
		for i, weight := range config.Budgets {
			if highest > MaxWeight {
				weight = muldiv.Floor(weight, MaxWeight, highest)
			} else if highest == 0 {
				weight = 1
			}
			settings["weights."+config.Names[i]] = strconv.FormatInt(weight, 10)
		}
	}
	maps.Copy(settings, config.Policy.Settings)
	return node.Policy{Name: name, Settings: settings}
}
