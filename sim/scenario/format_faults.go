package scenario

import "time"

const (
	everyDoc = "the mean time from the end of one to the next, in the whole cluster"
	lastsDoc = "how long one lasts, such as 1s..5s"
)

var faultKeys = mapping[Faults]{
	field("partitions", outageForm, func(f *Faults) *Outage { return &f.Partitions }, "split the replicas in two"),
	field("cuts", outageForm, func(f *Faults) *Outage { return &f.Cuts }, "lose all messages in one direction of one link"),
	field("crashes", outageForm, func(f *Faults) *Outage { return &f.Crashes }, "stop one replica, which restarts from its disk"),
	field("pauses", outageForm, func(f *Faults) *Outage { return &f.Pauses }, "freeze one replica"),
	field("mid_transfer_crashes", aimedCrashesForm, func(f *Faults) *AimedCrashes { return &f.MidTransferCrashes }, "crash between a transfer's store, sync and send"),
	field("ambushes", ambushesForm, func(f *Faults) *Ambushes { return &f.Ambushes }, "strike just after something has happened to a replica"),
	field("clock_jumps", clockJumpsForm, func(f *Faults) *ClockJumps { return &f.ClockJumps }, "move one replica's wall clock"),
	field("clock_drifts", clockDriftsForm, func(f *Faults) *ClockDrifts { return &f.ClockDrifts }, "make one replica's clocks run fast or slow"),
	field("backups", recurringForm, func(f *Faults) *time.Duration { return &f.BackupEvery }, "copy one replica's disk"),
	field("restores", recurringForm, func(f *Faults) *time.Duration { return &f.RestoreEvery }, "restart one replica from its last backup"),
	field("wipes", recurringForm, func(f *Faults) *time.Duration { return &f.WipeEvery }, "restart one replica with an empty disk"),
	field("corruptions", recurringForm, func(f *Faults) *time.Duration { return &f.CorruptEvery }, "damage one replica's file, and restart it"),
	field("rollbacks", recurringForm, func(f *Faults) *time.Duration { return &f.RollbackEvery }, "restore one replica under its old identity, if a neighbour can tell"),
	field("retries", retriesForm, func(f *Faults) *Retries { return &f.Retries }, "send again the requests that a crash left unanswered"),
	section("outages", outagesForm, "logs of real incidents, to replay"),
}

var faultsForm = form[Faults]{faultKeys.schema(), faultKeys.read, func(s *Scenario, f *Faults) string {
	return indented("  ", faultKeys.pairs(s, f, &Faults{}))
}}

var outageForm = mapping[Outage]{
	field("every", durationForm, func(o *Outage) *time.Duration { return &o.Every }, everyDoc).must(),
	field("lasts", durationsForm, func(o *Outage) *Range[time.Duration] { return &o.Lasts }, lastsDoc).must(),
}.form(Outage{}).writtenIf(func(o *Outage) bool { return o.Every > 0 })

var aimedCrashesForm = mapping[AimedCrashes]{
	field("chance", chanceForm, func(a *AimedCrashes) *Chance { return &a.Chance }, "the share of transfers that are struck").must(),
	field("lasts", durationsForm, func(a *AimedCrashes) *Range[time.Duration] { return &a.Lasts }, lastsDoc).must(),
}.form(AimedCrashes{}).writtenIf(func(a *AimedCrashes) bool { return a.Chance > 0 })

var clockJumpsForm = mapping[ClockJumps]{
	field("every", durationForm, func(c *ClockJumps) *time.Duration { return &c.Every }, everyDoc).must(),
	field("up_to", durationForm, func(c *ClockJumps) *time.Duration { return &c.UpTo }, "the longest jump, forward or back"),
}.fresh(ClockJumps{UpTo: 5 * time.Second}).writtenIf(func(c *ClockJumps) bool { return c.Every > 0 })

var clockDriftsForm = mapping[ClockDrifts]{
	field("every", durationForm, func(c *ClockDrifts) *time.Duration { return &c.Every }, everyDoc).must(),
	field("up_to", chanceForm, func(c *ClockDrifts) *Chance { return &c.UpTo }, "the most that a clock runs fast or slow"),
}.fresh(ClockDrifts{UpTo: Certain / 20}).writtenIf(func(c *ClockDrifts) bool { return c.Every > 0 })

var recurringForm = mapping[time.Duration]{
	section("every", durationForm, everyDoc).must(),
}.form(0)

var retriesForm = mapping[Retries]{
	field("chance", chanceForm, func(r *Retries) *Chance { return &r.Chance }, "drawn when a replica restarts with unanswered requests").must(),
	field("after", durationsForm, func(r *Retries) *Range[time.Duration] { return &r.After }, "the wait from that restart"),
}.fresh(Retries{After: Range[time.Duration]{0, time.Second}}).writtenIf(func(r *Retries) bool { return r.Chance > 0 })
