package logfile

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/audit"
	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/timestamp"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// scan is the reading of one file.
type scan struct {
	*reading
	table.Mistakes
	path      string
	rows      *table.Reader
	isJournal bool
	columns   [fieldCount]int
	// isAwaited marks the columns that the file did not have at its start.
	isAwaited [fieldCount]bool
	cells     []string
	// lastHold spares most rows the parsing of theirs.
	lastHold struct {
		cell  string
		lasts time.Duration
	}
	// hasShortRows says that the file leaves off empty cells at the end of a row.
	hasRows, hasShortRows bool

	assumed                                          []string
	noData, torn, reversed, twofold, named, nameless table.Tally
}

func (s *scan) readRows(ctx context.Context, rows *table.Reader) {
	const rowsBetweenLooks = 4096
	s.rows = rows
	s.Times.Mark = rows.Mark(s.Amounts.Decimal)
	s.findColumns()
	if s.Failed() {
		return
	}
	defer rows.ReadAhead()()
	var op audit.Operation
	for count := 0; !s.HasEnough() && (count%rowsBetweenLooks != 0 || ctx.Err() == nil); count++ {
		cells, mistake := rows.Next()
		if mistake != nil && mistake.Line > 0 && rows.IsUnended() {
			s.torn.Add(mistake.Line)
			return
		}
		if s.Refuse(mistake) || cells == nil {
			return
		}
		s.cells = cells
		op = audit.Operation{}
		mistake = s.readRow(&op)
		switch {
		case mistake != nil && rows.IsNoData(cells, s.columns[endField]):
			s.noData.Add(rows.Line())
		case s.isTorn(mistake):
			s.torn.Add(rows.Line())
		case s.Refuse(mistake):
		case s.Refuse(s.add(&op)):
			return
		}
	}
}

// isTorn reports a last row that a crash has cut short. One that has all its cells is taken as it stands, even if it is wrong.
func (s *scan) isTorn(mistake *wording.Mistake) bool {
	if len(s.cells) >= len(s.rows.Header) || !s.rows.IsUnended() {
		return false
	}
	return mistake != nil || s.hasRows && !s.hasShortRows
}

func (s *scan) add(op *audit.Operation) *wording.Mistake {
	s.hasShortRows = s.hasShortRows || len(s.cells) < len(s.rows.Header)
	s.hasRows = true
	if op.End < op.Start {
		s.reversed.Add(op.Line)
	}
	switch {
	case op.Type == audit.Settle:
	case op.Counter == "":
		s.nameless.Add(op.Line)
	default:
		s.named.Add(op.Line)
	}
	var err error
	if s.isJournal {
		err = s.journals.add(&s.History, op, s.cell(intentField))
	} else {
		err = s.Add(op)
	}
	if err != nil {
		return input.From(err).At(op.Line, 0)
	}
	return nil
}

func (s *scan) notes() []string {
	if s.rows == nil || s.Failed() {
		return nil
	}
	notes := slices.Concat(s.assumed, s.noData.Note(table.NoData), s.rows.Notes(),
		s.torn.Note("last rows that are cut short, as by a crash, and are skipped"),
		s.twofold.Note("rows in the hour that clocks repeat, which are taken to last from its first time to its second"),
		s.reversed.Note("rows that end before they start, whose times are swapped"))
	if s.named.Rows > 0 {
		notes = append(notes, s.nameless.Note("rows that name no counter, and count as one of their own")...)
	}
	return notes
}

// cell is empty for a column that the file or the row lacks.
func (s *scan) cell(f field) string {
	if column := s.columns[f]; column != table.NoColumn && column < len(s.cells) {
		return s.cells[column]
	}
	return ""
}

// isLacking reports a column that does not apply to the row, as the file has none.
func (s *scan) isLacking(f field) bool {
	return s.columns[f] == table.NoColumn || s.isAwaited[f] && s.cell(f) == ""
}

func (s *scan) in(f field, mistake *wording.Mistake) *wording.Mistake {
	if mistake == nil {
		return nil
	}
	return s.rows.InCell(s.columns[f], mistake)
}

func (s *scan) readRow(op *audit.Operation) (mistake *wording.Mistake) {
	op.Line = s.rows.Line()
	if mistake := s.rows.CheckWidth(s.cells, 0); mistake != nil {
		return mistake
	}
	if version := s.cell(versionField); version != "" && version != journalVersion {
		return s.in(versionField, wording.Wrong("the journal is of version "+wording.Quote(version), "audit it with the release that wrote it, or a later one"))
	}
	if !s.isLacking(typeField) {
		op.Type, mistake = lookUp(s.words.types, s.cell(typeField), audit.TypeNames)
	}
	if mistake != nil {
		return s.in(typeField, mistake)
	}
	if !s.isLacking(outcomeField) {
		op.Outcome, mistake = lookUp(s.words.outcomes, s.cell(outcomeField), audit.OutcomeNames)
	}
	if mistake != nil {
		return s.in(outcomeField, mistake)
	}
	for _, read := range [...]func(*scan, *audit.Operation) *wording.Mistake{(*scan).readTimes, (*scan).readAmount, (*scan).readNames, (*scan).readTerms} {
		if mistake := read(s, op); mistake != nil {
			return mistake
		}
	}
	return nil
}

// readTimes lets either stand for the other: an answer may have come at once, and one that never came has no end.
func (s *scan) readTimes(op *audit.Operation) (mistake *wording.Mistake) {
	start, end := startField, endField
	if timestamp.IsNone(s.cell(start)) {
		start = end
	} else if timestamp.IsNone(s.cell(end)) && op.Outcome == audit.Unknown {
		end = start
	}
	op.Start, mistake = s.readTime(start)
	if mistake != nil {
		return mistake
	}
	earlier, _ := s.Times.Leeway()
	op.End, mistake = s.readTime(end)
	_, later := s.Times.Leeway()
	if earlier+later > 0 {
		s.twofold.Add(op.Line)
		op.Start -= earlier
		op.End += later
	}
	return mistake
}

