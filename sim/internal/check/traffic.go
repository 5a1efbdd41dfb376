package check

import (
	"fmt"
	"math"
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// What a design that claims to be quiet may send, for each direction of each link. They are summed
// over the cluster, so one link may use the share of another.
const (
	atFirst, perReplica = 256, 8 // which lets news cross every replica
	perWork             = 8      // for each piece of work
	perRequest          = 32     // in place of that, since a design may resend for each request on its own
	// Until the next piece it may send perTrip in each round trip: for two timeouts, which is
	// one on a slow clock, and then until it has sent perLull more, while its resends slow down.
	perTrip, perLull = 4, 128
	restingPace      = time.Minute // between two messages, for ever
)

// Traffic bounds a cluster's messages by the work that it is given: requests, moves of budget,
// starts of processes, and the beginning and end of each fault.
type Traffic struct {
	links int64 // counting each direction
	// pace is the time between two of the cluster's messages at perTrip, and mostInLull how many may be that close.
	pace       time.Duration
	mostInLull int64

	workAt  time.Duration
	allowed int64 // by that time
	sent    int64
}

// Init is for a run in which nothing has happened.
func (t *Traffic) Init(sc *scenario.Scenario) {
	perHour := time.Duration(1)
	for _, link := range sc.Network.Links {
		perHour += 2 * perTrip * (time.Hour/(link.AToB+link.BToA+time.Millisecond) + 1)
	}
	*t = Traffic{links: 2 * int64(len(sc.Network.Links)), pace: max(time.Hour/perHour, 1)}
	t.mostInLull = int64(2*sc.Timeout/t.pace) + perLull*t.links
	t.allowed = t.links * (atFirst + perReplica*int64(len(sc.Replicas)))
}

// Request enters one that has reached a process.
func (t *Traffic) Request(now time.Duration) { t.allow(now, perRequest) }

// Work enters any other piece of it.
func (t *Traffic) Work(now time.Duration) { t.allow(now, perWork) }

func (t *Traffic) allow(now time.Duration, perLink int64) {
	const plenty = 1 << 60 // which keeps the sum from overflowing
	t.allowed = min(t.allowedBy(now)+perLink*t.links, plenty)
	t.workAt = now
}

// Send enters some messages, and checks that they are not too many. It says so only once.
func (t *Traffic) Send(now time.Duration, count int) string {
	t.sent += int64(count)
	if t.sent <= t.allowed || t.sent <= t.allowedBy(now) {
		return ""
	}
	problem := fmt.Sprintf("replicas have sent %d messages, where the requests, transfers and faults so far allow %d", t.sent, t.allowedBy(now))
	t.sent = math.MinInt64
	return problem
}

func (t *Traffic) allowedBy(now time.Duration) int64 {
	lull := now - t.workAt
	return t.allowed + min(int64(lull/t.pace), t.mostInLull) + t.links*int64(lull/restingPace)
}
