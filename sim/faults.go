package sim

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// faults draws the scenario's random faults. No draw depends on what a design
// does, but for those of aimed crashes, retries and rollbacks.
type faults struct {
	random                 [faultKinds]random.Stream
	aimRandom, retryRandom random.Stream
	retries                bool // by chance or by a step
	struck                 struck
	// The memory of the step that was drawn last.
	step scenario.Step
	side [1][]int
}

type faultKind uint8

const (
	partitionFault faultKind = iota
	cutFault
	crashFault
	pauseFault
	jumpFault
	driftFault
	backupFault
	restoreFault
	wipeFault
	corruptFault
	rollbackFault
	faultKinds
)

func outageOf(f *scenario.Faults, kind faultKind) scenario.Outage {
	return [faultKinds]scenario.Outage{
		partitionFault: f.Partitions, cutFault: f.Cuts, crashFault: f.Crashes, pauseFault: f.Pauses,
		jumpFault: {Every: f.ClockJumps.Every}, driftFault: {Every: f.ClockDrifts.Every},
		backupFault: {Every: f.BackupEvery}, restoreFault: {Every: f.RestoreEvery}, wipeFault: {Every: f.WipeEvery},
		corruptFault: {Every: f.CorruptEvery}, rollbackFault: {Every: f.RollbackEvery},
	}[kind]
}

func (w *world) startFaults() {
	w.faults.aimRandom, w.faults.retryRandom = random.New(w.luck, aimStream), random.New(w.luck, retryStream)
	w.script.retries = slices.ContainsFunc(w.sc.Script, isRetry)
	w.faults.retries = w.script.retries || w.sc.Faults.Retries.Chance > 0
	seed := seedOf(w.Seed, scenario.Part{Period: w.sc.Part.Period}) // which all counters share
	for kind := range faultKinds {
		stream := uint64(firstFaultStream)
		if kind >= corruptFault {
			stream = firstLyingDiskStream
		}
		w.faults.random[kind] = random.New(seed, stream+uint64(kind))
		w.scheduleFault(kind, 0)
	}
}

func isRetry(step scenario.Step) bool { return step.Action == scenario.Retry }

func (w *world) scheduleFault(kind faultKind, after time.Duration) {
	every := outageOf(&w.sc.Faults, kind).Every
	if every == 0 {
		return
	}
	if at := after + time.Duration(w.faults.random[kind].Exponential(int64(every), 1)); at <= w.sc.Duration {
		*w.queue.add(at) = event{kind: faultDue, value: int64(kind)}
	}
}

// strike draws a fault as a step, and takes it.
func (w *world) strike(kind faultKind) {
	draws, outage := &w.faults.random[kind], outageOf(&w.sc.Faults, kind)
	lasts := random.Between(draws, outage.Lasts.Min, outage.Lasts.Max)
	step := &w.faults.step
	possible := w.drawStep(step, kind, draws)
	if kind <= pauseFault {
		*w.queue.add(w.now + lasts) = event{kind: recoveryDue, to: int32(step.Replica), from: int32(byChance), value: int64(kind)}
	}
	w.scheduleFault(kind, w.now+lasts)
	if possible && w.apply(step, byChance) {
		w.faults.struck.drawn[kind] = true
	}
}

var faultActions = [faultKinds]scenario.Action{
	partitionFault: scenario.Partition, cutFault: scenario.Cut, crashFault: scenario.Crash, pauseFault: scenario.Pause,
	jumpFault: scenario.JumpClock, driftFault: scenario.DriftClock,
	backupFault: scenario.Backup, restoreFault: scenario.Restore, wipeFault: scenario.Wipe,
	corruptFault: scenario.Corrupt, rollbackFault: scenario.Restore,
}

func (w *world) drawStep(step *scenario.Step, kind faultKind, draws *random.Stream) (possible bool) {
	f, n := &w.sc.Faults, len(w.hosts)
	*step = scenario.Step{Action: faultActions[kind], Replica: draws.Below(n)}
	switch kind {
	case partitionFault:
		if n < 2 {
			return false
		}
		w.faults.side[0] = drawSide(w.faults.side[0][:0], draws, n)
		step.Groups = w.faults.side[:]
	case cutFault:
		links := w.sc.Network.Links
		if len(links) == 0 {
			return false
		}
		link := links[draws.Below(len(links))]
		if step.Replica, step.To = link.A, link.B; draws.Below(2) == 0 {
			step.Replica, step.To = link.B, link.A
		}
		return !hasParallel(links, link) // else its messages take another
	case jumpFault:
		step.By = random.Between(draws, -f.ClockJumps.UpTo, f.ClockJumps.UpTo)
	case driftFault:
		step.Drift = random.Between(draws, -f.ClockDrifts.UpTo, f.ClockDrifts.UpTo)
	case corruptFault:
		return w.drawDamage(step, draws)
	case rollbackFault: // at the first replica from there on that has a witness
		step.Unannounced, step.Witnessed = true, true
		for tried := 1; tried < n && w.witnessesOf(&w.hosts[step.Replica]) == nil; tried++ {
			step.Replica = (step.Replica + 1) % n
		}
	}
	return true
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

// drawSide fills an empty side with some of n replicas, but not none or all. Each such split is equally likely.
func drawSide(side []int, draws *random.Stream, n int) []int {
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

// recover ends an outage.
func (w *world) recover(e *event) {
	if culprits(e.from) == byLog {
		w.endIncident(&w.hosts[e.to], faultKind(e.value))
		return
	}
	switch h, by := &w.hosts[e.to], culprits(e.from); faultKind(e.value) {
	case partitionFault:
		w.partition(by, nil)
	case cutFault:
		w.mend(by)
	case crashFault:
		w.release(h, by)
	case pauseFault:
		w.resume(h, by)
	}
}
