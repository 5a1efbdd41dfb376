package story

import (
	"fmt"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Phrase puts an event into words. It returns "" for one that the balances already show.
func Phrase(sc *scenario.Scenario, e *sim.Event) string {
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

var causePhrases = map[sim.Cause]string{
	sim.SoldOut:   "; too little existed anywhere",
	sim.Down:      "; enough existed elsewhere",
	sim.Partition: "; enough existed, but out of its reach",
	sim.Late:      "; enough was within its reach",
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
		return fmt.Sprintf("%s refuses the %s of %d%s (%s)%s", name, request.Type, request.Amount, to, e.Reason, causePhrases[e.Cause])
	}
	return fmt.Sprintf("%s leaves the %s of %d%s unanswered", name, request.Type, request.Amount, to)
}

var dropPhrases = map[string]string{"loss": "is lost", "cut": "is lost, as the link is down", "down": "is lost, as the receiver is down"}

func messagePhrase(sc *scenario.Scenario, e *sim.Event) string {
	from, to := sc.Replicas[e.Replica].Name, sc.Replicas[e.Peer].Name
	says := e.Class.String()
	if describer, ok := e.Message.(node.Describer); ok {
		says = `"` + describer.Describe(func(id node.Identity) string { return sim.IdentityName(sc, id) }) + `"`
	}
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

var plainPhrases = map[sim.EventKind]string{
	sim.EventStart: " starts", sim.EventStore: " writes to its disk", sim.EventSync: "'s write is now durable",
	sim.EventTimer: "'s timer fires", sim.EventPause: " is paused", sim.EventResume: " resumes",
	sim.EventBackup: "'s disk is backed up", sim.EventLose: " is lost for good",
}

func processPhrase(sc *scenario.Scenario, e *sim.Event) string {
	name := sc.Replicas[e.Replica].Name
	switch e.Kind {
	case sim.EventBalance, sim.EventAccounts:
		return ""
	case sim.EventCrash:
		return name + " crashes" + lostWrites(e)
	case sim.EventRestart:
		if e.Reason == "" {
			return name + " restarts from its disk"
		}
		return fmt.Sprintf("%s restarts with its disk %s, and is told that it is now %s", name, e.Reason, sim.IdentityName(sc, e.Identity))
	case sim.EventDamage:
		return damagePhrase(sc, e)
	case sim.EventHalt:
		return name + " halts: " + wording.Printable(e.Reason)
	case sim.EventJump:
		return fmt.Sprintf("%s's wall clock jumps by %s", name, e.By.Round(time.Microsecond))
	case sim.EventDrift:
		return fmt.Sprintf("%s's clocks now drift by %+.3g%%", name, 100*float64(e.Amount)/float64(scenario.Certain))
	}
	return name + plainPhrases[e.Kind]
}

func damagePhrase(sc *scenario.Scenario, e *sim.Event) string {
	name := sc.Replicas[e.Replica].Name
	switch e.Reason {
	case "bit":
		return fmt.Sprintf("a bit flips in %s's file (bit %d from its end)", name, e.Amount)
	case "zeros", "garbage":
		return fmt.Sprintf("%s's file gains a tail of %s (%s)", name, e.Reason, figures.Count(e.Amount, "byte"))
	case "foreign":
		return fmt.Sprintf("%s's file is replaced by a copy of %s's", name, sc.Replicas[e.Peer].Name)
	case "wiped":
		return name + "'s file is lost, and nobody tells it"
	}
	return name + "'s file is replaced by its backup, and nobody tells it"
}

func lostWrites(e *sim.Event) string {
	switch {
	case e.Amount == 0:
		return ""
	case e.Amount > 1:
		return fmt.Sprintf(", and its last %d writes, not yet durable, are lost", e.Amount)
	case e.Unsynced == scenario.UnsyncedTorn:
		return ", and its last write, not yet durable, is torn"
	}
	return ", and its last write, not yet durable, is lost"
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
