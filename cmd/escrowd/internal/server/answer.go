package server

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/escrowsim/escrowsim/mesh"
)

// answer is a status code and a line of JSON.
type answer struct {
	code int
	body string
}

var (
	done    = answer{http.StatusOK, `{"ok":true}` + "\n"}
	soldOut = refusal(http.StatusConflict, "sold_out", "")
	// takesNoMore promises that the request's key has taken no effect at this member, and never will.
	takesNoMore = reply(http.StatusServiceUnavailable, refused{Reason: "unavailable", Detail: "this member takes no more; go to another", Draining: true})
)

func reply(code int, value any) answer {
	body, _ := json.Marshal(value) // it fails only for types that no answer has
	return answer{code, string(body) + "\n"}
}

type refused struct {
	Reason   string   `json:"reason"`
	Detail   string   `json:"detail,omitempty"`
	Draining bool     `json:"draining,omitempty"`
	InDoubt  bool     `json:"in_doubt,omitempty"`
	Unheard  []string `json:"unheard,omitempty"`
}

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

// outcome answers a call that changes something. If that may have happened, remedy says how to find out.
// The code is then 504, which a proxy gives in the same case.
func outcome(err error, remedy string) answer {
	switch {
	case err == nil:
		return done
	case errors.Is(err, mesh.ErrUnknown):
	case errors.Is(err, mesh.ErrSoldOut):
		return soldOut
	case errors.Is(err, mesh.ErrClosed): // whose text may name files
		return unavailable(mesh.ErrClosed.Error())
	case errors.Is(err, mesh.ErrInDoubt):
		return reply(http.StatusServiceUnavailable, refused{Reason: "unavailable", Detail: cause(err), InDoubt: true})
	case errors.Is(err, mesh.ErrUnavailable):
		return unavailable(cause(err))
	case errors.Is(err, mesh.ErrKeyReused):
		return refusal(http.StatusUnprocessableEntity, "key_reused", err.Error()+"; give each spend or deposit a key of its own, such as the order's id and its line")
	case errors.Is(err, mesh.ErrLosesBudget):
		return refusal(http.StatusConflict, "not_draining", err.Error()+"; POST /v1/drain to it and wait for the answer or, if it is gone for good, add ?force=true")
	case errors.Is(err, mesh.ErrLimit):
		return refusal(http.StatusBadRequest, "limit", cause(err))
	case errors.Is(err, mesh.ErrInvalid):
		return invalid(cause(err))
	}
	return refusal(http.StatusGatewayTimeout, "unknown", "it may have taken effect; "+remedy)
}
