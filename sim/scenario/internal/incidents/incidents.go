// Package incidents reads a log of outages from a table with one incident in each row.
package incidents

import (
	"fmt"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/timestamp"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

// Options is what the scenario says about the file, and its limits.
type Options struct {
	table.Source
	Columns Columns
	Times   timestamp.Style
	Zone    *time.Location
	// Start, if set, is the time in the log that is time 0 of a run.
	Start *yamltree.Node
	// A name in the replica column is looked up in Map, then in Replicas, then in Labels.
	Map      []yamltree.Named[int]
	Replicas []string
	Labels   input.Labels
	// MaxIncidents counts an incident once for each replica that it strikes.
	MaxIncidents int
	MaxSpan      time.Duration
}

// Columns has the header of each column to read.
type Columns struct{ Start, End, Replica *yamltree.Node }

// Incident is a time for which one replica is out.
type Incident = struct {
	From, Until time.Duration
	Replica     int
}

// Log is what a file holds. Its times count from the earliest start, which the file spells as First.
type Log struct {
	// Incidents is in order of From. Those of one replica that overlap are merged.
	Incidents []Incident
	First     string
	// Span is the latest end, and Start the time that the options name.
	Span, Start time.Duration
	// The rows that were kept, that name no replica, that take no time, and that are no incident.
	Kept, Elsewhere, Instant, NoIncident int
	// Unknown holds the first names that are no replica.
	Unknown []string
	Notes   []string
}

// Read returns the log, or else its first mistake: in the file, or in what the scenario says of it.
func Read(path string, options Options) (log *Log, inFile, inOptions *wording.Mistake) {
	s := scanFile(path, options)
	if s.times.Misread() {
		options.Times = s.times.Style
		s = scanFile(path, options)
	}
	if s.inFile == nil && s.inOptions == nil {
		s.finish()
	}
	if s.inFile != nil || s.inOptions != nil {
		return nil, s.inFile, s.inOptions
	}
	return &s.log, nil, nil
}

// scan is the state of one pass over a log. Until it is finished, times are the file's own.
type scan struct {
	Options
	inFile, inOptions *wording.Mistake
	rows              *table.Reader
	times             timestamp.Column
	names             *names

	start, end, replica int // the columns
	log                 Log
	earliest, latest    int64
	doubt, backwards    *wording.Mistake
}

func scanFile(path string, options Options) *scan {
	s := &scan{Options: options, names: newNames(&options)}
	if mistake := s.Scan(path, table.Headers(s.Columns.Start, s.Columns.End, s.Columns.Replica), s.readRows); mistake != nil {
		s.inFile = mistake
	}
	return s
}

func (s *scan) readRows(rows *table.Reader) {
	c := s.Columns
	s.times = timestamp.Column{Style: s.Times, Zone: s.Zone, Mark: rows.Mark(quantity.UnknownMark)}
	s.rows = rows
	s.start = s.findColumn(c.Start)
	s.end = s.findColumn(c.End)
	s.replica = s.findColumn(c.Replica)
	for s.inFile == nil && s.inOptions == nil && !s.times.Misread() {
		var cells []string
		cells, s.inFile = s.rows.Next()
		if cells == nil {
			break
		}
		s.inFile = s.readRow(cells)
		if s.inFile != nil && s.rows.IsNoData(cells, s.start) {
			s.inFile = nil
			s.log.NoIncident++
		}
	}
	s.log.Notes = rows.Notes()
}

func (s *scan) findColumn(name *yamltree.Node) int {
	column, mistake := s.rows.Column(name.Text, s.File)
	if mistake != nil && s.inOptions == nil {
		s.inOptions = mistake.At(name.Line, name.Column)
	}
	return column
}

func (s *scan) readRow(cells []string) *wording.Mistake {
	if mistake := s.rows.CheckWidth(cells, 1+max(s.start, s.end, s.replica)); mistake != nil {
		return mistake
	}
	from, mistake := s.readTime(cells, s.start)
	if mistake != nil {
		return mistake
	}
	until, mistake := s.readTime(cells, s.end)
	if mistake != nil {
		return mistake
	}
	if until < from && s.backwards == nil { // reported last, as a later row may show that its dates were misread
		s.backwards = s.rows.InCell(s.end, wording.Wrong(wording.Quote(cells[s.end])+" is before the start, "+wording.Quote(cells[s.start]), "correct the row, or remove it"))
	}
	if s.log.First == "" {
		s.earliest, s.latest = from, until
	}
	s.latest = max(s.latest, until)
	if from <= s.earliest {
		s.earliest = from
		s.log.First = strings.Clone(cells[s.start])
	}
	replicas, mistake := s.names.in(cells[s.replica])
	switch {
	case mistake != nil:
		return s.rows.InCell(s.replica, mistake)
	case len(replicas) == 0:
		s.log.Elsewhere++
	case until == from:
		s.log.Instant++
	case len(s.log.Incidents)+len(replicas) > s.MaxIncidents:
		return wording.Wrong(fmt.Sprintf("there are more incidents than the limit of %d, counting one for each replica", s.MaxIncidents), "use a shorter log").At(s.rows.Place(0))
	default:
		s.log.Kept++
		for _, replica := range replicas {
			s.log.Incidents = append(s.log.Incidents, Incident{time.Duration(from), time.Duration(until), replica})
		}
	}
	return nil
}

func (s *scan) readTime(cells []string, column int) (int64, *wording.Mistake) {
	if cells[column] == "" {
		return 0, s.rows.InCell(column, wording.Wrong("the cell is empty", "give every incident a start and an end, or remove the row"))
	}
	nanos, mistake := s.times.Read(cells[column])
	if mistake != nil {
		return 0, s.rows.InCell(column, mistake)
	}
	if s.doubt == nil && s.times.InDoubt() {
		s.doubt = s.rows.InCell(column, s.times.Doubt(cells[column]))
	}
	return nanos, nil
}
