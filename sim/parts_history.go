package sim

import (
	"context"
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/outage"
	"github.com/escrowsim/escrowsim/sim/internal/parts"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// outagePlayer is the [parts.Player]: a world whose replicas do nothing, and an observer of it.
type outagePlayer struct {
	ctx   context.Context
	world *world

	move     parts.Move // the current one
	links    outage.InForce
	relinked bool // in the current move
}

type idleNode struct{}

func (idleNode) Step(*node.Input, *node.Effects) {}
func (idleNode) Balance() int64                  { return 0 }

func newIdleNode() node.Node { return idleNode{} }

func idleDesign(*node.Config) (func() node.Node, error) { return newIdleNode, nil }

// newHistory begins to play the outages of a scenario with periods. That ends early if ctx does.
func newHistory(ctx context.Context, s *stage, options Options) (*parts.History, *outagePlayer) {
	p := &outagePlayer{ctx: ctx}
	idle := &stage{sc: parts.OutagesOf(s.sc), config: s.config, newNode: newIdleNode, slowestRoundTrip: s.slowestRoundTrip}
	p.world = newWorld(idle, Options{Seed: options.Seed, MaxEvents: options.MaxEvents, Observe: p.observe})
	p.world.begin()
	return parts.NewHistory(s.sc, p, p.world.run.faultsEnd-s.sc.Duration), p
}

func (p *outagePlayer) GaveUp() bool { return p.world.run.over }

func (p *outagePlayer) Play() *parts.Move {
	r := &p.world.run
	if r.faultsEnded || r.over || r.step%pollEvery == 0 && p.ctx.Err() != nil {
		return nil
	}
	p.move = parts.Move{Origin: parts.NoOrigin, Replicas: p.move.Replicas[:0]}
	p.relinked = false
	next := p.world.faults.nextStep
	p.world.advance()
	p.move.At = r.now
	if p.world.faults.nextStep > next {
		p.move.Origin = next
	}
	if p.relinked {
		p.move.Links = p.links.AfterHeal(r.now)
		slices.SortStableFunc(p.move.Links[1:], func(a, b scenario.Step) int { return len(b.Groups) - len(a.Groups) }) // the partition before the cuts
	}
	return &p.move
}

var outageActions = map[EventKind]scenario.Action{
	EventCrash: scenario.Crash, EventRestart: scenario.Restart, EventPause: scenario.Pause, EventResume: scenario.Resume,
	EventLose: scenario.Lose, EventDrift: scenario.DriftClock,
}

func (p *outagePlayer) observe(e *Event) {
	if p.world.run.faultsEnded {
		return
	}
	switch e.Kind {
	case EventPartition, EventCut:
		p.links.Take(outage.OfLinks(e.Groups, e.Replica, e.Peer))
		p.relinked = true
	case EventHeal, EventMend:
		p.links.End(outage.OfLinks(e.Groups, e.Replica, e.Peer))
		p.relinked = true
	}
	if action, isOutage := outageActions[e.Kind]; isOutage {
		step := scenario.Step{At: e.Time, Action: action, Replica: e.Replica}
		if e.Kind == EventDrift {
			step.Drift = scenario.Chance(e.Amount)
		}
		p.move.Replicas = append(p.move.Replicas, step)
	}
}
