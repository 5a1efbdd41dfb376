package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/escrowsim/escrowsim/mesh"
)

type batchBody struct {
	Atomic     bool       `json:"atomic"`
	Operations operations `json:"operations"`
}

type operations []operation

var errTooMany = fmt.Errorf("a batch may have %d operations", mesh.MaxBatch)

// UnmarshalJSONFrom stops at the limit, as a body of tiny operations would else take a hundred times its size.
func (ops *operations) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() != '[' {
		return errors.ErrUnsupported // which leaves it to the decoder
	}
	_, _ = d.ReadToken() // the one that was peeked at
	for i := 0; d.PeekKind() != ']'; i++ {
		if i == mesh.MaxBatch {
			return errTooMany
		}
		*ops = append(*ops, operation{})
		if err := json.UnmarshalDecode(d, &(*ops)[i]); err != nil {
			return err
		}
	}
	_, err := d.ReadToken()
	return err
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

func (h *handler) batch(r *request, _ string) answer {
	key, err := parseKey(r.Request.Header.PeekAll("Idempotency-Key"))
	if err != nil {
		return invalid(err.Error())
	}
	body := r.PostBody()
	room := min(bytes.Count(body, []byte("}")), mesh.MaxBatch) // which spares growing the list
	batch := batchBody{Operations: make(operations, 0, room)}
	if err := decode(body, &batch); err != nil {
		return refusalOfBatch(err).answer()
	}
	ops, refusal := batch.parse(key)
	if refusal != nil {
		return refusal.answer()
	}
	ctx := h.deadlines.next()
	if batch.Atomic {
		return h.basket(ctx, r, ops)
	}
	return h.each(ctx, r, ops)
}

// refusalOfBatch names the operation in which the body cannot be read, if there is one.
func refusalOfBatch(err *bodyError) *refused {
	if errors.Is(err.cause, errTooMany) {
		return &refused{code: http.StatusBadRequest, Reason: "limit", Detail: err.Error()}
	}
	refusal := &refused{code: http.StatusBadRequest, Reason: "invalid", Detail: err.Error()}
	var index int
	if _, scanErr := fmt.Sscanf(strings.ToLower(string(err.at)), "/operations/%d", &index); scanErr == nil {
		refusal.Operation = &index
	} else {
		refusal.Detail += `; send a body like {"operations": [{"type": "spend", "counter": "a", "amount": 3}]}`
	}
	return refusal
}

// parse gives each spend and deposit that has no key one that is made of the batch's, if that has one.
func (b *batchBody) parse(batchKey string) ([]mesh.Operation, *refused) {
	if len(b.Operations) == 0 {
		return nil, &refused{code: http.StatusBadRequest, Reason: "invalid", Detail: "there are no operations"}
	}
	ops := make([]mesh.Operation, len(b.Operations))
	for i := range b.Operations {
		if batchKey != "" {
			ops[i].Key = batchKey + "/" + strconv.Itoa(i)
		}
		if err := parseOperation(&b.Operations[i], &ops[i]); err != nil {
			return nil, &refused{code: http.StatusBadRequest, Reason: "invalid", Detail: cause(err), Operation: new(i)}
		}
	}
	return ops, nil
}

func parseOperation(given *operation, op *mesh.Operation) error {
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
func (h *handler) each(ctx context.Context, r *request, ops []mesh.Operation) answer {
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
	markReplayed(r, !slices.ContainsFunc(ended, func(r mesh.Result) bool { return !r.Replayed }))
	return answerOfBatch(len(ops), func(i int) result { return resultOf(&ops[i], &ended[i]) })
}

func resultOf(op *mesh.Operation, ended *mesh.Result) result {
	r := result{Status: http.StatusOK, Replayed: ended.Replayed}
	if ended.Err != nil {
		r.refused = refusalOfChange(ended.Err, ended.Unheard, op.Key != "")
		r.Status = r.code
	} else if tellsAmount(op) {
		r.Amount = &ended.Amount
	}
	return r
}

var plainResult = result{Status: http.StatusOK}

// answerOfBatch spares nearly all results the encoder.
func answerOfBatch(count int, resultAt func(int) result) answer {
	texts := make([]string, count)
	plain := toJSON(plainResult)
	for i := range texts {
		texts[i] = plain
		if r := resultAt(i); r != plainResult {
			texts[i] = toJSON(r)
		}
	}
	return answer{http.StatusOK, `{"results":[` + strings.Join(texts, ",") + "]}\n"}
}

// basket makes all the spends, or none.
func (h *handler) basket(ctx context.Context, r *request, ops []mesh.Operation) answer {
	whole, err := h.recordWhole(ctx, ops, func() (mesh.Result, error) { return h.member.Basket(ctx, ops) })
	markReplayed(r, whole.Replayed)
	if err != nil {
		refusal := refusalOfChange(err, whole.Unheard, allHaveKeys(ops))
		if whole.Line >= 0 && !whole.Replayed { // a key keeps only that the basket was refused
			refusal.Operation = &whole.Line
		}
		return refusal.answer()
	}
	return answerOfBatch(len(ops), func(int) result { return result{Status: http.StatusOK, Replayed: whole.Replayed} })
}
