package escrowd_test

import (
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs/escrowd"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
)

func run(t *testing.T, design node.Design, text string) *sim.Result {
	t.Helper()
	result, err := sim.Run(t.Context(), simtest.Parse(t, text), design, sim.Options{Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	if result.Verdict != sim.Pass {
		t.Fatalf("%+v", result)
	}
	return result
}

func TestTheServerTakesTheFirstBudgetsForItsPrior(t *testing.T) {
	const text = `
initial: 1000
replicas: {a: 900, b: 50, c: 50}
policy: diffuse
script: [{at: 1s, replica: b, spend: 20}, {at: 1s, replica: c, spend: 20}]`
	simulated := run(t, replica.Design, text).Replicas[0].Avail
	served := run(t, escrowd.Design, text).Replicas[0].Avail
	if simulated < 700 || served < simulated-20 || served > simulated+20 {
		t.Errorf("a is left with %d under escrow, and %d under escrowd", simulated, served)
	}
}

// The run fails if a request is answered late.
func TestARequestHasOneDeadline(t *testing.T) {
	for _, script := range []string{
		"{at: 0s, pause: a}, {at: 10ms, replica: b, spend: 5}, {at: 900ms, wipe: c}",
		"{at: 0s, pause: a}, {at: 10ms, restart: b}, {at: 11ms, replica: b, spend: 5}",
	} {
		run(t, escrowd.Design, `
initial: 10
replicas: {a: 10, b: 0, c: 0}
network: {latency: 200ms}
timeout: 1500ms
duration: 5s
script: [`+script+`]`)
	}
}

func TestAMemberThatRestartedOftenBehindACutIsMetInTime(t *testing.T) {
	run(t, escrowd.Design, `
initial: 0
replicas: [a, b]
policy: diffuse
duration: 1m
gossip: {every: 10ms}
disk: {sync: 5ms}
network:
  links:
    - {between: [a, b], latency: [10ms, 0s]}
script:
  - {at: 0s, replica: a, deposit: 1}
  - {at: 0s, replica: a, deposit: 1}
  - {at: 0s, restart: a}
  - {at: 0s, replica: a, deposit: 1}
  - {at: 70ms, retry: a}
  - {at: 110ms, partition: [[a], [b]]}
  - {at: 1s, restart: b}
  - {at: 2s, restart: b}
  - {at: 3s, restart: b}
  - {at: 4s, restart: b}
probe: early`)
}

func TestANewFolderThatDroppedTheNewsIsNoWitness(t *testing.T) {
	run(t, escrowd.Design, `
initial: 1
replicas: {a: 0, b: 1}
disk: {sync: 20ms}
script:
  - {at: 1s, backup: b}
  - {at: 1s, replica: b, spend: 1}
  - {at: 1.1s, restore: a}
  - {at: 1.13s, restore: b, announced: false, witnessed: true}`)
}

func TestANewFolderThatHeardOnlyARunThatDidNotServeIsNoWitness(t *testing.T) {
	run(t, escrowd.Design, `
initial: 1
replicas: [a, b]
network: {topology: mesh, latency: 2ms}
script:
  - {at: 0s, delay: gossip, from: a, to: b, by: 2ms}
  - {at: 100ms, backup: a}
  - {at: 100ms, replica: a, spend: 1}
  - {at: 100ms, restore: b}
  - {at: 102ms, restart: a}
  - {at: 110ms, restore: a, announced: false, witnessed: true}`)
}

func TestMembersWithOnePlaceEachStillTrade(t *testing.T) {
	run(t, escrowd.Design, `
initial: 10
replicas: {a: 10, b: 0}
design: {name: escrowd, places: 1, bystanders: 2}
script: [{at: 0s, replica: a, spend: 1}, {at: 0s, replica: b, deposit: 1}, {at: 30s, replica: b, spend: 10, expect: served}]`)
}

func TestWhatNoServerCanBeIsRefused(t *testing.T) {
	for want, text := range map[string]string{
		"c has no link to a": "network: {links: [{between: [a, b]}, {between: [b, c]}]}",
		"gossip.scope: all":  "gossip: {scope: neighbours}",
		"crash or reboot":    "design: {name: escrowd, restart: soft}",
		"peer_wait":          "design: {name: escrowd, peer_wait: long}",
	} {
		_, err := sim.Run(t.Context(), simtest.Parse(t, "initial: 9\nduration: 1s\nreplicas: [a, b, c]\n"+text), escrowd.Design, sim.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// A late packet of its first run leaves a unable to place c's next hello, which still shows how far c has come.
func TestAPeerKeepsTheMarkOfARestartThatItCannotYetPass(t *testing.T) {
	result := run(t, escrowd.Design, `
initial: 2
replicas: {a: 0, c: 2}
script:
  - {at: 0s, duplicate: gossip, from: c, to: a, by: 2s}
  - {at: 0s, replica: c, spend: 1}
  - {at: 1s, crash: c, when: after-answer, unsynced: lost, lasts: 10ms}
  - {at: 1s, restart: c}
  - {at: 1.1s, restart: c}
  - {at: 2s, restart: c}
  - {at: 3s, backup: c}
  - {at: 3s, replica: c, spend: 1}
  - {at: 3.1s, restore: c, announced: false, witnessed: true}
  - {at: 4s, replica: c, spend: 1}`)
	if result.Oversold > 0 {
		t.Errorf("%d is oversold", result.Oversold)
	}
}
