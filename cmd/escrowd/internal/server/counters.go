package server

import (
	"context"
	"net/http"

	"github.com/escrowsim/escrowsim/mesh"
)

func (h *handler) spend(w http.ResponseWriter, r *http.Request, counter string) answer {
	return h.change(w, r, mesh.Operation{Type: mesh.Spend, Counter: counter})
}

func (h *handler) deposit(w http.ResponseWriter, r *http.Request, counter string) answer {
	return h.change(w, r, mesh.Operation{Type: mesh.Deposit, Counter: counter})
}

// settle needs no key but the hold's. It ignores the header, which some clients put on every request.
func (h *handler) settle(w http.ResponseWriter, r *http.Request, key string) answer {
	return h.change(w, r, mesh.Operation{Type: mesh.Settle, Key: bareKey(key)})
}

// change completes an operation from its request, and makes it.
func (h *handler) change(w http.ResponseWriter, r *http.Request, op mesh.Operation) answer {
	body, refusal := h.readBody(w, r, maxBodyBytes)
	if refusal != nil {
		return refusal.answer()
	}
	var err error
	if op.Type != mesh.Settle {
		op.Key, err = parseKey(r.Header["Idempotency-Key"])
	}
	if err != nil {
		return invalid(err.Error())
	}
	if err := parseTerms(body, &op); err != nil {
		return invalid(cause(err) + `; a plain body is like {"amount": 3}`)
	}
	ctx, cancel := h.changeContext()
	defer cancel()
	result, err := h.recordWhole(ctx, []mesh.Operation{op}, func() (mesh.Result, error) { return h.member.Do(ctx, op) })
	markReplayed(w, result.Replayed)
	switch {
	case err != nil:
		return refusalOfChange(err, result.Unheard, op.Key != "").answer()
	case tellsAmount(&op):
		return reply(http.StatusOK, taken{OK: true, Amount: result.Amount})
	}
	return done
}

// changeContext is not the request's, which also ends for a client that has shut only its sending half.
func (h *handler) changeContext() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), h.patience())
}

func markReplayed(w http.ResponseWriter, isReplayed bool) {
	if isReplayed {
		w.Header().Set("Idempotent-Replayed", "true")
	}
}

// tellsAmount reports an operation that may take another amount than it asks for.
func tellsAmount(op *mesh.Operation) bool { return op.UpTo || op.Type == mesh.Settle }

type taken struct {
	OK     bool  `json:"ok"`
	Amount int64 `json:"amount"`
}

type view struct {
	Value int64 `json:"value"`
	Local int64 `json:"local"`
}

func (h *handler) status(_ http.ResponseWriter, r *http.Request, counter string) answer {
	ctx, cancel := context.WithTimeout(r.Context(), h.patience())
	defer cancel()
	status, err := h.statusOf(ctx, counter, r.URL.Query()["period"])
	if err != nil {
		return outcome(err, "")
	}
	return reply(http.StatusOK, view{status.Value, status.Local})
}

func (h *handler) statusOf(ctx context.Context, counter string, periods []string) (mesh.Status, error) {
	if len(periods) == 0 {
		return h.member.Status(ctx, counter)
	}
	period, err := mesh.ParsePeriod(periods[0])
	if err != nil {
		return mesh.Status{}, err
	}
	return h.member.QuotaStatus(ctx, counter, period)
}