// bareNumber is one that is no date written in digits, and too short for a Unix time.
var bareNumber = regexp.MustCompile(`^(\d{1,5}|\d{1,8}\.\d+)$`)

// assumeUnit takes a first time that has none for seconds, if the verdict is the same in any unit.
func (s *scan) assumeUnit(cell string) {
	has := func(f field) bool { return s.columns[f] != table.NoColumn && !s.isAwaited[f] }
	if s.HasNoDurations && !has(holdField) && !has(periodField) && s.Times.Style == timestamp.Unknown && bareNumber.MatchString(cell) {
		s.Times.Style = timestamp.Seconds
		s.assumed = append(s.assumed, "the times have no unit, and are taken for seconds; only the waits rest on that, and --times gives another")
	}
}

func (s *scan) readTime(f field) (time.Duration, *wording.Mistake) {
	if !s.hasTime {
		s.assumeUnit(s.cell(f))
	}
	nanos, mistake := s.Times.Read(s.cell(f))
	if mistake != nil {
		return 0, s.in(f, mistake)
	}
	if s.doubt == nil && s.Times.InDoubt() {
		s.doubt = inFile(s.path, s.in(f, s.Times.Doubt(s.cell(f))))
	}
	if !s.hasTime {
		s.hasTime = true
		s.someTime = nanos
		var date time.Time
		date, s.Dated = s.Times.Date(nanos)
		if s.Dated {
			s.epoch = date.UnixNano() - nanos
		}
	}
	return time.Duration(nanos + s.epoch), nil
}

// readUnits returns 0 for a cell with no value.
func (s *scan) readUnits(f field) (units int64, isGiven bool, _ *wording.Mistake) {
	if s.cell(f) == "" {
		return 0, false, nil
	}
	units, isGiven, mistake := s.Amounts.Sum(s.rows, s.cells, s.columns[f:f+1])
	if mistake == nil && units < 0 {
		mistake = s.in(f, wording.Wrong(wording.Quote(s.cell(f))+" is below zero", "write the units with no sign, and say spend or deposit in the column type"))
	}
	return units, isGiven, mistake
}

func (s *scan) readAmount(op *audit.Operation) *wording.Mistake {
	if s.columns[amountField] == table.NoColumn {
		op.Amount = 1
		return nil
	}
	units, isGiven, mistake := s.readUnits(amountField)
	op.Amount = units
	if mistake == nil && !isGiven && op.Outcome <= audit.Unknown {
		return s.in(amountField, wording.Wrong("there is no amount, though the operation may have taken effect", "give it, or remove the row"))
	}
	return mistake
}

// readNames takes the gaps of exports for no name, or every spend with the key NULL would be one.
func (s *scan) readNames(op *audit.Operation) *wording.Mistake {
	names := [...]*string{counterField: &op.Counter, replicaField: &op.Replica, keyField: &op.Key}
	for f := counterField; f <= keyField; f++ {
		name := s.cell(f)
		switch {
		case s.isJournal:
		case table.IsNoName(name) || name == "None":
			name = ""
		case input.Garbled(name) != nil:
			return s.in(f, input.Garbled(name))
		}
		*names[f] = name
	}
	if op.Type == audit.Settle && op.Key == "" {
		return wording.Wrong("the settlement has no key, which names its hold", "give it, or write what came back as a deposit").At(op.Line, 0)
	}
	return nil
}

func (s *scan) readTerms(op *audit.Operation) *wording.Mistake {
	if s.isJournal {
		op.Replay = audit.NotReplayed
	}
	if cell := s.cell(replayedField); !quantity.IsGap(cell) {
		isReplayed, err := strconv.ParseBool(cell)
		if err != nil {
			return s.in(replayedField, wording.Wrong(wording.Quote(cell)+" is neither true nor false", "correct it, or add --columns replayed="))
		}
		op.Replay = audit.NotReplayed
		if isReplayed {
			op.Replay = audit.Replayed
		}
	}
	if op.Type != audit.Spend {
		return nil
	}
	return cmp.Or(s.readHold(op), s.readQuota(op))
}

func (s *scan) readHold(op *audit.Operation) *wording.Mistake {
	cell := s.cell(holdField)
	if cell == s.lastHold.cell {
		op.Hold = s.lastHold.lasts
		return nil
	}
	if quantity.IsGap(cell) {
		return nil
	}
	lasts, err := quantity.ParseDuration(cell)
	if err != nil || lasts < 0 || lasts > audit.MaxLength {
		return s.in(holdField, wording.Wrong(wording.Quote(cell)+" is not how long a hold lasts", "write it like 10m, up to a year, or add --columns hold="))
	}
	op.Hold = lasts
	s.lastHold.cell, s.lastHold.lasts = cell, lasts
	return nil
}

func (s *scan) readQuota(op *audit.Operation) *wording.Mistake {
	limit, hasLimit, mistake := s.readUnits(limitField)
	cell := s.cell(periodField)
	switch hasPeriod := !quantity.IsGap(cell); {
	case mistake != nil:
		return mistake
	case hasLimit != hasPeriod:
		return wording.Wrong("the spend of a quota needs both its limit and its period", "give both, or add --columns limit=,period=").At(op.Line, 0)
	case !hasLimit:
		return nil
	}
	var err error
	op.Limit = limit
	op.Period, err = audit.ParsePeriod(cell)
	return s.in(periodField, input.From(err))
}
