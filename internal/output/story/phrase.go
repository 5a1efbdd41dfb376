package story

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/overcount"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Phrase puts an event into words. It returns "" for one that the balances already show.
func Phrase(sc *scenario.Scenario, e *sim.Event) string {
	if phrase := edgePhrase(sc, e); phrase != "" {
		return phrase
	}
	switch e.Kind {
	case sim.EventRequest, sim.EventRetry, sim.EventAnswer:
		return clientPhrase(sc, e)
	case sim.EventSend, sim.EventDuplicate, sim.EventDeliver, sim.EventDrop:
		return messagePhrase(sc, e)
	case sim.EventPartition:
		return "partition: " + groupNames(sc, e.Groups)
	case sim.EventHeal:
		return "the partition heals"
	case sim.EventCut:
		return fmt.Sprintf("messages from %s to %s are cut off", sc.Replicas[e.Replica].Name, sc.Replicas[e.Peer].Name)
	case sim.EventMend:
		return fmt.Sprintf("messages from %s to %s get through again", sc.Replicas[e.Replica].Name, sc.Replicas[e.Peer].Name)
	case sim.EventSettle:
		return "all faults end"
	case sim.EventViolation:
		return fmt.Sprintf("✗ %s breaks", e.Violation.Invariant)
	}
	return processPhrase(sc, e)
}

// edgePhrase is for what happens only because a period runs alone: the outages in which it begins
// are brought about, and those that outlast it are ended. It returns "" for any other event.
func edgePhrase(sc *scenario.Scenario, e *sim.Event) string {
	begins := e.Part.Period > 1 && e.Time == 0
	isOver := e.Part.Period > 0 && (e.Lifted || e.Kind == sim.EventSettle)
	if !begins && !isOver {
		return ""
	}
	name, peer := sc.Replicas[e.Replica].Name, sc.Replicas[e.Peer].Name
	if isOver {
		return "the period is over; to check that it settles, the simulator " + map[sim.EventKind]string{
			sim.EventSettle: "ends all faults", sim.EventHeal: "lifts the partition", sim.EventMend: "mends the link from " + name + " to " + peer,
			sim.EventRestart: "restarts " + name, sim.EventResume: "resumes " + name,
		}[e.Kind]
	}
	switch e.Kind {
	case sim.EventPartition:
		return "the period begins in a partition: " + groupNames(sc, e.Groups)
	case sim.EventCut:
		return fmt.Sprintf("the period begins with messages from %s to %s cut off", name, peer)
	case sim.EventCrash:
		return "the period begins with " + name + " down"
	case sim.EventPause:
		return "the period begins with " + name + " paused"
	}
	return ""
}

var causePhrases = map[sim.Cause]string{
	sim.SoldOut:   "; too little existed anywhere",
	sim.Down:      "; enough existed elsewhere",
	sim.Partition: "; enough existed, but out of its reach",
	sim.Late:      "; enough was within its reach",
}

// causePhrase tells apart what was there to be had, and what the simulator counts as
// within reach only because no replica reports it.
func causePhrase(e *sim.Event) string {
	if where := e.Whereabouts; e.Cause == sim.Late {
		unheld := where.Existed - where.Counted - where.Pool
		held := where.Counted - where.OutOfReach
		if where.PoolInReach {
			held += where.Pool
		}
		if held < e.Request.Amount {
			return fmt.Sprintf("; %s was held within its reach, and %d was in no balance: taken for another spend, on its way or lost",
				overcount.Only(max(held, 0)), unheld)
		}
	}
	return causePhrases[e.Cause]
}

