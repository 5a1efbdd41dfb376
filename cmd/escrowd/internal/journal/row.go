package journal

import (
	"encoding/json"
	"errors"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/mesh"
)

// rowStart begins every row, and has the version of the format.
const rowStart = `{"version":1,"intent":"`

// addRows adds one for each operation that is valid, and returns how many. With no results they are intents,
// which end as they start. It needs the journal's lock.
func (e *Entry) addRows(to *queue, end time.Time, results []mesh.Result) (count uint64) {
	j := e.journal
	row := to.rows
	// What all the rows have after their numbers.
	shared := e.start.UTC().AppendFormat(append(make([]byte, 0, 128), `","start":"`...), time.RFC3339Nano)
	shared = end.UTC().AppendFormat(append(shared, `","end":"`...), time.RFC3339Nano)
	shared = append(append(shared, `","replica":`...), j.replica...)
	for i := range e.ops {
		op := &e.ops[i]
		if op.Validate() != nil {
			continue
		}
		result := mesh.Result{Err: mesh.ErrUnknown}
		if results != nil {
			result = results[i]
		}
		row = append(append(append(row, rowStart...), j.run...), '.')
		row = strconv.AppendUint(row, e.first+count, 10)
		row = appendChange(append(row, shared...), op, &result)
		count++
	}
	to.rows = row
	return count
}

func appendChange(row []byte, op *mesh.Operation, result *mesh.Result) []byte {
	amount := op.Amount
	if result.Err == nil && (op.UpTo || op.Type == mesh.Settle) {
		amount = result.Amount
	}
	row = append(append(row, `,"type":"`...), op.Type...)
	row = strconv.AppendInt(append(row, `","amount":`...), amount, 10)
	row = append(append(append(row, `,"outcome":"`...), outcomeOf(result.Err)...), '"')
	if op.Counter != "" {
		row = appendText(append(row, `,"counter":`...), op.Counter)
	}
	if op.Key != "" {
		row = appendText(append(row, `,"key":`...), op.Key)
	}
	if op.Hold > 0 {
		row = appendText(append(row, `,"hold":`...), quantity.FormatDuration(op.Hold))
	}
	if op.Limit > 0 {
		row = strconv.AppendInt(append(row, `,"limit":`...), op.Limit, 10)
		row = appendText(append(row, `,"period":`...), op.Period.String())
	}
	if result.Replayed {
		row = append(row, `,"replayed":true`...)
	}
	return append(row, "}\n"...)
}

func outcomeOf(err error) string {
	switch {
	case err == nil:
		return "served"
	case errors.Is(err, mesh.ErrUnknown):
		return "unknown"
	case errors.Is(err, mesh.ErrSoldOut):
		return "sold_out"
	}
	return "refused"
}

func isPlain(text string) bool {
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			return false
		}
	}
	return true
}

// appendText writes a JSON string. A key that is not UTF-8 is spelt as in Go, since JSON would make two such keys one.
func appendText(row []byte, text string) []byte {
	if isPlain(text) {
		return append(append(append(row, '"'), text...), '"')
	}
	if !utf8.ValidString(text) {
		text = strconv.Quote(text)
	}
	quoted, _ := json.Marshal(text) // it cannot fail
	return append(row, quoted...)
}
