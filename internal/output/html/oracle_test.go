package html

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/output/trace"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/sim"
)

// traceLine is a line of a trace, with the state that it leaves.
type traceLine struct {
	Step                             int64
	Time                             time.Duration `json:"time_ns"`
	Kind, Type, Outcome, Cause, Disk string
	Replica, From, To                string
	Op, Order, Hold, Msg             int64
	Amount, Balance                  int64
	GivesBack                        int64 `json:"gives_back"`
	Superseded                       bool

	value    int64
	balances map[string]int64
	states   map[string]string // "down", "halted" or "leads"
}

func (l *traceLine) asks() bool { return l.Op > 0 && l.Outcome == "" }

// oracle says what a page must show, from the text of a trace alone.
type oracle []traceLine

func oracleOf(t *testing.T, timeline *Timeline) (o oracle) {
	t.Helper()
	var file bytes.Buffer
	w, run := trace.NewWriter(&file, timeline.Scenario), timeline.Run
	run.Observe = w.Observe
	if _, err := sim.Run(t.Context(), timeline.Scenario, timeline.Design, run); errors.Join(err, w.Flush()) != nil {
		t.Fatal(err)
	}
	last := traceLine{value: timeline.Scenario.Initial, balances: map[string]int64{}, states: map[string]string{}}
	for _, replica := range timeline.Scenario.Replicas {
		last.balances[replica.Name] = replica.Budget
	}
	for text := range bytes.Lines(file.Bytes()) {
		l := traceLine{value: last.value, balances: last.balances, states: last.states}
		if err := json.Unmarshal(text, &l); err != nil {
			t.Fatal(err)
		}
		l.takeEffect()
		o = append(o, l)
		last = l
	}
	return o
}

func (l *traceLine) takeEffect() {
	switch {
	case l.Kind == "balance" || l.Disk != "":
		l.balances = maps.Clone(l.balances)
		l.balances[l.Replica] = l.Balance
	case l.Type == "deposit" && l.Kind == "request":
		l.value += l.Amount
	case l.Type == "deposit" && l.Outcome == "refused", l.Type == "spend" && l.Outcome == "served":
		l.value -= l.Amount
	}
	if state, changes := map[string]string{"crash": "down", "restart": "", "halt": "halted", "lead": "leads", "step_down": ""}[l.Kind]; changes {
		l.states = maps.Clone(l.states)
		l.states[l.Replica] = state
	}
}

// holdings returns the rows of the table of what is true after a line.
func (l *traceLine) holdings(names []string) (rows []string) {
	for _, name := range names {
		rows = append(rows, joined(name, l.states[name])+" = "+spelled(l.balances[name]))
	}
	return append(rows, "True value = "+spelled(l.value))
}

func joined(name, note string) string {
	if note == "" {
		return name
	}
	return name + " · " + note
}

func spelled(units int64) string {
	if units < 0 {
		return "−" + spelled(-units)
	}
	return figures.Grouped.Sprint(units)
}

// requestOf returns the line of the request that a line answers.
func (o oracle) requestOf(answer int) int {
	i := answer
	for !o[i].asks() || o[i].Op != o[answer].Op {
		i--
	}
	return i
}

// exchanges counts what a replica sent to each peer and heard from it while a spend waited.
func (o oracle) exchanges(answer int) (tallies []string) {
	here := o[answer].Replica
	sent, heard := map[string][]int64{}, map[string]int{}
	peers, arrived, dropped := map[string]bool{}, map[int64]bool{}, map[int64]bool{}
	for _, l := range o[o.requestOf(answer):answer] {
		arrived[l.Msg] = arrived[l.Msg] || l.Kind == "deliver"
		dropped[l.Msg] = dropped[l.Msg] || l.Kind == "drop"
		switch {
		case l.Kind == "send" && l.From == here:
			sent[l.To] = append(sent[l.To], l.Msg)
			peers[l.To] = true
		case l.Kind == "deliver" && l.To == here:
			heard[l.From]++
			peers[l.From] = true
		}
	}
	for _, peer := range slices.Sorted(maps.Keys(peers)) {
		tally := fmt.Sprint(peer, " · sent ", len(sent[peer]))
		if lost := slices.DeleteFunc(sent[peer], func(msg int64) bool { return !dropped[msg] || arrived[msg] }); len(lost) > 0 {
			tally += fmt.Sprintf(" (%d lost)", len(lost))
		}
		if heard[peer] == 0 {
			tallies = append(tallies, tally+", heard nothing")
		} else {
			tallies = append(tallies, fmt.Sprint(tally, ", heard ", heard[peer]))
		}
	}
	return tallies
}

// courses returns, for each op, the attempts at its order and at the release of that, if there is more to it than one spend.
func (o oracle) courses() map[int64][]string {
	firstOps, latest, courses := map[int64]int64{}, map[int64]int{}, map[int64][]string{}
	isPlain := map[int64]bool{}
	for _, l := range o {
		if l.Op == 0 {
			continue
		}
		first := cmp.Or(firstOps[l.Op], firstOps[l.Hold], l.Order, l.Op)
		firstOps[l.Op] = first
		if l.asks() {
			latest[l.Op] = len(courses[first])
			courses[first] = append(courses[first], fmt.Sprint("op ", l.Op, " at ", l.Replica))
			isPlain[first] = len(courses[first]) == 1
		} else {
			courses[first][latest[l.Op]] += " " + map[string]string{"served": "served", "refused": "refused", "unknown": "unanswered"}[l.Outcome]
			isPlain[first] = isPlain[first] && !l.Superseded && (l.GivesBack == 0 || l.Outcome != "served")
		}
	}
	byOp := map[int64][]string{}
	for op, first := range firstOps {
		if !isPlain[first] {
			byOp[op] = courses[first]
		}
	}
	return byOp
}
