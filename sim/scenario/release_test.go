package scenario_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

const sec, milli, percent = time.Second, time.Millisecond, scenario.Certain / 100

// readsAs compares the fields that want sets. What is added within one of them must be zero for
// an old file, as programs that build a Scenario in Go leave it zero too.
func readsAs(t *testing.T, name string, want scenario.Scenario) {
	t.Helper()
	got, err := scenario.Load("../../testdata/release-1/" + name)
	if err != nil {
		t.Fatal(err)
	}
	got.Design.At, got.Policy.At = scenario.Position{}, scenario.Position{}
	for i := range got.Script {
		got.Script[i].Source = scenario.Position{}
	}
	for field, value := range reflect.ValueOf(want).Fields() {
		read := reflect.ValueOf(*got).FieldByIndex(field.Index)
		if !value.IsZero() && !reflect.DeepEqual(read.Interface(), value.Interface()) {
			t.Errorf("%s:\ngot  %+v\nwant %+v", field.Name, read, value)
		}
	}
}

func TestRelease1Scenario(t *testing.T) {
	type lasts = scenario.Range[time.Duration]
	type amounts = scenario.Range[int64]
	readsAs(t, "scenario.yaml", scenario.Scenario{
		Name: "every key", Initial: 1000, Floor: -5,
		Replicas: []scenario.Replica{{Name: "a"}, {Name: "no", Budget: 30}, {Name: "São Paulo", Budget: 7}},
		Design:   scenario.Choice{Name: "leader", Settings: map[string]string{"primary": "no"}},
		Policy:   scenario.Choice{Name: "diffuse", Settings: map[string]string{"every": "1s", "weights.a": "3", "weights.no": "1"}},
		Timeout:  1500 * milli, Duration: 90 * sec, DiskSync: 2 * milli,
		GossipEvery: 10 * milli, GossipScope: scenario.NeighbourScope,
		Network: scenario.Network{
			Links:  []scenario.Link{{A: 0, B: 1, AToB: 10 * milli, BToA: 12 * milli}, {A: 1, B: 2, AToB: 20 * milli, BToA: 20 * milli}},
			Jitter: 5 * milli, Margin: 3 * milli, Loss: percent, Duplicate: percent / 10,
		},
		Streams: []scenario.Stream{
			{Replicas: []int{0, 1, 2}, Rate: scenario.Rate{Count: 50, Per: sec}, Amount: amounts{Min: 1, Max: 5}, Until: 90 * sec},
			{Replicas: []int{0}, Rate: scenario.Rate{Count: 3, Per: 600 * sec}, Amount: amounts{Min: 100, Max: 100}, Deposit: true, From: sec, Until: 30 * sec},
		},
		Faults: scenario.Faults{
			Partitions:         scenario.Outage{Every: 20 * sec, Lasts: lasts{Min: sec, Max: 5 * sec}},
			Cuts:               scenario.Outage{Every: 21 * sec, Lasts: lasts{Min: 2 * sec, Max: 2 * sec}},
			Crashes:            scenario.Outage{Every: 22 * sec, Lasts: lasts{Min: 3 * sec, Max: 3 * sec}},
			Pauses:             scenario.Outage{Every: 23 * sec, Lasts: lasts{Min: 4 * sec, Max: 4 * sec}},
			MidTransferCrashes: scenario.AimedCrashes{Chance: 2 * percent, Lasts: lasts{Min: sec, Max: 3 * sec}},
			ClockJumps:         scenario.ClockJumps{Every: 24 * sec, UpTo: 6 * sec},
			ClockDrifts:        scenario.ClockDrifts{Every: 25 * sec, UpTo: 6 * percent},
			BackupEvery:        26 * sec, RestoreEvery: 27 * sec, WipeEvery: 28 * sec,
			Retries: scenario.Retries{Chance: 50 * percent, After: lasts{Max: 2 * sec}},
		},
		Script: []scenario.Step{
			{Action: scenario.Spend, Amount: scenario.All, Expect: scenario.Served},
			{At: sec, Action: scenario.Deposit, Replica: 1, Amount: 5},
			{At: 2 * sec, Action: scenario.Grant, Replica: 1, To: 0, Amount: 20, Expect: scenario.Refused},
			{At: 3 * sec, Action: scenario.Partition, Groups: [][]int{{0}, {1}}},
			{At: 4 * sec, Action: scenario.Cut, To: 1},
			{At: 5 * sec, Action: scenario.Heal},
			{At: 6 * sec, Action: scenario.Crash, Replica: 1, When: scenario.AfterSend, Traffic: scenario.TransferTraffic, Unsynced: scenario.UnsyncedTorn, Lasts: sec},
			{At: 7 * sec, Action: scenario.Restart, Replica: 1},
			{At: 8 * sec, Action: scenario.Pause, Replica: 1},
			{At: 9 * sec, Action: scenario.Resume, Replica: 1},
			{At: 10 * sec, Action: scenario.Backup, Replica: 1},
			{At: 11 * sec, Action: scenario.Restore, Replica: 1},
			{At: 12 * sec, Action: scenario.Wipe, Replica: 1},
			{At: 13 * sec, Action: scenario.Retry, Replica: 1},
			{At: 14 * sec, Action: scenario.JumpClock, By: -5 * sec},
			{At: 15 * sec, Action: scenario.DriftClock, Drift: -2 * percent},
			{At: 16 * sec, Action: scenario.Drop, Traffic: scenario.GossipTraffic, Replica: 1, To: 0},
			{At: 17 * sec, Action: scenario.Duplicate, Traffic: scenario.RequestTraffic, To: 1, By: 5 * milli},
			{At: 18 * sec, Action: scenario.Delay, Traffic: scenario.AnyTraffic, To: 1, By: 50 * milli},
			{At: 19 * sec, Action: scenario.Crash, When: scenario.AfterStore, Unsynced: scenario.UnsyncedLost},
			{At: 20 * sec, Action: scenario.Crash, When: scenario.BeforeSend, Unsynced: scenario.UnsyncedKept},
			{At: 21 * sec, Action: scenario.Crash, When: scenario.AfterAnswer},
			{At: 22 * sec, Action: scenario.Crash, When: scenario.Now, Unsynced: scenario.UnsyncedRandom},
		},
		Drain:  true,
		Expect: scenario.Expect{MaxAvoidable: new(2 * percent), MaxP99: new(200 * milli), Violation: "rights"},
	})
}

func TestRelease1DataFilesAndDefaults(t *testing.T) {
	readsAs(t, "imports.yaml", scenario.Scenario{
		Name: "imports", Initial: 100,
		Replicas: []scenario.Replica{{Name: "eu", Budget: 50}, {Name: "us", Budget: 50}},
		Design:   scenario.Choice{Name: "escrow"}, Policy: scenario.Choice{Name: "on-demand"},
		Timeout: 2 * sec, Duration: 2 * time.Hour, GossipEvery: 100 * milli, DiskSync: milli,
		Network: scenario.Network{Links: []scenario.Link{{A: 0, B: 1, AToB: 40 * milli, BToA: 45 * milli}}},
		Orders:  []scenario.Order{{Amount: 5}, {At: time.Hour, Amount: 7, Replica: 1}, {At: 2 * time.Hour, Amount: 2, Deposit: true}},
	})
}
