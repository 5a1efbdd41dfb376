package replica

import (
	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/model/node"
)

func builtInPolicy(config *node.Config) (Policy, error) {
	name, err := policy.NameOf(config.Policy)
	if err != nil {
		return Policy{}, err
	}
	var chosen Policy
	settings := policy.NewSettings(name, config.Policy.Settings)
	switch name {
	case policy.OnDemand:
		chosen.Wait = true
	case policy.Diffuse:
		chosen = diffusePolicy(config, settings)
	case policy.RefuseThenAsk:
		chosen = refuseThenAskPolicy(settings)
	case policy.Threshold:
		chosen = thresholdPolicy(config, settings)
	}
	chosen.Claims |= node.AllClaims &^ node.Quiet
	if name != policy.Diffuse { // whose settings decide
		chosen.Claims |= node.Quiet
	}
	return chosen, settings.Err()
}

// awaitsAnswer reports whether an ask is still open. A mover should then only plan again:
// to ask anew before the answer would fetch the same budget twice.
func awaitsAnswer(site *Site) bool {
	for i := range site.Neighbours {
		if site.Neighbours[i].Asked {
			return true
		}
	}
	return false
}
