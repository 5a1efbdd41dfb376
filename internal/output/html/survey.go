package html

import (
	"cmp"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
)

// survey sums a whole run up in slices of equal time. When the run outgrows
// them they merge in pairs, so its memory is the same for any run.
type survey struct {
	Width time.Duration `json:"width"`
	// Span is what the slices cover. It falls short of End if the run is slow to
	// settle, as hours of that would crowd the rest out.
	Span   time.Duration `json:"span"`
	End    time.Duration `json:"end"`
	Slices []slice       `json:"slices"`

	Attempts attempts `json:"attempts"`
	Flows    flows    `json:"flows"`
	// Leaders has the first few replicas to lead, each other than the one before.
	Leaders       []reign `json:"leaders"`
	LeaderChanges int64   `json:"leaderChanges"`

	leader int // the last to take the lead, or -1
	truth  *truth
	limit  time.Duration // the last slice takes in all that comes later
}

const maxSlices, maxLeaders = 1024, 8

// attempts counts those at spends, where a [sim.Result] counts orders.
type attempts struct {
	Made       int64              `json:"made"`
	Served     int64              `json:"served"`
	Refused    [len(causes)]int64 `json:"refused"`
	Unanswered int64              `json:"unanswered"`
}

// flows is the units by which the true value has changed. A deposit counts unless it is refused.
type flows struct {
	Deposited amount `json:"deposited"`
	Released  amount `json:"released"`
	Served    amount `json:"served"`
	Probed    amount `json:"probed"`
}

type reign struct {
	Replica int           `json:"replica"`
	Step    int64         `json:"step"`
	Time    time.Duration `json:"time"`
}

type slice struct {
	// Low and High bound the true value less the floor.
	Low    amount `json:"low"`
	High   amount `json:"high"`
	Served int64  `json:"served"`
	// Refused counts spends in the order of causes.
	Refused [len(causes)]int64 `json:"refused"`
	// First is the op of the first spend that each cause refused, or 0.
	First [len(causes)]node.Op `json:"first"`
	// Split and Out say that a link, or a replica, did not work at some time in it.
	Split bool `json:"split"`
	Out   bool `json:"out"`
	// NewLeader says that the leader changed in it.
	NewLeader bool `json:"newLeader,omitempty"`
}

var causes = [...]sim.Cause{sim.SoldOut, sim.Partition, sim.Late, sim.Down}

func newSurvey(t *truth) *survey {
	v := &survey{Width: time.Microsecond, leader: -1, truth: t, limit: forever}
	v.Slices = append(v.Slices, v.present())
	return v
}

func (v *survey) observe(e *sim.Event) {
	v.End = e.Time
	if e.Kind == sim.EventSettle {
		v.limit = e.Time + e.Time/2
	}
	v.Span = min(e.Time, v.limit)
	for v.Span/v.Width >= maxSlices {
		v.coarsen()
	}
	for len(v.Slices) <= int(v.Span/v.Width) {
		v.Slices = append(v.Slices, v.present())
	}
	before := v.truth.Slack
	v.truth.observe(e)
	v.Flows.add(e, amount(v.truth.Slack-before))
	now := v.present()
	switch e.Kind {
	case sim.EventRequest, sim.EventRetry, sim.EventAnswer:
		if e.Request.Type == node.Spend && !e.Probe {
			v.countSpend(e, &now)
		}
	case sim.EventLead:
		v.countLeader(e, &now)
	}
	v.Slices[len(v.Slices)-1].add(&now)
}

func (f *flows) add(e *sim.Event, change amount) {
	switch {
	case e.Release:
		f.Released += change
	case e.Probe:
		f.Probed -= change
	case e.Request.Type == node.Deposit:
		f.Deposited += change
	default:
		f.Served -= change
	}
}

func (v *survey) countSpend(e *sim.Event, now *slice) {
	switch cause := slices.Index(causes[:], e.Cause); {
	case e.Kind != sim.EventAnswer:
		v.Attempts.Made++
	case e.Outcome == node.Served:
		v.Attempts.Served++
		now.Served++
	case cause >= 0:
		v.Attempts.Refused[cause]++
		now.Refused[cause]++
		now.First[cause] = e.Request.Op
	default:
		v.Attempts.Unanswered++
	}
}

func (v *survey) countLeader(e *sim.Event, now *slice) {
	if e.Replica == v.leader {
		return
	}
	if v.leader >= 0 {
		v.LeaderChanges++
		now.NewLeader = true
	}
	v.leader = e.Replica
	if len(v.Leaders) < maxLeaders {
		v.Leaders = append(v.Leaders, reign{e.Replica, e.Step, e.Time})
	}
}

func (v *survey) present() slice {
	t := v.truth
	return slice{Low: amount(t.Slack), High: amount(t.Slack), Split: len(t.Groups) > 1 || len(t.Cuts) > 0, Out: t.Out > 0}
}

func (v *survey) coarsen() {
	for i, s := range v.Slices {
		if i%2 == 0 {
			v.Slices[i/2] = s
		} else {
			v.Slices[i/2].add(&s)
		}
	}
	v.Slices = v.Slices[:(len(v.Slices)+1)/2]
	v.Width = 2 * v.Width
}

func (s *slice) add(other *slice) {
	s.Low = min(s.Low, other.Low)
	s.High = max(s.High, other.High)
	s.Served += other.Served
	s.Split = s.Split || other.Split
	s.Out = s.Out || other.Out
	s.NewLeader = s.NewLeader || other.NewLeader
	for i, count := range other.Refused {
		s.Refused[i] += count
		s.First[i] = cmp.Or(s.First[i], other.First[i])
	}
}
