package inventory

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// sharesOut returns the share of a mean run for which each replica is down, paused, or on the
// smaller side of a partition. It takes outages that are not in step for independent.
func sharesOut(sc *scenario.Scenario) []float64 {
	inService := slices.Repeat([]float64{1 - randomShareOut(sc)}, len(sc.Replicas))
	for _, log := range logsInStep(sc) {
		for replica, share := range sharesOutBy(log, len(sc.Replicas), sc.Duration) {
			inService[replica] *= 1 - share
		}
	}
	shares := make([]float64, len(inService))
	for replica, share := range inService {
		shares[replica] = rounded(1 - share)
	}
	return shares
}

// rounded keeps three digits, on which all architectures agree.
func rounded(share float64) float64 {
	if share <= 0 {
		return 0
	}
	scale := 1000.0
	for share*scale < 100 {
		scale *= 10
	}
	return math.Round(share*scale) / scale
}

// randomShareOut is the same for every replica.
func randomShareOut(sc *scenario.Scenario) float64 {
	// A run begins with no outage, and so has less of it than the long run does.
	inForce := func(o scenario.Outage) float64 {
		if o.Every == 0 || o.Lasts.Max == 0 || sc.Duration == 0 {
			return 0
		}
		every, lasts := float64(o.Every), float64(o.Lasts.Min+o.Lasts.Max)/2
		turns := float64(sc.Duration) * (1/every + 1/lasts)
		return lasts / (every + lasts) * (1 + math.Expm1(-turns)/turns)
	}
	f, n := &sc.Faults, len(sc.Replicas)
	return 1 - (1-inForce(f.Partitions)*smallerSide(n))*(1-inForce(f.Crashes)/float64(n))*(1-inForce(f.Pauses)/float64(n))
}

// smallerSide returns the mean share of n replicas on the smaller side of a random partition.
func smallerSide(n int) float64 {
	n = min(n, 1000) // where it has all but reached a half
	var sum, splits float64
	ways := 1.0
	for side := 1; side < n; side++ {
		ways *= float64(n-side+1) / float64(side)
		splits += ways
		sum += ways * float64(min(side, n-side)) / float64(n)
	}
	return sum / max(splits, 1)
}

// logsInStep returns the script's outages and the logs, with those that every run meets together joined into one.
func logsInStep(sc *scenario.Scenario) []scenario.IncidentLog {
	logs := []scenario.IncidentLog{{Incidents: scriptedIncidents(sc)}}
	for _, log := range sc.Faults.Logs() {
		if log.Period == 0 && log.Start.Min == log.Start.Max {
			for _, incident := range log.Incidents {
				logs[0].Incidents = append(logs[0].Incidents, scenario.Incident{From: incident.From - log.Start.Min, Until: incident.Until - log.Start.Min, Replica: incident.Replica})
			}
		} else if i := slices.IndexFunc(logs, func(l scenario.IncidentLog) bool { return l.Start == log.Start && l.Period == log.Period }); i >= 0 {
			logs[i].Incidents = slices.Concat(logs[i].Incidents, log.Incidents)
		} else {
			logs = append(logs, log)
		}
	}
	return logs
}

func scriptedIncidents(sc *scenario.Scenario) (incidents []scenario.Incident) {
	type ending struct {
		action  scenario.Action
		replica int
	}
	next := map[ending]time.Duration{} // when each is next taken
	for _, step := range slices.Backward(sc.Script) {
		add := func(replica int, by ending) {
			until, ends := next[by]
			if !ends {
				until = sc.Duration
			}
			if step.Action == scenario.Crash && step.Lasts > 0 {
				until = min(until, step.At+step.Lasts)
			}
			incidents = append(incidents, scenario.Incident{From: step.At, Until: until, Replica: replica})
		}
		switch step.Action {
		case scenario.Partition:
			for _, replica := range cutOff(step.Groups, len(sc.Replicas)) {
				add(replica, ending{action: scenario.Heal})
			}
			next[ending{action: scenario.Heal}] = step.At // it replaces the one before
		case scenario.Heal:
			next[ending{action: scenario.Heal}] = step.At
		case scenario.Crash:
			add(step.Replica, ending{scenario.Restart, step.Replica})
		case scenario.Pause:
			add(step.Replica, ending{scenario.Resume, step.Replica})
		case scenario.Lose:
			add(step.Replica, ending{action: scenario.Lose})
		case scenario.Restart, scenario.Restore, scenario.Wipe, scenario.Corrupt:
			next[ending{scenario.Restart, step.Replica}] = step.At
		case scenario.Resume:
			next[ending{scenario.Resume, step.Replica}] = step.At
		}
	}
	return incidents
}

// cutOff returns the replicas outside the largest group. Of equal ones, that is the unnamed rest, or else none.
func cutOff(groups [][]int, replicas int) []int {
	named := slices.Concat(groups...)
	if len(groups) == 0 {
		return nil
	}
	groups = slices.SortedStableFunc(slices.Values(groups), func(a, b []int) int { return len(b) - len(a) })
	if replicas-len(named) >= len(groups[0]) {
		return named
	}
	isIn := make([]bool, replicas)
	if len(groups) == 1 || len(groups[0]) > len(groups[1]) {
		for _, replica := range groups[0] {
			isIn[replica] = true
		}
	}
	var out []int
	for replica := range replicas {
		if !isIn[replica] {
			out = append(out, replica)
		}
	}
	return out
}

// sharesOutBy returns each replica's mean over starts that are spread evenly over those that a log allows.
func sharesOutBy(log scenario.IncidentLog, replicas int, duration time.Duration) []float64 {
	const starts = 256
	downtimes := make([]downtime, replicas)
	for _, incident := range slices.SortedFunc(slices.Values(log.Incidents), func(a, b scenario.Incident) int { return cmp.Compare(a.From, b.From) }) {
		downtimes[incident.Replica].add(incident)
	}
	shares := make([]float64, replicas)
	gap := (log.Start.Max - log.Start.Min) / starts
	for replica, d := range downtimes {
		for i := time.Duration(0); i < starts && len(d) > 0 && duration > 0; i++ {
			start := log.Start.Min + gap*i + gap/2
			shares[replica] += float64(d.upTo(start+duration, log.Period)-d.upTo(start, log.Period)) / float64(duration) / starts
		}
	}
	return shares
}

// downtime is one replica's incidents, in order and joined where they overlap.
type downtime []stretch

type stretch struct{ from, until, outBefore time.Duration }

func (d *downtime) add(incident scenario.Incident) {
	var last stretch
	if len(*d) > 0 {
		last = (*d)[len(*d)-1]
		if incident.From <= last.until {
			(*d)[len(*d)-1].until = max(last.until, incident.Until)
			return
		}
	}
	*d = append(*d, stretch{incident.From, incident.Until, last.outBefore + last.until - last.from})
}

// upTo returns how long the replica has been out by a time, if the log repeats after period or that is 0.
func (d downtime) upTo(at, period time.Duration) time.Duration {
	if period > 0 {
		return at/period*d.upTo(period, 0) + d.upTo(at%period, 0)
	}
	begun := sort.Search(len(d), func(i int) bool { return d[i].from >= at })
	if begun == 0 {
		return 0
	}
	last := d[begun-1]
	return last.outBefore + min(at, last.until) - last.from
}
