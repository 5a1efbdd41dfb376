package replica

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/muldiv"
	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/route"
)

// diffusion is the settings of the diffuse policy. Shares are in parts per billion.
type diffusion struct {
	tolerance, reserve int64
	window             int64
	// It has fixed weights, or else observes demand and starts from a prior.
	weights []int64
	prior   prior
	// maxIdleAsks is how often a replica asks after the last spend that it has heard of. Budget
	// that has to cross a long stretch of idle replicas would else trickle on for hours.
	maxIdleAsks int
}

const (
	// weightScale leaves a given weight room to fall off from hop to hop.
	weightScale = 1 << 32
	// A weight is advertised anew once it has strayed by one part in weightSteps.
	weightSteps = 10
	// warmUp is how many spends, or plans, a process waits for before it trusts its rate.
	warmUp        = 8
	leastIdleAsks = 256
)

func diffusePolicy(config *node.Config, settings *policy.Settings) Policy {
	const percent = quantity.Billion / 100
	reserve := int64(50 * percent)
	if isMesh(config) {
		reserve /= 2 // no budget has to pass through
	}
	d := &diffusion{
		reserve: settings.Share("reserve", reserve), window: settings.Whole("window", 256, 8, 1_000_000),
		weights:     settings.ByReplica("weights", config.Names, policy.MaxWeight),
		maxIdleAsks: max(len(config.Names)*len(config.Names), leastIdleAsks), // evening out a line takes about n² rounds
	}
	const unset = 0
	spends := settings.Whole("prior", unset, 1, 1_000_000)
	switch {
	case d.weights == nil:
		d.prior = newPrior(config.Budgets, cmp.Or(spends, policy.UsualPrior(config.Budgets)))
	case spends != unset:
		d.prior = newPrior(d.weights, spends)
		d.weights = nil
	}
	tolerance := int64(10 * percent)
	if d.weights != nil {
		tolerance = percent / 10 // they have no noise
	}
	d.tolerance = settings.Share("tolerance", tolerance)
	claims := node.Quiet
	if d.reserve == 0 || d.weights == nil && d.tolerance < percent {
		claims = 0 // budget then passes idle replicas a unit at a time, or follows every decay of a rate
	}
	return Policy{Wait: true, Ration: true, Claims: claims, Every: settings.Period("every", 0), NewMover: func(replica int) Mover {
		return &diffuser{diffusion: d, here: replica}
	}}
}

// diffuser keeps a replica's budget in proportion to its weight, beside that of its
// neighbours. The poorer side asks, so several donors never overfill it, and no
// stock is pushed into a link that is down. While stock is scarce it leaves all to the [rationer].
type diffuser struct {
	*diffusion
	here   int
	demand demandRate
	plans  int64
	weight int64     // as advertised; both ends of a link must plan by the same weights
	seen   wire.Seen // likewise
	// Whether a spend has come since the last plan, and the asks since the pulse last rose.
	hasNewSpend bool
	idleAsks    int

	holdings []route.Holding
	edges    []route.Edge
}

// Observe counts a spend that is short as at most a few usual ones, or one absurd
// request would draw all the budget here.
func (d *diffuser) Observe(now time.Duration, amount, deficit int64) {
	if deficit > 0 {
		amount = min(amount, muldiv.Floor(d.demand.meanAmount(), 8, 1))
	}
	d.demand.add(now, amount, d.window)
	d.hasNewSpend = true
}

func (d *diffuser) Plan(site *Site) {
	d.plans++
	d.takePulse(site)
	d.noteDemand(site)
	site.replica.moving.seen = d.seen // it goes out with the next messages, and causes none
	weight := d.weigh(site)
	if max(weight-d.weight, d.weight-weight) > d.weight/weightSteps {
		d.weight = weight
		site.Advertise(weight)
	}
	if site.Scarce || d.idleAsks >= d.maxIdleAsks || d.weight == 0 && !d.mayFollowPrior(site) {
		return
	}
	if awaitsAnswer(site) {
		site.Again()
		return
	}
	d.holdings = d.holdings[:0]
	for _, peer := range site.Neighbours {
		if !peer.Silent {
			d.holdings = append(d.holdings, d.holdingOf(peer))
		}
	}
	d.edges = route.Diffuse(d.edges[:0], d.holding(site.Balance), d.holdings)
	var lacks int64
	for _, edge := range d.edges {
		lacks += edge.Amount
	}
	if lacks <= shareOf(site.Balance+lacks, d.tolerance) {
		return
	}
	d.idleAsks++
	if d.weight == 0 && d.seen.Mean > 0 {
		// A few spends are thin evidence, and each donor tells all its neighbours. So only a
		// replica that is about to run out acts on them, and it asks one donor.
		if site.Balance/fewSpends < d.seen.Mean {
			site.Ask(slices.MaxFunc(d.edges, func(a, b route.Edge) int { return cmp.Compare(a.Amount, b.Amount) }).From, lacks)
		}
		return
	}
	for _, edge := range d.edges {
		site.Ask(edge.From, edge.Amount)
	}
}

