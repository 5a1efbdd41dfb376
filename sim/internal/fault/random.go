package fault

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/sim/internal/seeds"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Random draws a scenario's random faults. Each kind has its own stream, and no draw depends on
// what a design does, so all designs meet the same faults.
type Random struct {
	sc      *scenario.Scenario
	streams [Kinds]random.Stream
	// The memory of the step that was drawn last.
	step scenario.Step
	side [1][]int
}

// Init takes the seed of the whole run. The counters of a catalogue share their faults.
func (r *Random) Init(sc *scenario.Scenario, seed uint64) {
	r.sc = sc
	seed = seeds.OfPart(seed, scenario.Part{Period: sc.Part.Period})
	for kind := range Kinds {
		r.streams[kind] = random.New(seed, kinds[kind].stream)
	}
}

// Next draws the time of a kind's next fault, and reports whether the run has one more.
func (r *Random) Next(kind Kind, after time.Duration) (at time.Duration, strikes bool) {
	every := kinds[kind].schedule(&r.sc.Faults).Every
	if every == 0 {
		return 0, false
	}
	at = after + time.Duration(r.streams[kind].Exponential(int64(every), 1))
	return at, at <= r.sc.Duration
}

// Draw returns a fault, which is valid until the next call, and how long it lasts.
// possible is false if the scenario has nothing for it to strike.
func (r *Random) Draw(kind Kind) (step *scenario.Step, lasts time.Duration, possible bool) {
	k, draws := &kinds[kind], &r.streams[kind]
	span := k.schedule(&r.sc.Faults).Lasts
	lasts = random.Between(draws, span.Min, span.Max)
	r.step = scenario.Step{Action: k.action, Replica: draws.Below(len(r.sc.Replicas))}
	if k.draw == nil {
		return &r.step, lasts, true
	}
	return &r.step, lasts, k.draw(r, &r.step, draws)
}

func (r *Random) drawPartition(step *scenario.Step, draws *random.Stream) bool {
	if len(r.sc.Replicas) < 2 {
		return false
	}
	r.side[0] = DrawSide(r.side[0][:0], draws, len(r.sc.Replicas))
	step.Groups = r.side[:]
	return true
}

// DrawSide fills an empty side with some of n replicas, but not none or all. Each such split is equally likely.
func DrawSide(side []int, draws *random.Stream, n int) []int {
	for len(side) == 0 || len(side) == n {
		side = side[:0]
		for replica := range n {
			if draws.Below(2) == 0 {
				side = append(side, replica)
			}
		}
	}
	return side
}

func (r *Random) drawCut(step *scenario.Step, draws *random.Stream) bool {
	links := r.sc.Network.Links
	if len(links) == 0 {
		return false
	}
	link := links[draws.Below(len(links))]
	step.Replica, step.To = link.A, link.B
	if draws.Below(2) == 0 {
		step.Replica, step.To = link.B, link.A
	}
	return !hasParallel(links, link) // else its messages take another
}

func hasParallel(links []scenario.Link, link scenario.Link) bool {
	count := 0
	for _, other := range links {
		if min(other.A, other.B) == min(link.A, link.B) && max(other.A, other.B) == max(link.A, link.B) {
			count++
		}
	}
	return count > 1
}

func (r *Random) drawJump(step *scenario.Step, draws *random.Stream) bool {
	most := r.sc.Faults.ClockJumps.UpTo
	step.By = random.Between(draws, -most, most)
	return true
}

func (r *Random) drawDrift(step *scenario.Step, draws *random.Stream) bool {
	most := r.sc.Faults.ClockDrifts.UpTo
	step.Drift = random.Between(draws, -most, most)
	return true
}

// drawDamage favours the end of the file, where damage is hardest to tell from a torn write.
func (r *Random) drawDamage(step *scenario.Step, draws *random.Stream) bool {
	damages := [...]scenario.Damage{
		scenario.FlippedBit, scenario.FlippedBit, scenario.FlippedBit, scenario.ZeroTail, scenario.ZeroTail, scenario.GarbageTail, scenario.ForeignFile,
	}
	step.Damage = damages[draws.Below(len(damages))]
	if step.Damage == scenario.ForeignFile {
		step.To = draws.Below(len(r.sc.Replicas))
		return step.To != step.Replica
	}
	depths := [...]int64{4, 16, 64, 256, 4096, 1 << 16}
	step.Amount = random.Between(draws, 1, depths[draws.Below(len(depths))])
	return true
}

// drawRollback makes only the kind that a design can find out.
func (*Random) drawRollback(step *scenario.Step, _ *random.Stream) bool {
	step.Unannounced = true
	step.Witnessed = true
	return true
}
