package scenario

import (
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// IncidentLog is a record of outages, of which each run meets a stretch.
type IncidentLog struct {
	// Name is the file's, for messages.
	Name string
	// As is [Partition], which cuts each replica off alone, or [Crash].
	As Action
	// Incidents is in order of From.
	Incidents []Incident
	// Start is the time in the log that is time 0 of a run. Each seed draws its own.
	Start Range[time.Duration]
	// Period, if above zero, has the log begin again after that long.
	Period time.Duration
}

// Incident is a time for which one replica is out, in its log's own time.
type Incident struct {
	From, Until time.Duration
	Replica     int
}

// Logs returns the logs of Outages, if there are any.
func (f *Faults) Logs() []IncidentLog {
	if f.Outages == nil {
		return nil
	}
	return *f.Outages
}

func (v *validator) checkOutages() {
	at := root("faults.outages")
	count := 0
	for _, log := range v.Faults.Logs() {
		name := wording.Quote(log.Name)
		if log.As != Partition && log.As != Crash {
			v.fail(at, fmt.Sprintf("the log %s strikes as %s", name, log.As), "use Partition or Crash")
		}
		if !v.duration(at.dot("faults.outages.period"), log.Period, 0, maxTime) {
			return
		}
		earliest := -maxTime
		latest := maxTime
		if log.Period > 0 {
			earliest = 0
			latest = log.Period
		}
		ordered(v, at.dot("faults.outages.start"), log.Start, earliest, latest, time.Duration.String)
		var previous time.Duration
		for i, incident := range log.Incidents {
			v.replica(at, incident.Replica)
			if incident.From < previous || incident.Until <= incident.From || incident.Until > latest {
				v.fail(at, fmt.Sprintf("incident %d of %s runs from %s to %s", i, name, incident.From, incident.Until),
					fmt.Sprintf("sort incidents by From, and end each after it begins, from 0s to %s", latest))
			}
			previous = incident.From
		}
		count += len(log.Incidents)
	}
	if count > maxIncidents {
		v.fail(at, fmt.Sprintf("there are more incidents than the limit of %d", maxIncidents), "use shorter logs")
	}
}