func (d *diffuser) Lend(balance int64, to Neighbour, amount int64) int64 {
	return min(amount, route.Spare(d.holding(balance), d.holdingOf(to)))
}

// mayFollowPrior reports whether a replica with no weight is to ask by the prior. What a
// restart finds may have been placed by demand that it has forgotten, so that waits for a spend.
func (d *diffuser) mayFollowPrior(site *Site) bool {
	return (!site.Restarted || d.seen.Mean > 0 || site.Balance == 0) &&
		!slices.ContainsFunc(site.Neighbours, func(peer Neighbour) bool { return peer.Weight > 0 })
}

func (d *diffuser) takePulse(site *Site) {
	pulse := d.seen.Pulse
	for _, peer := range site.Neighbours {
		pulse = max(pulse, peer.seen.Pulse)
	}
	if d.hasNewSpend {
		pulse++
	}
	if pulse != d.seen.Pulse {
		d.seen.Pulse = pulse
		d.hasNewSpend = false
		d.idleAsks = 0
	}
}

// noteDemand counts the first spends. A replica that has seen none takes the size of a usual one from its neighbours.
func (d *diffuser) noteDemand(site *Site) {
	if d.prior == nil || d.weight > 0 {
		return
	}
	d.seen.Spends = d.demand.spends
	if d.seen.Spends > 0 {
		d.seen.Mean = d.demand.meanAmount()
	} else {
		for _, peer := range site.Neighbours {
			d.seen.Mean = cmp.Or(d.seen.Mean, peer.seen.Mean)
		}
	}
}

// weigh returns the replica's weight, or 0 while it knows too little to have one.
//
// With little demand of its own it takes a part of its heaviest neighbour's weight.
// That keeps a reserve for demand that moves, and on a sparse graph it makes a
// slope, down which budget passes through replicas that want none.
func (d *diffuser) weigh(site *Site) int64 {
	var heaviest int64
	for _, peer := range site.Neighbours {
		heaviest = max(heaviest, peer.Weight)
	}
	// It is never the whole, or two neighbours could swap their weights for ever.
	least := max(min(shareOf(heaviest, d.reserve)/int64(max(len(site.Neighbours), 1)), heaviest-heaviest/5), 1)
	switch {
	case d.weights != nil && d.weights[d.here] > 0:
		return d.weights[d.here] * weightScale
	case d.weights != nil:
		return least
	}
	// A first process has watched for as long as a neighbour that has seen enough.
	// A later one has not, and would give all away for lack of demand so far.
	if d.demand.spends >= warmUp || heaviest > 0 && (!site.Restarted || d.plans > warmUp) {
		rate := d.demand.rate(site.Now)
		if !site.Restarted {
			rate += min(d.prior.rate(d.here, d.seen.Mean, site.Now), math.MaxInt64-rate)
		}
		return max(rate, least)
	}
	return d.weight
}

func (d *diffuser) holding(balance int64) route.Holding {
	return d.holdingOf(Neighbour{Replica: d.here, Balance: balance, Weight: d.weight, seen: d.seen})
}

// holdingOf lets the prior's counts stand in between two replicas that have no weight. That
// depends on the two alone, or one could ask for ever for what the other will not lend.
func (d *diffuser) holdingOf(peer Neighbour) route.Holding {
	switch {
	case d.weight > 0:
	case peer.Weight == 0 && d.prior != nil:
		peer.Weight = d.prior.count(peer.Replica, peer.seen)
	default:
		peer.Weight = 0 // a rate is not to be compared with a count
	}
	return route.Holding{Replica: peer.Replica, Balance: peer.Balance, Weight: peer.Weight}
}

func shareOf(whole, perBillion int64) int64 { return muldiv.Floor(whole, perBillion, quantity.Billion) }
