package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/escrowsim/escrowsim/mesh"
)

type batchBody struct {
	Atomic     bool              `json:"atomic"`
	Operations []json.RawMessage `json:"operations"`
}

type operation struct {
	Type    mesh.Type `json:"type"`
	Counter string    `json:"counter"`
	Key     *string   `json:"key"`
	terms
}

// result is the answer that an operation would have got alone.
type result struct {
	Status   int    `json:"status"`
	Amount   *int64 `json:"amount,omitempty"`
	Replayed bool   `json:"replayed,omitempty"`
	*refused
}

type results struct {
	Results []result `json:"results"`
}

func (h *handler) batch(w http.ResponseWriter, r *http.Request, _ string) answer {
	body, refusal := h.readBody(w, r, maxBatchBytes)
	if refusal != nil {
		return refusal.answer()
	}
	key, err := parseKey(r.Header["Idempotency-Key"])
	if err != nil {
		return invalid(err.Error())
	}
	var batch batchBody
	if err := decode(body, &batch); err != nil {
		return invalid(err.Error() + `; send a body like {"operations": [{"type": "spend", "counter": "a", "amount": 3}]}`)
	}
	ops, refusal := batch.parse(key)
	if refusal != nil {
		return refusal.answer()
	}
	ctx, cancel := h.changeContext()
	defer cancel()
	if batch.Atomic {
		return h.basket(ctx, w, ops)
	}
	return h.each(ctx, w, ops)
}

// parse gives each spend and deposit that has no key one that is made of the batch's, if that has one.
func (b *batchBody) parse(batchKey string) ([]mesh.Operation, *refused) {
	switch count := len(b.Operations); {
	case count == 0:
		return nil, &refused{code: http.StatusBadRequest, Reason: "invalid", Detail: "there are no operations"}
	case count > mesh.MaxBatch:
		return nil, &refused{code: http.StatusBadRequest, Reason: "limit", Detail: fmt.Sprintf("there are %d operations, and a batch may have %d", count, mesh.MaxBatch)}
	}
	ops := make([]mesh.Operation, len(b.Operations))
	for i, text := range b.Operations {
		if batchKey != "" {
			ops[i].Key = fmt.Sprint(batchKey, "/", i)
		}
		if err := parseOperation(text, &ops[i]); err != nil {
			return nil, &refused{code: http.StatusBadRequest, Reason: "invalid", Detail: cause(err), Operation: &i}
		}
	}
	return ops, nil
}

func parseOperation(text []byte, op *mesh.Operation) error {
	var given operation
	if err := decode(text, &given); err != nil {
		return err
	}
	switch {
	case given.Type != mesh.Spend && given.Type != mesh.Deposit && given.Type != mesh.Settle:
		return errors.New("the type must be spend, deposit or settle")
	case given.Type == mesh.Settle && (given.Key == nil || given.Counter != ""):
		return errors.New("a settlement has the key of its hold, and no counter")
	case given.Key != nil && bareKey(*given.Key) == "":
		return errors.New("give a key that is not empty, or none")
	case !isName(given.Counter):
		return errors.New(nameRule)
	}
	op.Type = given.Type
	op.Counter = given.Counter
	if given.Key != nil {
		op.Key = bareKey(*given.Key)
	}
	return given.fill(op)
}

func allHaveKeys(ops []mesh.Operation) bool {
	return !slices.ContainsFunc(ops, func(op mesh.Operation) bool { return op.Key == "" })
}

// each makes operations that are independent.
func (h *handler) each(ctx context.Context, w http.ResponseWriter, ops []mesh.Operation) answer {
	var notBegun error
	ended, err := h.record(ctx, ops, func() (ended []mesh.Result) {
		ended, notBegun = h.member.Batch(ctx, ops)
		if notBegun != nil {
			return slices.Repeat([]mesh.Result{{Err: notBegun}}, len(ops))
		}
		return ended
	})
	if err := cmp.Or(notBegun, err); err != nil {
		return refusalOfChange(err, nil, allHaveKeys(ops)).answer()
	}
	all := make([]result, len(ops))
	for i := range ended {
		r := &ended[i]
		all[i] = result{Status: http.StatusOK, Replayed: r.Replayed}
		if r.Err != nil {
			all[i].refused = refusalOfChange(r.Err, r.Unheard, ops[i].Key != "")
			all[i].Status = all[i].code
		} else if tellsAmount(&ops[i]) {
			all[i].Amount = &r.Amount
		}
	}
	markReplayed(w, !slices.ContainsFunc(all, func(r result) bool { return !r.Replayed }))
	return reply(http.StatusOK, results{all})
}

// basket makes all the spends, or none.
func (h *handler) basket(ctx context.Context, w http.ResponseWriter, ops []mesh.Operation) answer {
	whole, err := h.recordWhole(ctx, ops, func() (mesh.Result, error) { return h.member.Basket(ctx, ops) })
	markReplayed(w, whole.Replayed)
	if err != nil {
		refusal := refusalOfChange(err, whole.Unheard, allHaveKeys(ops))
		if whole.Line >= 0 && !whole.Replayed { // a key keeps only that the basket was refused
			refusal.Operation = &whole.Line
		}
		return refusal.answer()
	}
	return reply(http.StatusOK, results{slices.Repeat([]result{{Status: http.StatusOK, Replayed: whole.Replayed}}, len(ops))})
}
