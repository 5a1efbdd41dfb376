package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/mesh"
)

const (
	maxBodyBytes  = 4 << 10
	maxBatchBytes = 1 << 20
)

// readBody returns the body, or else the refusal.
func (h *handler) readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, *refused) {
	conn := connOf(r)
	conn.Idle()
	defer conn.Busy()
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	_, isLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil:
		return body, nil
	case isLarge:
		return nil, &refused{code: http.StatusRequestEntityTooLarge, Reason: "too_large", Detail: fmt.Sprintf("a body may have %d bytes", limit)}
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, &refused{code: http.StatusRequestTimeout, Reason: "too_slow", Detail: fmt.Sprintf("a request must arrive within %s", h.ClientTime)}
	}
	return nil, &refused{code: http.StatusBadRequest, Reason: "invalid", Detail: "the body was cut short"}
}

// decode reads one object. It refuses any other field, since a misspelt hold would be a sale, and a misplaced key would protect nothing.
func decode(body []byte, into any) error {
	if !utf8.Valid(body) { // the decoder would replace such bytes, and so make two names one
		return errors.New("the body is not UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte("\ufeff"))))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case isMismatch && mismatch.Field != "":
		return fmt.Errorf("%s cannot be a JSON %s", mismatch.Field[strings.LastIndex(mismatch.Field, ".")+1:], mismatch.Value)
	case isMismatch, errors.Is(err, io.EOF):
		return errors.New("there is no JSON object")
	case err != nil:
		return errors.New(wording.Shorten(strings.TrimPrefix(err.Error(), "json: "), 200))
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("more follows the object")
	}
	return nil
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
	// The usual body is read directly, as a decoder would take about 7% of a request's time.
	rest, starts := bytes.CutPrefix(body, []byte(`{"amount":`))
	if number, ends := bytes.CutSuffix(rest, []byte("}")); starts && ends {
		if n, err := strconv.ParseInt(string(bytes.TrimLeft(number, " ")), 10, 64); err == nil && n > 0 && json.Valid(number) {
			op.Amount = n
			return nil
		}
	}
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
	switch {
	case u.isGiven:
		return errors.New("an amount or a limit is given twice")
	case string(text) == "null": // as some encoders write a field that is not set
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
	if bare, err := strconv.Unquote(text); err == nil && text[0] == '"' {
		return bare
	}
	return text
}

// parseKey reads the values of the header.
func parseKey(values []string) (string, error) {
	if len(values) == 0 {
		return "", nil
	}
	key := bareKey(values[0])
	if len(values) > 1 || key == "" {
		return "", errors.New("send one Idempotency-Key that is not empty, or none")
	}
	return key, nil
}
