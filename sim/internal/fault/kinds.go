package fault

import (
	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/sim/internal/seeds"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Kind is a kind of fault that strikes at random times. A new one needs a constant here, a row
// in kinds, and a stream in package seeds.
type Kind uint8

// The kinds.
const (
	Partition Kind = iota
	Cut
	Crash
	Pause
	ClockJump
	ClockDrift
	Backup
	Restore
	Wipe
	Corruption
	Rollback
	Kinds // their number
)

// IsOutage reports that the fault lasts for a time, and must then be ended.
func (k Kind) IsOutage() bool { return kinds[k].isOutage }

var kinds = [Kinds]struct {
	key      string // in a scenario's file
	action   scenario.Action
	stream   uint64
	isOutage bool
	// schedule returns how often it strikes, with 0 for never, and for how long.
	schedule func(*scenario.Faults) scenario.Outage
	// draw, if set, fills in a step that has its action and a replica, and reports whether it can strike.
	draw func(*Random, *scenario.Step, *random.Stream) bool
}{
	Partition: {
		key: "faults.partitions", action: scenario.Partition, stream: seeds.Partitions, isOutage: true, draw: (*Random).drawPartition,
		schedule: func(f *scenario.Faults) scenario.Outage { return f.Partitions },
	},
	Cut: {
		key: "faults.cuts", action: scenario.Cut, stream: seeds.Cuts, isOutage: true, draw: (*Random).drawCut,
		schedule: func(f *scenario.Faults) scenario.Outage { return f.Cuts },
	},
	Crash: {
		key: "faults.crashes", action: scenario.Crash, stream: seeds.Crashes, isOutage: true,
		schedule: func(f *scenario.Faults) scenario.Outage { return f.Crashes },
	},
	Pause: {
		key: "faults.pauses", action: scenario.Pause, stream: seeds.Pauses, isOutage: true,
		schedule: func(f *scenario.Faults) scenario.Outage { return f.Pauses },
	},
	ClockJump: {
		key: "faults.clock_jumps", action: scenario.JumpClock, stream: seeds.ClockJumps, draw: (*Random).drawJump,
		schedule: func(f *scenario.Faults) scenario.Outage { return scenario.Outage{Every: f.ClockJumps.Every} },
	},
	ClockDrift: {
		key: "faults.clock_drifts", action: scenario.DriftClock, stream: seeds.ClockDrifts, draw: (*Random).drawDrift,
		schedule: func(f *scenario.Faults) scenario.Outage { return scenario.Outage{Every: f.ClockDrifts.Every} },
	},
	Backup: {
		key: "faults.backups", action: scenario.Backup, stream: seeds.Backups,
		schedule: func(f *scenario.Faults) scenario.Outage { return scenario.Outage{Every: f.BackupEvery} },
	},
	Restore: {
		key: "faults.restores", action: scenario.Restore, stream: seeds.Restores,
		schedule: func(f *scenario.Faults) scenario.Outage { return scenario.Outage{Every: f.RestoreEvery} },
	},
	Wipe: {
		key: "faults.wipes", action: scenario.Wipe, stream: seeds.Wipes,
		schedule: func(f *scenario.Faults) scenario.Outage { return scenario.Outage{Every: f.WipeEvery} },
	},
	Corruption: {
		key: "faults.corruptions", action: scenario.Corrupt, stream: seeds.Corruptions, draw: (*Random).drawDamage,
		schedule: func(f *scenario.Faults) scenario.Outage { return scenario.Outage{Every: f.CorruptEvery} },
	},
	Rollback: {
		key: "faults.rollbacks", action: scenario.Restore, stream: seeds.Rollbacks, draw: (*Random).drawRollback,
		schedule: func(f *scenario.Faults) scenario.Outage { return scenario.Outage{Every: f.RollbackEvery} },
	},
}
