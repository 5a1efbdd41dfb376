package server

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/escrowsim/escrowsim/mesh"
)

// answer is a status code and a line of JSON.
type answer struct {
	code int
	body string
}

var done = answer{http.StatusOK, `{"ok":true}` + "\n"}

func reply(code int, value any) answer { return answer{code, toJSON(value) + "\n"} }

func toJSON(value any) string {
	text, _ := json.Marshal(value) // it fails only for types that no answer has
	return string(text)
}

func (a answer) writeTo(r *fasthttp.RequestCtx) {
	r.SetStatusCode(a.code)
	r.SetContentType("application/json")
	r.SetBodyString(a.body)
}

type refused struct {
	code     int
	Reason   string   `json:"reason"`
	Detail   string   `json:"detail,omitempty"`
	Draining bool     `json:"draining,omitempty"`
	InDoubt  bool     `json:"in_doubt,omitempty"`
	Unheard  []string `json:"unheard,omitempty"`
	// Operation is the place in a batch, from 0, of the one for which the whole was refused.
	Operation *int `json:"operation,omitempty"`
}

func (r *refused) answer() answer { return reply(r.code, r) }

func refusal(code int, reason, detail string) answer {
	return reply(code, refused{Reason: reason, Detail: detail})
}

func invalid(detail string) answer { return refusal(http.StatusBadRequest, "invalid", detail) }

func unavailable(detail string) answer {
	return refusal(http.StatusServiceUnavailable, "unavailable", detail)
}

// cause returns an error's text without the kind that starts it, which the reason tells.
func cause(err error) string {
	text := err.Error()
	for _, kind := range []error{mesh.ErrUnavailable, mesh.ErrLimit, mesh.ErrInvalid} {
		text = strings.TrimPrefix(text, kind.Error()+": ")
	}
	return text
}

// outcome answers a call that changes something.
func outcome(err error, remedy string) answer {
	if err == nil {
		return done
	}
	return refusalOf(err, remedy).answer()
}

// refusalOfChange is for spends, deposits and settlements.
func refusalOfChange(err error, unheard []string, hasKey bool) *refused {
	if errors.Is(err, mesh.ErrDraining) { // so the key has taken no effect at this member, and never will
		return &refused{code: http.StatusServiceUnavailable, Reason: "unavailable", Detail: "this member takes no more; go to another", Draining: true}
	}
	remedy := "with an Idempotency-Key, a request can be sent again safely"
	if hasKey {
		remedy = "send it to this member again, under the same key, until the answer is 200, 4xx, or 503 with draining"
	}
	refusal := refusalOf(err, remedy)
	refusal.Unheard = unheard
	return refusal
}

// refusalOf spells an error. If the call may have taken effect, remedy says how to find out.
// The code is then 504, which a proxy gives in the same case.
func refusalOf(err error, remedy string) *refused {
	as := func(code int, reason, detail string) *refused {
		return &refused{code: code, Reason: reason, Detail: detail, InDoubt: errors.Is(err, mesh.ErrInDoubt)}
	}
	switch {
	case errors.Is(err, mesh.ErrUnknown):
	case errors.Is(err, mesh.ErrSoldOut):
		return as(http.StatusConflict, "sold_out", "")
	case errors.Is(err, mesh.ErrClosed): // whose text may name files
		return as(http.StatusServiceUnavailable, "unavailable", mesh.ErrClosed.Error())
	case errors.Is(err, mesh.ErrUnavailable):
		return as(http.StatusServiceUnavailable, "unavailable", cause(err))
	case errors.Is(err, mesh.ErrKeyReused):
		return as(http.StatusUnprocessableEntity, "key_reused", err.Error()+"; give each spend or deposit a key of its own, such as the order's id and its line, and settle a hold once")
	case errors.Is(err, mesh.ErrExpired):
		return as(http.StatusGone, "expired", err.Error())
	case errors.Is(err, mesh.ErrNoHold):
		return as(http.StatusNotFound, "no_hold", err.Error())
	case errors.Is(err, mesh.ErrLosesBudget):
		return as(http.StatusConflict, "not_draining", err.Error()+"; POST /v1/drain to it and wait for the answer or, if it is gone for good, add ?force=true")
	case errors.Is(err, mesh.ErrLimit):
		return as(http.StatusBadRequest, "limit", cause(err))
	case errors.Is(err, mesh.ErrInvalid):
		return as(http.StatusBadRequest, "invalid", cause(err))
	}
	return as(http.StatusGatewayTimeout, "unknown", "it may have taken effect; "+remedy)
}
