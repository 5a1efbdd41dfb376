// Package incidents reads a log of outages from a table with one incident in each row.
package incidents

import (
	"fmt"
	"math"
	"slices"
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
	Columns   Columns
	Selection table.Selection
	Times     timestamp.Style
	Zone      *time.Location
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

// Incident is a time for which one replica is out. One that has not ended lasts until MaxSpan.
type Incident = struct {
	From, Until time.Duration
	Replica     int
}

// Log is what a file holds. Its times count from the earliest start, which the file spells as First.
type Log struct {
	// Incidents is in order of From. Those of one replica that overlap are merged.
	Incidents []Incident
	First     string
	// Date is what First was read as, if it is a date.
	Date time.Time
	// Span is the latest time, and Start the time that the options name.
	Span, Start time.Duration
	// The rows that were kept, that the selection skips, that name no replica, that take no time, and that are no incident.
	Kept, ByWhere, ByExcept, Elsewhere, Instant, NoIncident int
	Notes                                                   []string
}

// Read returns the log, or else nil and its first few mistakes.
func Read(path string, options Options) (*Log, table.Mistakes) {
	s := scanFile(path, options)
	if s.times.Misread() {
		options.Times = s.times.Style
		s = scanFile(path, options)
	}
	if !s.Failed() {
		s.checkWhole()
	}
	if s.Failed() {
		return nil, s.Mistakes
	}
	return s.finish(), table.Mistakes{}
}

// scan is the state of one pass over a log. Until it is finished, times are the file's own.
type scan struct {
	Options
	table.Mistakes
	rows   *table.Reader
	filter *table.Filter
	times  timestamp.Column
	names  *names

	start, end, replica int // the columns
	// cellsNeeded is how long a row must be to have all that are read.
	cellsNeeded int

	log              Log
	earliest, latest int64
	// skippedTimes has the times of the rows that the filter skips.
	skippedTimes []string
	doubt        *wording.Mistake
	// backwards is reported last, as a later row may show that its dates were misread.
	backwards                      []*wording.Mistake
	open, noIncident, partlyGlobal table.Tally
}

// notEnded stands for the end of an incident that has none.
const notEnded = math.MaxInt64

func scanFile(path string, options Options) *scan {
	s := &scan{Options: options, names: newNames(&options)}
	headers := append(table.Headers(s.Columns.Start, s.Columns.End, s.Columns.Replica), s.Selection.Headers()...)
	s.Refuse(s.Scan(path, headers, s.readRows))
	return s
}

func (s *scan) readRows(rows *table.Reader) {
	s.times = timestamp.Column{Style: s.Times, Zone: s.Zone, Mark: rows.Mark(quantity.UnknownMark)}
	s.rows = rows
	s.start = s.findColumn(s.Columns.Start)
	s.end = s.findColumn(s.Columns.End)
	s.replica = s.findColumn(s.Columns.Replica)
	s.filter = table.NewFilter(rows, s.Selection, s.findColumn)
	for !s.HasEnough() && !s.times.Misread() {
		cells, mistake := rows.Next()
		if s.Refuse(mistake) || cells == nil {
			return
		}
		mistake = s.readRow(cells)
		if mistake != nil && rows.IsNoData(cells, s.start) {
			s.noIncident.Add(rows.Line())
		} else {
			s.Refuse(mistake)
		}
		if len(s.log.Incidents) > s.MaxIncidents {
			cause := fmt.Sprintf("there are more incidents than the limit of %d, counting one for each replica", s.MaxIncidents)
			s.Refuse(wording.Wrong(cause, "keep fewer with where").At(rows.Place(0)))
			return
		}
	}
}

func (s *scan) findColumn(name *yamltree.Node) int {
	column := s.Column(s.rows, name, s.File)
	s.cellsNeeded = max(s.cellsNeeded, column+1)
	return column
}

func (s *scan) readRow(cells []string) *wording.Mistake {
	if mistake := s.rows.CheckWidth(cells, s.cellsNeeded); mistake != nil {
		return mistake
	}
	if keep, mistake := s.filter.Keeps(cells, s.start); !keep {
		s.skippedTimes = append(s.skippedTimes, cells[s.start], cells[s.end])
		return mistake
	}
	from, until, mistake := s.readTimes(cells)
	if mistake != nil {
		return mistake
	}
	replicas, mistake := s.names.in(cells[s.replica])
	if mistake != nil {
		return s.rows.InCell(s.replica, mistake)
	}
	if len(replicas) < len(s.Replicas) && mentionsEverywhere(cells[s.replica]) && !strings.EqualFold(cells[s.replica], everywhere) {
		s.partlyGlobal.Add(s.rows.Line())
	}
	switch {
	case len(replicas) == 0:
		s.log.Elsewhere++
	case until == from:
		s.log.Instant++
	default:
		s.keep(from, until, replicas)
	}
	return nil
}

func (s *scan) keep(from, until int64, replicas []int) {
	s.log.Kept++
	if until == notEnded {
		s.open.Add(s.rows.Line())
	}
	for _, replica := range replicas {
		s.log.Incidents = append(s.log.Incidents, Incident{time.Duration(from), time.Duration(until), replica})
	}
}

// stillOpen is what status pages write for the end of an incident that has none.
var stillOpen = []string{"ongoing", "open", "active", "unresolved"}

func (s *scan) readTimes(cells []string) (from, until int64, mistake *wording.Mistake) {
	if timestamp.IsNone(cells[s.start]) {
		skip := "except: {" + yamltree.Quote(s.rows.Header[s.start]) + ": " + wording.Quote(cells[s.start]) + "}"
		return 0, 0, s.rows.InCell(s.start, wording.Wrong("the incident has no start", "give it one, or skip such rows with "+skip))
	}
	from, mistake = s.readTime(cells, s.start)
	if mistake != nil {
		return 0, 0, mistake
	}
	s.cover(from, cells[s.start])
	if timestamp.IsNone(cells[s.end]) || slices.Contains(stillOpen, strings.ToLower(cells[s.end])) {
		return from, notEnded, nil
	}
	until, mistake = s.readTime(cells, s.end)
	if mistake != nil {
		return 0, 0, mistake
	}
	s.latest = max(s.latest, until)
	if until < from && len(s.backwards) < table.EnoughMistakes {
		cause := wording.Quote(cells[s.end]) + " is before the start, " + wording.Quote(cells[s.start])
		s.backwards = append(s.backwards, s.rows.InCell(s.end, wording.Wrong(cause, "correct the row, or skip it with except")))
	}
	return from, until, nil
}

// cover widens the log to a time.
func (s *scan) cover(nanos int64, text string) {
	if s.log.First == "" {
		s.earliest, s.latest = nanos, nanos
	}
	s.latest = max(s.latest, nanos)
	if nanos <= s.earliest {
		s.earliest = nanos
		s.log.First = strings.Clone(text)
	}
}

func (s *scan) readTime(cells []string, column int) (int64, *wording.Mistake) {
	nanos, mistake := s.times.Read(cells[column])
	if mistake != nil {
		return 0, s.rows.InCell(column, mistake)
	}
	if s.doubt == nil && s.times.InDoubt() {
		s.doubt = s.rows.InCell(column, s.times.Doubt(cells[column]))
	}
	return nanos, nil
}
