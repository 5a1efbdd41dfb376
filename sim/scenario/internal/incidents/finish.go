package incidents

import (
	"cmp"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// finish finds what only the end of the file shows, and makes times count from the earliest.
func (s *scan) finish() {
	switch {
	case s.times.InDoubt():
		s.inFile = s.doubt
	case s.backwards != nil:
		s.inFile = s.backwards
	case s.log.First == "":
		s.inFile = wording.Wrong("the table holds no incident", "check that this is the right file")
	case s.tooFar(s.latest):
		s.inFile = wording.Wrong("the log goes on for more than the limit of "+quantity.FormatDuration(s.MaxSpan)+" from "+wording.Quote(s.log.First),
			"correct or remove its earliest or its latest row")
	case s.Start != nil:
		if mistake := s.readStart(); mistake != nil {
			s.inOptions = mistake.At(s.Start.Line, s.Start.Column)
		}
	}
	s.log.Span = time.Duration(s.latest - s.earliest)
	s.log.Unknown = s.names.unknown
	s.log.Incidents = merge(s.log.Incidents, time.Duration(s.earliest), len(s.Replicas))
}

func (s *scan) tooFar(nanos int64) bool {
	return uint64(max(nanos, s.earliest)-min(nanos, s.earliest)) > uint64(s.MaxSpan)
}

// readStart reads it as one more cell, so that it is spelled as the log's times may be.
func (s *scan) readStart() *wording.Mistake {
	nanos, mistake := s.times.Read(s.Start.Text)
	switch {
	case mistake != nil:
		return mistake
	case s.times.InDoubt() || s.times.Misread():
		return wording.Wrong(wording.Quote(s.Start.Text)+" may have the day or the month first", "write it like 2022-06-01")
	case s.tooFar(nanos):
		return wording.Wrong("start is more than the limit of "+quantity.FormatDuration(s.MaxSpan)+" from the log's first time, "+wording.Quote(s.log.First), "give a time in the log")
	}
	s.log.Start = time.Duration(nanos - s.earliest)
	return nil
}

func merge(incidents []Incident, origin time.Duration, replicas int) []Incident {
	slices.SortFunc(incidents, func(a, b Incident) int { return cmp.Or(cmp.Compare(a.From, b.From), a.Replica-b.Replica) })
	merged := incidents[:0]
	last := make([]*Incident, replicas)
	for _, next := range incidents {
		next.From -= origin
		next.Until -= origin
		if earlier := last[next.Replica]; earlier != nil && next.From <= earlier.Until {
			earlier.Until = max(earlier.Until, next.Until)
		} else {
			merged = append(merged, next)
			last[next.Replica] = &merged[len(merged)-1]
		}
	}
	return merged
}
