package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"strconv"

	"github.com/escrowsim/escrowsim/mesh"
)

const maxBodyBytes = 4096

func (h *handler) spend(w http.ResponseWriter, r *http.Request, counter string) answer {
	return h.change(w, r, counter, mesh.Spend)
}

func (h *handler) deposit(w http.ResponseWriter, r *http.Request, counter string) answer {
	return h.change(w, r, counter, mesh.Deposit)
}

func (h *handler) change(w http.ResponseWriter, r *http.Request, counter string, kind mesh.Type) answer {
	body, err := readBody(w, r)
	if _, isLarge := errors.AsType[*http.MaxBytesError](err); isLarge {
		return refusal(http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf("a body may have %d bytes", maxBodyBytes))
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return refusal(http.StatusRequestTimeout, "too_slow", fmt.Sprintf("a request must arrive within %s", h.ClientTime))
	} else if err != nil {
		return invalid("the body was cut short")
	}
	amount, err := parseAmount(body)
	if err != nil {
		return invalid(fmt.Sprintf(`%v; send a body like {"amount": 3}`, err))
	}
	key, err := parseKey(r.Header["Idempotency-Key"])
	if err != nil {
		return invalid(err.Error())
	}
	// Not the request's context: that also ends for a client that has shut only its sending half.
	ctx, cancel := context.WithTimeout(context.Background(), h.patience())
	defer cancel()
	result, err := h.member.Do(ctx, mesh.Operation{Type: kind, Counter: counter, Amount: amount, Key: key})
	if result.Replayed {
		w.Header().Set("Idempotent-Replayed", "true")
	}
	switch {
	case errors.Is(err, mesh.ErrDraining):
		return takesNoMore
	case len(result.Unheard) > 0:
		return reply(http.StatusConflict, refused{Reason: "sold_out", Unheard: result.Unheard})
	case key == "":
		return outcome(err, "with an Idempotency-Key, a request can be sent again safely")
	}
	return outcome(err, "send it to this member again, under the same Idempotency-Key, until the answer is 200, 400, 409, 422, or 503 with draining")
}

// parseKey takes a key as it is, or in quotes, as the IETF's draft of the header spells it.
func parseKey(values []string) (string, error) {
	if len(values) == 0 {
		return "", nil
	}
	key := values[0]
	if bare, err := strconv.Unquote(key); err == nil && key[0] == '"' {
		key = bare
	}
	if len(values) > 1 || key == "" {
		return "", errors.New("send one Idempotency-Key that is not empty, or none")
	}
	return key, nil
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	conn := connOf(r)
	conn.Idle()
	defer conn.Busy()
	return io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
}

// parseAmount refuses any other field, since a key that was put in the body would protect nothing.
func parseAmount(body []byte) (int64, error) {
	var fields struct {
		Amount amount `json:"amount"`
	}
	// The usual body is read directly, as a decoder would take about 7% of a request's time.
	rest, starts := bytes.CutPrefix(body, []byte(`{"amount":`))
	if number, ends := bytes.CutSuffix(rest, []byte("}")); starts && ends {
		if n, err := strconv.ParseInt(string(bytes.TrimLeft(number, " ")), 10, 64); err == nil && n > 0 && json.Valid(number) {
			return n, nil
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte("\ufeff"))))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&fields)
	if _, isOtherType := errors.AsType[*json.UnmarshalTypeError](err); isOtherType || errors.Is(err, io.EOF) || err == nil && fields.Amount == 0 {
		return 0, errors.New("there is no amount")
	} else if err != nil {
		return 0, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return 0, errors.New("more follows the object")
	}
	return int64(fields.Amount), nil
}

type amount int64

func (a *amount) UnmarshalJSON(text []byte) error {
	if *a != 0 {
		return errors.New("the amount is given twice")
	}
	whole, fraction, _ := bytes.Cut(text, []byte(".")) // some encoders write 3 as 3.0
	n, err := strconv.ParseInt(string(whole), 10, 64)
	*a = amount(n)
	if err != nil || n < 1 || len(bytes.Trim(fraction, "0")) > 0 {
		return fmt.Errorf("the amount must be a whole number from 1 to %d, with no quotes", int64(math.MaxInt64))
	}
	return nil
}

func (h *handler) status(_ http.ResponseWriter, r *http.Request, counter string) answer {
	ctx, cancel := context.WithTimeout(r.Context(), h.patience())
	defer cancel()
	status, err := h.member.Status(ctx, counter)
	if err != nil {
		return outcome(err, "")
	}
	return reply(http.StatusOK, struct {
		Value int64 `json:"value"`
		Local int64 `json:"local"`
	}{status.Value, status.Local})
}
