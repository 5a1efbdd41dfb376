package designs_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
)

// Order i is for base^i units, and has fewer than base attempts. So what is gone from
// the counter, written in that base, shows how often each order was debited.
const base, orders, stockBits = 8, 8, 27

// stormThenDrain has the orders meet outages that are aimed at them. Once those are over, each
// replica in turn is asked for ever smaller powers of two, which takes all that is left.
func stormThenDrain(draws *random.Stream) string {
	var steps []string
	add := func(ms int, format string, args ...any) {
		steps = append(steps, fmt.Sprintf("{at: %dms, %s}", ms, fmt.Sprintf(format, args...)))
	}
	for i, amount := 0, 1; i < orders; i, amount = i+1, amount*base {
		at, home := 3000*(i+1), draws.Below(3)
		struck := [...]int{home, home, 0, draws.Below(3)}[draws.Below(4)]
		strikes, lasts := at+draws.Below(4)*draws.Below(30), 50+draws.Below(2000)
		switch draws.Below(5) {
		case 0:
			add(at, "crash: r%d, when: after-store, lasts: %dms", home, lasts)
		case 1:
			add(strikes, "crash: r%d, lasts: %dms", struck, lasts)
		case 2:
			add(strikes, "pause: r%d", struck)
			add(strikes+lasts, "resume: r%d", struck)
		case 3:
			add(strikes, "partition: [[r%d]]", struck)
			add(strikes+lasts, "heal: true")
		default:
			add(strikes, "cut: r0, to: r%d", 1+draws.Below(2))
			add(strikes+lasts, "heal: true")
		}
		add(at, "replica: r%d, spend: %d", home, amount)
	}
	for replica := range 3 { // so that leaders are elected, and old ones hear of it
		add(35_000+5000*replica, "replica: r%d, spend: %d", replica, 4<<stockBits)
	}
	at := 60_000
	for replica := range 3 {
		for bit := stockBits + 1; bit >= 0; bit-- {
			add(at, "replica: r%d, spend: %d", replica, 1<<bit)
			at += 5000
		}
	}
	return fmt.Sprintf("{initial: %d, replicas: 3, timeout: 400ms, disk: {sync: 5ms}, clients: {retries: %d, backoff: 10ms..200ms, failover: nearest}, script: [%s]",
		3<<stockBits, 1+draws.Below(base-2), strings.Join(steps, ", "))
}

func TestChargedTwiceIsWhatADrainFindsMissing(t *testing.T) {
	for _, entry := range designs.All() {
		t.Run(entry.Name, func(t *testing.T) {
			policy := "static" // under which a design that is broken on purpose makes no budget
			if entry.Safe {
				policy = "on-demand"
			}
			var doubled int
			for seed := range uint64(12) {
				draws := random.New(seed, 0)
				text := stormThenDrain(&draws) + fmt.Sprintf(", design: %s, policy: %s}", entry.Name, policy)
				run := simtest.Record(t, simtest.Parse(t, text), entry.Design, seed)
				gone := int64(3 << stockBits)
				for _, e := range run.Of(sim.EventAnswer) {
					if e.Time >= time.Minute && e.Outcome == node.Served {
						gone -= e.Request.Amount
					}
				}
				var twice int64
				for amount := int64(1); gone > 0; amount, gone = amount*base, gone/base {
					twice += max(gone%base-1, 0) * amount
				}
				if run.ChargedTwice != twice || gone < 0 {
					t.Fatalf("seed %d: %d were charged twice, and the result says %d, in\n%s", seed, twice, run.ChargedTwice, text)
				}
				if twice > 0 {
					doubled++
				}
			}
			if doubled == 0 {
				t.Error("nothing was charged twice in any seed")
			}
		})
	}
}

func TestAnOrderThatRaftDebitedOnceIsNotChargedTwice(t *testing.T) {
	entry, _ := designs.Find("raft")
	run := simtest.Pass(t, entry.Design, `
		initial: 100
		replicas: [a, b, c]
		design: {name: raft, leader: a}
		clients: {failover: nearest}
		script: [{at: 1s, partition: [[c]]}, {at: 1s, replica: c, spend: 10, expect: served}]`)
	if run.Attempts != 2 || run.ChargedTwice != 0 || run.Value.Final != 90 {
		t.Errorf("%d attempts charged %d twice, and left %d", run.Attempts, run.ChargedTwice, run.Value.Final)
	}
}
