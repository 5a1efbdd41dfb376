package member

import (
	"testing"
	"time"
)

// traffic is what a cluster has cost, and the work that it had to do.
type traffic struct {
	hellos, items, writes    int
	totalsStored             int
	lastBatchAt, lastWriteAt time.Duration

	requests, starts, rosters int
}

func (t *traffic) countPacket(now time.Duration, packet []byte) {
	if packet[1] == helloKind {
		t.hellos++
		return
	}
	t.lastBatchAt = now
	for items := itemsOf(packet); len(items) > 0; t.items++ {
		var it item
		it, items = cutItem(items)
		if it.kind == storedItem {
			t.totalsStored++
		}
	}
}

func (t *traffic) countWrite(now time.Duration, hasNewRoster bool) {
	t.writes++
	t.lastWriteAt = now
	if hasNewRoster {
		t.rosters++
	}
}

// checkTraffic bounds the packets by the work. A request may be news for every peer, a start or a new roster
// may make every counter greet each, and a member that awaits an answer asks again at a steady rate.
// A hello also goes in place of each batch for a peer that has not met the run.
func (w *world) checkTraffic() {
	t := &w.traffic
	peers := len(w.machines) - 1
	upsets := t.starts + t.rosters
	news := peers * (t.requests + upsets*(len(w.counters)+1))
	asks := peers * (upsets + len(w.machines)*int(w.now/longestRetry))
	w.require(t.items <= 7*news, "%d items were sent for %d pieces of news", t.items, news)
	w.require(t.hellos <= 8*asks+2*peers*t.requests, "%d hellos were sent on %d occasions", t.hellos, asks)
	w.tally["items"] += t.items
	w.tally["pieces of news"] += news
	w.tally["hellos"] += t.hellos
	w.tally["occasions for a hello"] += asks
	w.tally["spends in passing that a peer stored"] += t.totalsStored
	w.tally["writes"] += t.writes
}

// checkMeanTraffic can be much stricter than the check of a single seed.
func checkMeanTraffic(t *testing.T, tally map[string]int) {
	if tally["items"] > tally["pieces of news"] || tally["hellos"] > tally["occasions for a hello"] {
		t.Error("the members send too much for the work that they do")
	}
}
