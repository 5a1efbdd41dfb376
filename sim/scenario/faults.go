package scenario

import "time"

// Faults says which faults strike at random, or as a log says. The zero value is none.
type Faults struct {
	// Partitions split the replicas in two.
	Partitions Outage
	// Cuts lose all messages in one direction of one link.
	Cuts Outage
	// Crashes stop one replica, which restarts from its disk.
	Crashes Outage
	// Pauses freeze one replica, which gets its inputs when it resumes.
	Pauses Outage
	// MidTransferCrashes strike between a transfer's store, sync and send.
	MidTransferCrashes AimedCrashes
	Ambushes           Ambushes
	ClockJumps         ClockJumps
	ClockDrifts        ClockDrifts
	// BackupEvery, RestoreEvery and WipeEvery are the mean times between these
	// events in the whole cluster. Zero is never.
	BackupEvery, RestoreEvery, WipeEvery time.Duration
	Retries                              Retries
	// CorruptEvery is the mean time between two [Corrupt] steps of any [Damage], and
	// RollbackEvery between two attempts at a [Restore] that is Unannounced and Witnessed.
	CorruptEvery, RollbackEvery time.Duration
	// Outages are logs of real incidents. It is a pointer so that Faults can be compared; read it with [Faults.Logs].
	Outages *[]IncidentLog
}

// Outage is a fault that comes and goes.
type Outage struct {
	// Every is the mean time from the end of one to the start of the next, in
	// the whole cluster. Zero is never.
	Every time.Duration
	Lasts Range[time.Duration]
}

// AimedCrashes strike each transfer with the given Chance.
type AimedCrashes struct {
	Chance Chance
	Lasts  Range[time.Duration]
}

// ClockJumps move one replica's wall clock, forward or back, by up to UpTo.
type ClockJumps struct {
	Every time.Duration
	UpTo  time.Duration
}

// ClockDrifts make one replica's clocks run fast or slow by up to UpTo.
type ClockDrifts struct {
	Every time.Duration
	UpTo  Chance
}

// MaxDrift is the most that a clock may run fast or slow.
const MaxDrift = Certain / 2

// Retries makes clients send again the requests that a crash left unanswered.
type Retries struct {
	// Chance is drawn each time that a replica restarts with such requests.
	Chance Chance
	// After is the wait from that restart.
	After Range[time.Duration]
}
