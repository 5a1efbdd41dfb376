// Package logfile reads the logs of a counter service, and the journals of escrowd, into a history.
package logfile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/audit"
	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/timestamp"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// maxBytes bounds a file once it is unzipped.
const maxBytes = 64 << 30

// Options say how to read the files.
type Options struct {
	// Columns gives the header of some of [ColumnNames], or "" if the files have no such column.
	Columns map[string]string
	// Values gives the type or the outcome that some other words stand for.
	Values   map[string]string
	Times    timestamp.Column
	Amounts  table.Amounts
	Encoding input.Encoding
	// HasFirstValues says that the files need not reach back to when the counters were new.
	HasFirstValues bool
	// HasNoDurations says that no rule has one, so that only the order of the times bears on the verdict.
	HasNoDurations bool
}

// Log is a history, with what its files showed beside.
type Log struct {
	audit.History
	// IsJournal says that escrowd wrote it.
	IsJournal bool
	// Zone is that of its times.
	Zone  *time.Location
	Notes []string
}

// reading is one pass over all the files.
type reading struct {
	Options
	*Log
	words    vocabulary
	journals journals
	// doubt is the mistake of the first time that may mean two things.
	doubt error
	// someTime is the first that was read, and epoch is what makes Unix times of those that are dates.
	hasTime         bool
	someTime, epoch int64
}

// source is a file as it was before any was read.
type source struct {
	path string
	info os.FileInfo
	// text is that of a file which was read at once, and has no info.
	text []byte
}

// Read returns the history of all the files, which may come in any order. Of those that still grow it takes what they
// had as it began, since the spends of the last would else outrun the deposits of the first.
func Read(ctx context.Context, paths []string, options Options) (*Log, error) {
	sources, err := statAll(paths)
	if err != nil {
		return nil, err
	}
	r, err := readAll(ctx, sources, options)
	if err == nil && r.Times.Misread() {
		_ = r.Close() // it holds only what is read again
		for _, s := range sources {
			if s.text == nil && !s.info.Mode().IsRegular() {
				return nil, fmt.Errorf("%s: a late row shows how to read the dates, and a pipe cannot be read again; add --times %s", s.path, timestamp.StyleNames[r.Times.Style])
			}
		}
		options.Times.Style = r.Times.Style
		r, err = readAll(ctx, sources, options)
	}
	if err == nil {
		err = r.finish(paths)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r.Log, nil
}

// statAll leaves out a file that is given again, as two patterns may match it. It adds those that stand beside a journal.
func statAll(paths []string) (sources []source, _ error) {
next:
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, inFile(path, input.Unreadable(err))
		}
		for _, earlier := range sources {
			if os.SameFile(info, earlier.info) {
				continue next
			}
		}
		sources = append(sources, source{path: path, info: info})
	}
	for _, s := range sources {
		pending, err := pendingBeside(s.path)
		if err != nil {
			return nil, err
		}
		sources = append(sources, pending...)
	}
	return sources, nil
}

func readAll(ctx context.Context, sources []source, options Options) (*reading, error) {
	r := &reading{Options: options, Log: &Log{}, journals: journals{}}
	if err := r.words.learn(options.Values); err != nil {
		return r, err
	}
	for _, s := range sources {
		if err := r.readFile(ctx, s); err != nil {
			return r, err
		}
	}
	return r, nil
}

func (r *reading) readFile(ctx context.Context, s source) error {
	if s.text != nil {
		return r.readText(ctx, s.path, bytes.NewReader(s.text))
	}
	file, mistake := input.Open(s.path, maxBytes)
	if mistake != nil {
		return inFile(s.path, mistake)
	}
	defer func() { _ = file.Close() }()
	if s.info.Mode().IsRegular() {
		file.EndAt(s.info.Size())
	}
	return r.readText(ctx, s.path, file)
}

func (r *reading) readText(ctx context.Context, path string, file io.Reader) error {
	text := bufio.NewReader(file)
	if hasNoRow(text) {
		return nil
	}
	r.Begin(path)
	rows := &scan{reading: r, path: path}
	rows.Refuse(table.Source{File: path, Encoding: r.Encoding}.ScanOpen(text, r.wantedHeaders(), func(t *table.Reader) { rows.readRows(ctx, t) }))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for _, note := range rows.notes() {
		r.Notes = append(r.Notes, path+": "+asFlags(note))
	}
	return inFile(path, rows.InFile...)
}

// hasNoRow reports a file that was just begun: it is empty, or has a part of a journal's first row.
func hasNoRow(text *bufio.Reader) bool {
	head, err := text.Peek(text.Size())
	head = bytes.TrimSpace(head)
	isTorn := bytes.HasPrefix([]byte(journalStart), head[:min(len(head), len(journalStart))]) && !bytes.Contains(head, []byte("}"))
	return errors.Is(err, io.EOF) && isTorn
}

func (r *reading) finish(paths []string) error {
	switch {
	case r.Len() == 0:
		return fmt.Errorf("%s: there is no operation to audit; check that these are the right files", wording.List(paths))
	case r.Times.InDoubt():
		return r.doubt
	}
	r.Gaps = r.journals.gaps(&r.History, r.HasFirstValues)
	for _, note := range append(r.Times.Notes(), r.spellings()...) {
		r.Notes = append(r.Notes, asFlags(note))
	}
	if r.Dated {
		date, _ := r.Times.Date(r.someTime)
		r.Zone = date.Location()
	}
	return nil
}

// spellings warns of names that people take for one, since each is a counter, as it is to a server.
func (r *reading) spellings() []string {
	if r.IsJournal {
		return nil
	}
	folded := input.Index{Fold: input.FoldName}
	for _, name := range r.Counters() {
		if first := folded.Names; int(folded.Add(name)) < len(first) {
			number, _ := folded.Find(name)
			return []string{fmt.Sprintf("names that differ only in case or spacing are different counters, such as %s and %s", wording.Quote(first[number]), wording.Quote(name))}
		}
	}
	return nil
}

// inFile returns nil if there is no mistake.
func inFile(path string, mistakes ...*wording.Mistake) error {
	var all []error
	for _, m := range mistakes {
		all = append(all, &scenario.Error{Position: scenario.Position{File: path, Line: m.Line, Column: m.Column}, Cause: m.Cause, Remedy: asFlags(m.Remedy)})
	}
	return errors.Join(all...)
}

var scenarioKey = regexp.MustCompile(`\b(times|zone|scale|decimal|encoding): `)

// asFlags rewords the advice of the readers, which is for a scenario.
func asFlags(advice string) string {
	advice = strings.NewReplacer(", or keep one with where", "", "name both columns, as in time: [Date, Time]", "put the date and the time in one column").Replace(advice)
	return scenarioKey.ReplaceAllString(advice, "--$1 ")
}
