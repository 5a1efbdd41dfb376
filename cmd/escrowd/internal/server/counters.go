package server

import (
	"context"
	"net/http"

	"github.com/escrowsim/escrowsim/mesh"
)

func (h *handler) spend(r *request, counter string) answer {
	return h.change(r, mesh.Operation{Type: mesh.Spend, Counter: counter})
}

func (h *handler) deposit(r *request, counter string) answer {
	return h.change(r, mesh.Operation{Type: mesh.Deposit, Counter: counter})
}

// settle needs no key but the hold's. It ignores the header, which some clients put on every request.
func (h *handler) settle(r *request, key string) answer {
	return h.change(r, mesh.Operation{Type: mesh.Settle, Key: bareKey(key)})
}

// change completes an operation from its request, and makes it.
func (h *handler) change(r *request, op mesh.Operation) answer {
	var err error
	if op.Type != mesh.Settle {
		op.Key, err = parseKey(r.Request.Header.PeekAll("Idempotency-Key"))
	}
	if err != nil {
		return invalid(err.Error())
	}
	if err := parseTerms(r.PostBody(), &op); err != nil {
		return invalid(cause(err) + `; a plain body is like {"amount": 3}`)
	}
	ctx := h.deadlines.next()
	result, err := h.recordWhole(ctx, []mesh.Operation{op}, func() (mesh.Result, error) { return h.member.Do(ctx, op) })
	markReplayed(r, result.Replayed)
	switch {
	case err != nil:
		return refusalOfChange(err, result.Unheard, op.Key != "").answer()
	case tellsAmount(&op):
		return reply(http.StatusOK, taken{OK: true, Amount: result.Amount})
	}
	return done
}

func markReplayed(r *request, isReplayed bool) {
	if isReplayed {
		r.Response.Header.Set("Idempotent-Replayed", "true")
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

func (h *handler) status(r *request, counter string) answer {
	ctx := h.deadlines.next()
	status, err := h.statusOf(ctx, counter, r.query["period"])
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
