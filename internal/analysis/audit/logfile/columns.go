package logfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/audit"
	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// field is what a column means.
type field int

const (
	startField field = iota
	endField
	typeField
	amountField
	outcomeField
	counterField
	replicaField
	keyField
	holdField
	limitField
	periodField
	replayedField
	// Only a journal has these.
	intentField
	versionField
	fieldCount
)

var fieldNames = [fieldCount]string{
	"start", "end", "type", "amount", "outcome", "counter", "replica", "key", "hold", "limit", "period", "replayed", "intent", "version",
}

// ColumnNames are the columns of a history, by their usual headers.
var ColumnNames = fieldNames[:intentField]

func (r *reading) wantedHeaders() (headers []string) {
	for _, name := range ColumnNames {
		if header, isGiven := r.Columns[name]; !isGiven || header != "" {
			headers = append(headers, cmp.Or(header, name))
		}
	}
	return headers
}

// findColumns refuses a file whose columns it would have to guess.
func (s *scan) findColumns() {
	t := s.rows
	s.isJournal = t.Has("intent") && t.Has("version") && t.Has("outcome") && t.Has("replica")
	if s.isJournal {
		t.KeepSpaces()
		s.IsJournal = true
	}
	given := slices.Clone(t.Header)
	var absent []field
	for f := range fieldCount {
		s.columns[f] = table.NoColumn
		header, isNamed := s.Columns[fieldNames[f]]
		switch {
		case isNamed && header == "", f >= intentField && !s.isJournal:
		case isNamed || t.Has(fieldNames[f]) && !s.isTaken(fieldNames[f]):
			column, mistake := t.Column(cmp.Or(header, fieldNames[f]), "this file")
			s.columns[f] = column
			s.Refuse(mistake)
		default:
			absent = append(absent, f)
		}
	}
	if s.Failed() {
		return
	}
	var unused []string
	for column, header := range given {
		if header != "" && !slices.Contains(s.columns[:], column) {
			unused = append(unused, header)
		}
	}
	var lacks []string
	for _, f := range absent {
		s.doWithout(f, unused)
		if assumptions[f] != "" {
			lacks = append(lacks, fmt.Sprintf("%s (%s)", fieldNames[f], assumptions[f]))
		}
	}
	if lacks != nil && unused != nil && !s.isJournal {
		s.assumed = []string{"there is no column " + strings.Join(lacks, ", no ") + "; --columns can name one that is not read: " + wording.List(unused)}
	}
}

// assumptions says what a verdict rests on, if a file lacks a column.
var assumptions = [fieldCount]string{
	startField: "answers came at once", outcomeField: "all were served", counterField: "all are of one", keyField: "none is a repeat",
}

// isTaken reports a usual header that has been given another meaning.
func (s *scan) isTaken(header string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.Columns)), func(named string) bool { return input.FoldHeader(named) == header })
}

// doWithout takes a column that the file lacks, and the headers that may stand for it.
func (s *scan) doWithout(f field, unused []string) {
	name := fieldNames[f]
	lack := "there is no column " + wording.Quote(name)
	remedy := fmt.Sprintf("name it, as in --columns %s=HEADER", name)
	if unused != nil {
		remedy += "; the file has " + wording.List(unused)
	}
	if garbled := input.Garbled(fmt.Sprint(unused)); garbled != nil {
		remedy = garbled.Remedy
	}
	switch {
	case f == endField:
		s.Refuse(wording.Wrong(lack+", for the time of each answer", remedy).At(s.rows.HeaderLine, 0))
	case f == amountField:
		s.Refuse(wording.Wrong(lack, remedy+"; if each row is 1 unit, add --columns amount=").At(s.rows.HeaderLine, 0))
	case f == typeField && unused != nil:
		s.Refuse(wording.Wrong(lack, remedy+"; if all rows are spends, add --columns type=").At(s.rows.HeaderLine, 0))
	}
	if f != typeField && !s.isTaken(name) {
		s.columns[f] = s.rows.Await(name)
		s.isAwaited[f] = true
	}
}

// vocabulary has the words for types and outcomes, as they were first spelt and folded.
type vocabulary struct {
	types    map[string]audit.Type
	outcomes map[string]audit.Outcome
}

func (v *vocabulary) learn(given map[string]string) error {
	v.types, v.outcomes = map[string]audit.Type{}, map[string]audit.Outcome{}
	for i, name := range audit.TypeNames {
		v.types[input.FoldHeader(name)] = audit.Type(i)
	}
	for i, name := range audit.OutcomeNames {
		v.outcomes[input.FoldHeader(name)] = audit.Outcome(i)
	}
	usual := vocabulary{maps.Clone(v.types), maps.Clone(v.outcomes)}
	for _, word := range slices.Sorted(maps.Keys(given)) {
		meaning := input.FoldHeader(given[word])
		if t, isType := usual.types[meaning]; isType {
			v.types[foldWord(word)] = t
		} else if outcome, isOutcome := usual.outcomes[meaning]; isOutcome {
			v.outcomes[foldWord(word)] = outcome
		} else {
			return fmt.Errorf("--values: %s is no type and no outcome; %s", wording.Quote(given[word]), wording.Suggest(given[word], slices.Concat(audit.TypeNames, audit.OutcomeNames)))
		}
	}
	return nil
}

// foldWord keeps the sign of a number, as -1 and 1 are different statuses.
func foldWord(word string) string {
	if word != "" && (word[0] == '-' || '0' <= word[0] && word[0] <= '9') {
		return input.FoldValue(word)
	}
	return input.FoldHeader(word)
}

// lookUp remembers some spellings, as folding takes longer than the rest of a row.
func lookUp[T any](words map[string]T, cell string, usual []string) (T, *wording.Mistake) {
	const mostWords = 1000
	meaning, isKnown := words[cell]
	if isKnown {
		return meaning, nil
	}
	meaning, isKnown = words[foldWord(cell)]
	if !isKnown && cell == "" {
		return meaning, wording.Wrong("there is nothing", "write one of "+wording.List(usual)+", or say which it means, as in --values ="+usual[1])
	}
	if !isKnown {
		return meaning, cmp.Or(input.Garbled(cell), wording.Wrong(wording.Quote(cell)+" is none of "+wording.List(usual),
			fmt.Sprintf("say which it means, as in --values %s", wording.Quote(cell+"="+usual[0]))))
	}
	if len(words) < mostWords {
		words[cell] = meaning
	}
	return meaning, nil
}
