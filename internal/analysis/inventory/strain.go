package inventory

import (
	"github.com/escrowsim/escrowsim/internal/base/muldiv"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// What escrow takes, as measured: for a request that is served at once (it, its sync and
// little else), and for a link of a busy mesh.
const eventsPerRequest, bytesPerLink = 2, 1750

// Strains warns of a valid scenario that will not come to its end, or that needs much memory.
func Strains(sc *scenario.Scenario, maxEvents int64) (notes []string) {
	requests := int64(len(sc.Orders))
	for _, s := range sc.Streams {
		requests += min(muldiv.Floor(int64(s.Until-s.From), s.Rate.Count*int64(len(s.Replicas)), int64(s.Rate.Per)), scenario.MaxTotal)
	}
	if requests > maxEvents/eventsPerRequest {
		will := "can only"
		if requests <= maxEvents {
			will = "will probably"
		}
		notes = append(notes, figures.Grouped.Sprintf("a run has about %d requests, so it %s end at the limit of %d events, as inconclusive; "+
			"shorten the duration, lower the rates or raise --max-events", requests, will, maxEvents))
	}
	if bytes := int64(len(sc.Network.Links)) * bytesPerLink; bytes >= 1e9 {
		notes = append(notes, figures.Grouped.Sprintf("a run with %d links takes up to %.1f GB of memory, and a sweep that much for each job; "+
			"a ring, a star or a network file has far fewer links than a mesh", len(sc.Network.Links), float64(bytes)/1e9))
	}
	return notes
}
