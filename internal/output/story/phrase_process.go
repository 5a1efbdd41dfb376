package story

import (
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

var plainPhrases = map[sim.EventKind]string{
	sim.EventStart: " starts", sim.EventStore: " writes to its disk", sim.EventSync: "'s write is now durable",
	sim.EventTimer: "'s timer fires", sim.EventPause: " is paused", sim.EventResume: " resumes",
	sim.EventBackup: "'s disk is backed up", sim.EventLose: " is lost for good",
	sim.EventLead: " now leads", sim.EventStepDown: " no longer leads",
}

func processPhrase(sc *scenario.Scenario, e *sim.Event) string {
	name := sc.Replicas[e.Replica].Name
	switch e.Kind {
	case sim.EventBalance, sim.EventAccounts:
		return ""
	case sim.EventSync:
		if e.Amount > 0 {
			return fmt.Sprintf("%s's earlier write is now durable, but not its %s", name, figures.Count(e.Amount, "later write"))
		}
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
