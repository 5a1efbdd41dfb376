package server

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/mesh"
)

// bodyError is why a body cannot be read, and where.
type bodyError struct {
	text  string
	at    jsontext.Pointer
	cause error
}

func (e *bodyError) Error() string { return e.text }

// Any other field is refused, since a misspelt hold would be a sale, and a misplaced key would protect nothing.
var strictly = json.JoinOptions(json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true), jsonv1.MatchCaseSensitiveDelimiter(true))

// decode reads one object.
func decode(body []byte, into any) *bodyError {
	err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), into, strictly)
	if err == nil {
		return nil
	}
	if syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err); isSyntax {
		return &bodyError{fmt.Sprintf("the body is no valid JSON: %v, at byte %d", syntax.Err, syntax.ByteOffset), syntax.JSONPointer, err}
	}
	misfit, _ := errors.AsType[*json.SemanticError](err) // there is no third kind
	field := wording.Quote(misfit.JSONPointer.LastToken())
	fault := &bodyError{at: misfit.JSONPointer, cause: err}
	switch {
	case errors.Is(err, json.ErrUnknownName):
		fault.text = "unknown field " + field
	case misfit.Err != nil:
		fault.text = misfit.Err.Error()
	case misfit.GoType.Kind() == reflect.Struct:
		fault.text = "there is no JSON object"
	default:
		fault.text = "the value of " + field + " is of the wrong kind"
	}
	return fault
}

// terms is the body of a spend, a deposit or a settlement.
type terms struct {
	Amount units   `json:"amount"`
	Hold   *string `json:"hold"`
	UpTo   bool    `json:"up_to"`
	Limit  units   `json:"limit"`
	Period *string `json:"period"`
}

// parseTerms fills in an operation that has its type and its key.
func parseTerms(body []byte, op *mesh.Operation) error {
	var t terms
	if err := decode(body, &t); err != nil {
		return err
	}
	return t.fill(op)
}

// fill checks what package mesh cannot, to which a field that is left out looks the same as a zero.
func (t *terms) fill(op *mesh.Operation) (err error) {
	switch {
	case !t.Amount.isGiven:
		return errors.New("there is no amount")
	case op.Type != mesh.Spend && (t.Hold != nil || t.UpTo || t.Limit.isGiven || t.Period != nil):
		return errors.New("only a spend has hold, up_to, limit or period")
	case t.Limit.isGiven != (t.Period != nil):
		return errors.New("a quota needs both its limit and its period")
	case t.Hold != nil && (op.Key == "" || !isName(op.Key)):
		return errors.New("a hold is named by its key, so it needs one, of UTF-8 text with no control characters")
	}
	op.Amount = t.Amount.count
	op.UpTo = t.UpTo
	op.Limit = t.Limit.count
	if t.Hold != nil {
		op.Hold, err = quantity.ParseDuration(*t.Hold)
		if err != nil || op.Hold <= 0 {
			return fmt.Errorf("the hold is %s, and must be a time above zero, such as 10m", wording.Quote(*t.Hold))
		}
	}
	if t.Period != nil {
		op.Period, err = mesh.ParsePeriod(*t.Period)
	}
	return err
}

const nameRule = "a name is UTF-8 text with no control characters"

func isName(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

type units struct {
	count   int64
	isGiven bool
}

func (u *units) UnmarshalJSON(text []byte) error {
	if string(text) == "null" { // as some encoders write a field that is not set
		return nil
	}
	whole, fraction, _ := bytes.Cut(text, []byte(".")) // some encoders write 3 as 3.0
	n, err := strconv.ParseInt(string(whole), 10, 64)
	*u = units{count: n, isGiven: true}
	if err != nil || n < 0 || len(bytes.Trim(fraction, "0")) > 0 {
		return fmt.Errorf("%s is not a whole number from 0 to %d, with no quotes", wording.Shorten(string(text), 40), int64(math.MaxInt64))
	}
	return nil
}

// bareKey takes a key as it is, or in quotes, as the IETF's draft of the header spells it. Every place
// that gives a key goes through it, so that the same text is the same key.
func bareKey(text string) string {
	if !strings.HasPrefix(text, `"`) {
		return text
	}
	if bare, err := strconv.Unquote(text); err == nil {
		return bare
	}
	return text
}

// parseKey reads the values of the header.
func parseKey(values [][]byte) (string, error) {
	if len(values) == 0 {
		return "", nil
	}
	key := bareKey(string(values[0]))
	if len(values) > 1 || key == "" {
		return "", errors.New("send one Idempotency-Key that is not empty, or none")
	}
	return key, nil
}
