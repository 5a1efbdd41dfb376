package html

import (
	"strconv"
	"time"

	"github.com/escrowsim/escrowsim/internal/output/story"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// moment is one mark on the timeline: an event, with what the replica did about
// it in the same step. web/data.js has the same fields.
type moment struct {
	Step int64         `json:"step"`
	Time time.Duration `json:"time"`
	// At is its replica, or -1 if it befell the whole cluster.
	At    int      `json:"at"`
	Kind  string   `json:"kind"`
	Lines []string `json:"lines,omitempty"`
	// Untold counts the lines that are left out.
	Untold int `json:"untold,omitempty"`
	// Major is false for gossip and for chores that changed nothing.
	Major bool `json:"major,omitempty"`

	// Each of these is set if the moment changed it.
	Balance *amount  `json:"balance,omitempty"`
	Slack   *amount  `json:"slack,omitempty"`
	View    []change `json:"view,omitempty"`
	// Meanwhile holds the balances that changed in moments which the page leaves out, just before this one.
	Meanwhile []change `json:"meanwhile,omitempty"`
	// Blind says that the replica has no view to show.
	Blind bool `json:"blind,omitempty"`

	attempt
	Refusal *refusal `json:"refusal,omitempty"`

	Got   *letter  `json:"got,omitempty"`
	Sends []letter `json:"sends,omitempty"`

	// Inherits is the moment of the last write that a restart found on its disk.
	Inherits  *int          `json:"inherits,omitempty"`
	Disk      string        `json:"disk,omitempty"`
	Lifted    bool          `json:"lifted,omitempty"`
	Groups    [][]int       `json:"groups,omitempty"`
	Link      []int         `json:"link,omitempty"`
	Invariant sim.Invariant `json:"invariant,omitempty"`

	// Led and Concurrent are its part in the violations that the page explains, as in a [story.Role].
	Led        uint `json:"led,omitempty"`
	Concurrent bool `json:"concurrent,omitempty"`
}

// attempt is the request that a moment makes or answers. The fields are those of a [sim.Event].
type attempt struct {
	Op         node.Op       `json:"op,omitempty"`
	Type       string        `json:"type,omitempty"`
	Amount     amount        `json:"amount,omitempty"`
	Probe      bool          `json:"probe,omitempty"`
	Order      node.Op       `json:"order,omitempty"`
	Attempt    int           `json:"attempt,omitempty"`
	Superseded bool          `json:"superseded,omitempty"`
	Hold       node.Op       `json:"hold,omitempty"`
	HeldFor    time.Duration `json:"heldFor,omitempty"`
	GivenBack  amount        `json:"givenBack,omitempty"`
}

func attemptOf(e *sim.Event) attempt {
	return attempt{
		Op: e.Request.Op, Type: e.Request.Type.String(), Amount: amount(e.Request.Amount), Probe: e.Probe,
		Order: e.Order, Attempt: e.Attempt, Superseded: e.Superseded, Hold: e.Hold, HeldFor: e.HeldFor, GivenBack: amount(e.GivenBack),
	}
}

// A replica that writes to hundreds of peers would fill the page with one moment's lines.
const maxQuietLines, maxLines = 5, 12

func (m *moment) tell(sc *scenario.Scenario, e *sim.Event) {
	isNews := story.IsNews(e)
	if len(m.Lines) >= maxLines || len(m.Lines) >= maxQuietLines && !isNews {
		if e.Kind != sim.EventBalance && e.Kind != sim.EventAccounts {
			m.Untold++
			m.Major = m.Major || isNews
		}
	} else if line := story.Phrase(sc, e); line != "" {
		m.Lines = append(m.Lines, line)
		m.Major = m.Major || isNews
	}
}

// isIdle reports that nothing came of a timer or a sync.
func (m *moment) isIdle() bool { return m.Kind == chore && !m.Major && len(m.Lines) == 1 }

// letter is one end of a message.
type letter struct {
	ID    int64  `json:"id"`
	Peer  int    `json:"peer"`
	Class string `json:"class"`
	Says  string `json:"says,omitempty"`
	// Lost is the reason of a drop.
	Lost string `json:"lost,omitempty"`
}

// chore is the kind of a moment that began with nothing of note, such as a timer.
const chore = "chore"

// kindOf returns the kind of the moment that an event begins, or "" for an event
// that belongs with what came before it.
func kindOf(e *sim.Event) string {
	switch e.Kind {
	case sim.EventBalance, sim.EventAccounts, sim.EventStore, sim.EventSend, sim.EventDuplicate:
		return ""
	case sim.EventSync, sim.EventTimer, sim.EventStart:
		return chore
	case sim.EventAnswer:
		return e.Outcome.String()
	}
	return string(e.Kind)
}

// amount is a number of units. In JSON it is a string if a double would round it,
// as it may when a design fabricates budget.
type amount int64

func (a amount) MarshalJSON() ([]byte, error) {
	digits := strconv.FormatInt(int64(a), 10)
	if a > scenario.MaxTotal || a < -scenario.MaxTotal {
		digits = `"` + digits + `"`
	}
	return []byte(digits), nil
}
