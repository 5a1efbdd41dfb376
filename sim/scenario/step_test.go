package scenario

import (
	"testing"

	modelnode "github.com/escrowsim/escrowsim/model/node"
)

// The simulator and the shrinker turn a class into its traffic by this order.
func TestTrafficIsInTheOrderOfTheClasses(t *testing.T) {
	for i, name := range trafficNames[GossipTraffic:] {
		equal(t, modelnode.Class(i).String(), name)
	}
	equal(t, GossipTraffic+Traffic(modelnode.Transfer), TransferTraffic)
}
