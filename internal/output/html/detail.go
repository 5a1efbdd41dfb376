package html

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/output/story"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// extent says which part of the run the detail covers.
type extent struct {
	From      time.Duration `json:"from"`
	To        time.Duration `json:"to"`
	FirstStep int64         `json:"firstStep"`
	LastStep  int64         `json:"lastStep"`
	// Full says that it ends because the page can hold no more.
	Full bool `json:"full"`
	// Only is the one replica that it follows, or -1 if it has them all.
	Only int `json:"only"`
	// OneOrder says that it has only the requests and answers of one order, and faults.
	OneOrder bool `json:"oneOrder"`
	// Before is the state that its first moment found.
	Before state `json:"before"`
}

// recorder turns the events of a window into moments.
type recorder struct {
	extent
	sc     *scenario.Scenario
	plan   plan
	lens   *lens // nil unless it follows one replica or order
	truth  *truth
	views  *views
	disks  *story.Disks                // nil until the window begins
	follow func(*sim.Event) story.Role // or nil
	stop   func()

	moments *pack
	open    *moment
	ended   bool
}

func (r *recorder) observe(e *sim.Event) {
	if r.ended {
		return
	}
	var role story.Role
	if r.follow != nil {
		role = r.follow(e)
	}
	if r.disks == nil && e.Time >= r.plan.from && e.Step >= r.plan.firstStep {
		r.begin(e)
	}
	if r.disks != nil && !r.continues(e) {
		r.close()
		if r.moments.isFull() || e.Time > r.plan.to || r.plan.lastStep > 0 && e.Step > r.plan.lastStep {
			r.end(e)
			return
		}
		r.open = &moment{Step: e.Step, Time: e.Time, At: laneOf(e), Kind: kindOf(e), Lifted: e.Lifted}
		r.To, r.LastStep = e.Time, e.Step
	}
	slack := r.truth.Slack
	if r.open != nil {
		r.add(e)
		r.open.Led |= role.Led
		r.open.Concurrent = r.open.Concurrent || role.Concurrent
		r.open.Major = r.open.Major || role.Concurrent || role.Carrier
	}
	r.truth.observe(e)
	r.views.observe(e)
	if r.open != nil && slack != r.truth.Slack {
		r.open.Slack = new(amount(r.truth.Slack))
	}
}

func (r *recorder) begin(e *sim.Event) {
	r.From = e.Time
	r.FirstStep = e.Step
	r.LastStep = e.Step - 1
	if r.plan.firstStep == 0 {
		r.From = r.plan.from
	}
	r.Only = r.plan.only
	r.OneOrder = r.plan.ops != nil
	if r.Only >= 0 || r.OneOrder {
		r.lens = &lens{r.Only, r.plan.ops, r.truth.snapshot()}
	}
	r.To = r.From
	r.Before = r.truth.snapshot()
	r.disks = story.NewDisks(r.sc)
}

func (r *recorder) end(next *sim.Event) {
	r.Full = next.Time <= r.plan.to
	if !r.Full {
		r.To = r.plan.to
	}
	r.ended = true
	r.stop()
}

// laneOf puts a lost message on the lane where it was due.
func laneOf(e *sim.Event) int {
	if e.Kind == sim.EventDrop {
		return e.Peer
	}
	return story.Actor(e)
}

// continues reports whether an event belongs to the open moment.
func (r *recorder) continues(e *sim.Event) bool {
	m := r.open
	if m == nil || m.Step != e.Step {
		return false
	}
	return r.justSent(e) != nil || kindOf(e) == "" && m.At == e.Replica && m.Kind != string(sim.EventDrop)
}

// justSent returns the open moment's last message, if the event is its loss.
func (r *recorder) justSent(e *sim.Event) *letter {
	if sends := r.open.Sends; e.Kind == sim.EventDrop && len(sends) > 0 && sends[len(sends)-1].ID == e.Msg {
		return &sends[len(sends)-1]
	}
	return nil
}

func (r *recorder) close() {
	m := r.open
	r.open = nil
	if m == nil || m.isIdle() {
		return
	}
	if m.Kind == "" {
		m.Kind = chore
	}
	if r.lens != nil && !r.lens.keeps(m, r.truth.Mirror) {
		return
	}
	if m.At >= 0 {
		var hasView bool
		m.View, hasView = r.views.changes(m.At)
		m.Blind = !hasView
	}
	r.moments.add(m)
}

// add enters an event in the open moment, before truth has heard of it.
func (r *recorder) add(e *sim.Event) {
	m := r.open
	m.tell(r.sc, e)
	if write, found := r.disks.Observe(e, r.moments.count); found {
		m.Inherits = &write
	}
	switch e.Kind {
	case sim.EventBalance:
		if balance := amount(e.Amount); e.Amount != r.truth.Replicas[e.Replica].Balance {
			m.Balance, m.Major = &balance, true
		}
	case sim.EventRequest, sim.EventRetry, sim.EventAnswer:
		m.attempt = attemptOf(e)
		if e.Whereabouts != nil {
			m.Refusal = explainRefusal(r.sc, r.truth, e)
		}
	case sim.EventSend:
		m.Sends = append(m.Sends, r.letter(e, e.Peer))
	case sim.EventDeliver, sim.EventDrop:
		if sent := r.justSent(e); sent != nil {
			sent.Lost = e.Reason
		} else {
			m.Got = new(r.letter(e, e.Replica))
		}
	case sim.EventRestart:
		m.Disk = e.Reason
		if m.Disk != "" {
			m.Balance = new(amount) // a new identity has nothing, until it says otherwise
		}
	case sim.EventPartition:
		m.Groups = e.Groups
	case sim.EventCut, sim.EventMend:
		m.Link = []int{e.Replica, e.Peer}
	case sim.EventSettle:
		m.Major = e.Part.Period > 0 // what follows is no part of the run
	case sim.EventViolation:
		m.Invariant = e.Violation.Invariant
	}
}

func (r *recorder) letter(e *sim.Event, peer int) letter {
	l := letter{ID: e.Msg, Peer: peer, Class: e.Class.String(), Lost: e.Reason}
	// A reply to an ask may be gossip. Its words are kept where a refusal may come to list it.
	if describer, ok := e.Message.(node.Describer); ok && (e.Class != node.Gossip || r.truth.waitingAt[r.open.At] > 0) {
		l.Says = describer.Describe(func(id node.Identity) string { return sim.IdentityName(r.sc, id) })
	}
	return l
}
