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

	truth *truth
	limit time.Duration // the last slice takes in all that comes later
}

const maxSlices = 1024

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
}

var causes = [...]sim.Cause{sim.SoldOut, sim.Partition, sim.Late, sim.Down}

func newSurvey(t *truth) *survey {
	v := &survey{Width: time.Microsecond, truth: t, limit: forever}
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
	v.truth.observe(e)
	now := v.present()
	if e.Kind == sim.EventAnswer && e.Request.Type == node.Spend && !e.Probe {
		if e.Outcome == node.Served {
			now.Served++
		} else if cause := slices.Index(causes[:], e.Cause); cause >= 0 {
			now.Refused[cause], now.First[cause] = 1, e.Request.Op
		}
	}
	v.Slices[len(v.Slices)-1].add(&now)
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
	for i, count := range other.Refused {
		s.Refused[i] += count
		s.First[i] = cmp.Or(s.First[i], other.First[i])
	}
}
