package incidents

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/timestamp"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// checkWhole finds what only the end of the file shows.
func (s *scan) checkWhole() {
	switch {
	case s.times.InDoubt():
		s.Refuse(s.doubt)
	case s.backwards != nil:
		s.InFile = s.backwards
	case s.log.First == "":
		s.Refuse(cmp.Or(s.filter.NoneLeft("incident"), wording.Wrong("the table holds no incident", "check that this is the right file")))
	case s.tooFar(s.latest):
		s.Refuse(wording.Wrong("the log goes on for more than the limit of "+quantity.FormatDuration(s.MaxSpan)+" from "+wording.Quote(s.log.First),
			"correct its earliest or its latest row, or skip it with except"))
	default:
		s.coverSkipped()
		if mistake := s.readStart(); mistake != nil {
			s.InNames = append(s.InNames, mistake.At(s.Start.Line, s.Start.Column))
		}
	}
}

// coverSkipped lets the rows that the filter skips show how long the log was kept. Without them, the one
// incident that is left would fill a whole log. They may have been skipped for being wrong, so none is a mistake.
func (s *scan) coverSkipped() {
	for _, text := range s.skippedTimes {
		times := s.times
		nanos, mistake := times.Read(text)
		isSure := mistake == nil && !times.InDoubt() && !times.Misread()
		if isSure && uint64(max(nanos, s.latest)-min(nanos, s.earliest)) <= uint64(s.MaxSpan) {
			s.cover(nanos, text)
		}
	}
}

// finish makes times count from the earliest.
func (s *scan) finish() *Log {
	log := &s.log
	for i := range log.Incidents {
		incident := &log.Incidents[i]
		incident.From -= time.Duration(s.earliest)
		if incident.Until == notEnded {
			incident.Until = s.MaxSpan
		} else {
			incident.Until -= time.Duration(s.earliest)
		}
	}
	log.Incidents = merge(log.Incidents, len(s.Replicas))
	log.Span = time.Duration(s.latest - s.earliest)
	log.Date, _ = s.times.Date(s.earliest)
	log.ByWhere = s.filter.ByWhere
	log.ByExcept = s.filter.ByExcept
	log.NoIncident = s.noIncident.Rows
	log.Notes = s.notes()
	return log
}

func (s *scan) notes() (notes []string) {
	if len(s.names.unknown) > 0 {
		notes = append(notes, "these names are no replica, and are left out: "+wording.List(s.names.unknown))
	}
	return slices.Concat(notes,
		s.partlyGlobal.Advise("rows with global among other words, which strike only the replicas that they name", "; alone in its cell, it strikes all"),
		s.open.Note("incidents that have not ended, and go on to the end"),
		s.noIncident.Note(table.NoData), s.filter.Notes(""), s.times.Notes(), s.rows.Notes())
}

func (s *scan) tooFar(nanos int64) bool {
	return uint64(max(nanos, s.earliest)-min(nanos, s.earliest)) > uint64(s.MaxSpan)
}

// readStart reads it as one more cell, so that it is spelled as the log's times may be.
func (s *scan) readStart() *wording.Mistake {
	if s.Start == nil {
		return nil
	}
	nanos, mistake := s.times.Read(s.Start.Text)
	if date, ok := s.startAsDate(); ok && mistake != nil {
		nanos, mistake = date, nil
	}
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

// startAsDate reads a start such as 2022-06-01 beside a log whose dates are numbers, and gives it in the log's terms.
func (s *scan) startAsDate() (nanos int64, ok bool) {
	times := timestamp.Column{Zone: s.Zone}
	nanos, mistake := times.Read(s.Start.Text)
	start, isDate := times.Date(nanos)
	first, isDated := s.times.Date(s.earliest)
	isPlain := mistake == nil && !times.InDoubt() && !strings.ContainsFunc(s.log.First, unicode.IsLetter)
	return s.earliest + int64(start.Sub(first)), isPlain && isDate && isDated && start.Sub(first).Abs() <= s.MaxSpan
}

func merge(incidents []Incident, replicas int) []Incident {
	slices.SortFunc(incidents, func(a, b Incident) int { return cmp.Or(cmp.Compare(a.From, b.From), a.Replica-b.Replica) })
	merged := incidents[:0]
	last := make([]*Incident, replicas)
	for _, next := range incidents {
		if earlier := last[next.Replica]; earlier != nil && next.From <= earlier.Until {
			earlier.Until = max(earlier.Until, next.Until)
		} else {
			merged = append(merged, next)
			last[next.Replica] = &merged[len(merged)-1]
		}
	}
	return merged
}
