package fault

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/sim/internal/seeds"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Playback goes through a log of incidents, round after round if the log has a period.
// It gives them in the run's time, and leaves out those that ended before the run began.
type Playback struct {
	// As is what each incident does to its replica: a partition or a crash.
	As scenario.Action
	// Next is the incident to come, unless Ended says that no more begin within the run.
	Next  scenario.Incident
	Ended bool

	log      *scenario.IncidentLog
	place    int           // in the log, of the incident after Next
	origin   time.Duration // the time in the run at which the log's current round began
	duration time.Duration // of the run
}

// Playbacks starts each of a scenario's logs, at the time that the run's seed picks.
func Playbacks(sc *scenario.Scenario, seed uint64) []Playback {
	logs := sc.Faults.Logs()
	all := make([]Playback, len(logs))
	for i := range logs {
		log := &logs[i]
		draws := random.New(seed, seeds.Incidents) // the same for all, so that logs of one span stay in step
		all[i] = Playback{As: log.As, log: log, origin: -random.Between(&draws, log.Start.Min, log.Start.Max), duration: sc.Duration}
		all[i].Advance()
	}
	return all
}

// Advance moves on to the next incident.
func (p *Playback) Advance() {
	incidents := p.log.Incidents
	for len(incidents) > 0 {
		if p.place == len(incidents) {
			if p.log.Period == 0 {
				break
			}
			p.place = 0
			p.origin += p.log.Period
		}
		p.Next = incidents[p.place]
		p.place++
		p.Next.From = max(p.Next.From+p.origin, 0)
		p.Next.Until += p.origin
		if p.Next.Until > 0 {
			p.Ended = p.Next.From > p.duration
			return
		}
	}
	p.Ended = true
}