func clientPhrase(sc *scenario.Scenario, e *sim.Event) string {
	name, request := sc.Replicas[e.Replica].Name, e.Request
	to := ""
	if request.Type == node.Grant {
		to = " to " + sc.Replicas[request.To].Name
	}
	switch {
	case e.Kind == sim.EventRequest && e.Probe:
		return fmt.Sprintf("as a probe, %s is asked to spend all %d within its reach", name, request.Amount)
	case e.Kind == sim.EventRequest && e.Release:
		return fmt.Sprintf("%s is asked to deposit %d, to release a hold", name, request.Amount)
	case e.Kind == sim.EventRequest && e.Attempt > 1:
		return fmt.Sprintf("%s is asked to %s %d, in its client's attempt %d", name, request.Type, request.Amount, e.Attempt)
	case e.Kind == sim.EventRequest:
		return fmt.Sprintf("%s is asked to %s %d%s", name, request.Type, request.Amount, to)
	case e.Kind == sim.EventRetry:
		return fmt.Sprintf("%s is asked again for its unanswered %s of %d%s", name, request.Type, request.Amount, to)
	case e.Outcome == node.Served:
		return fmt.Sprintf("%s answers that the %s of %d%s is served", name, request.Type, request.Amount, to)
	case e.Outcome == node.Refused:
		return fmt.Sprintf("%s refuses the %s of %d%s (%s)%s", name, request.Type, request.Amount, to, e.Reason, causePhrase(e))
	}
	return fmt.Sprintf("%s leaves the %s of %d%s unanswered", name, request.Type, request.Amount, to)
}

var dropPhrases = map[string]string{"loss": "is lost", "cut": "is lost, as the link is down", "down": "is lost, as the receiver is down"}

func messagePhrase(sc *scenario.Scenario, e *sim.Event) string {
	from, to := sc.Replicas[e.Replica].Name, sc.Replicas[e.Peer].Name
	says := cmp.Or(quoted(sc, e), e.Class.String())
	switch e.Kind {
	case sim.EventSend:
		return fmt.Sprintf("%s → %s: %s", from, to, says)
	case sim.EventDeliver:
		return fmt.Sprintf("%s hears from %s: %s", to, from, says)
	case sim.EventDuplicate:
		return fmt.Sprintf("%s → %s: that message is duplicated", from, to)
	}
	return fmt.Sprintf("%s → %s: %s %s", from, to, says, dropPhrases[e.Reason])
}

// quoted returns a message in its design's words, or "" if the design has none.
func quoted(sc *scenario.Scenario, e *sim.Event) string {
	if describer, ok := e.Message.(node.Describer); ok {
		return `"` + describer.Describe(func(id node.Identity) string { return sim.IdentityName(sc, id) }) + `"`
	}
	return ""
}

// movesPhrase says how a replica's accounts have changed. At a start, they have
// changed from those of its last process.
func movesPhrase(sc *scenario.Scenario, e *sim.Event, moved []node.Account, starting bool) string {
	forms := [...]string{"gives %d to %s", "takes back %d from %s", "takes in %d from %s", "gives back %d to %s"}
	if starting {
		forms = [...]string{
			"recalls giving %d to %s", "has forgotten giving %d to %s", "recalls taking in %d from %s", "has forgotten taking in %d from %s",
		}
	}
	var moves []string
	for _, account := range moved {
		for i, amount := range [...]int64{account.Sent, -account.Sent, account.Received, -account.Received} {
			if amount > 0 {
				moves = append(moves, fmt.Sprintf(forms[i], amount, sim.IdentityName(sc, account.Peer)))
			}
		}
	}
	if len(moves) == 0 {
		return ""
	}
	return sim.IdentityName(sc, e.Identity) + " " + list(moves)
}

func groupNames(sc *scenario.Scenario, groups [][]int) string {
	sides := make([]string, len(groups))
	for i, group := range groups {
		names := make([]string, len(group))
		for j, replica := range group {
			names[j] = sc.Replicas[replica].Name
		}
		sides[i] = list(names)
	}
	return strings.Join(sides, " | ")
}

// list joins names as a sentence does, and cuts a long list short.
func list(names []string) string {
	const mostNamed = 6
	switch last := len(names) - 1; {
	case last <= 0:
		return strings.Join(names, "")
	case last >= mostNamed:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed-1], ", "), len(names)-mostNamed+1)
	default:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
}
