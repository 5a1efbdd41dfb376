package replica

import (
	"cmp"
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
)

// servedTable lists the requests that took effect and may come again. It holds that
// each request which took effect is listed, or has an op of at most forgotten.
type servedTable struct {
	requests     []servedRequest // in order of op
	forgotten    node.Op
	hasForgotten bool
}

// maxServed bounds the table, and so the file, if a host never raises [node.Request.Oldest].
const maxServed = 1 << 16

type servedRequest struct {
	op     node.Op
	kind   uint64 // the type, and above it a grant's receiver
	amount int64
}

// anyAmount marks a request from a file of version 1, which kept only the op.
const anyAmount = 0

func servedFrom(request *node.Request) servedRequest {
	s := servedRequest{request.Op, uint64(request.Type), request.Amount}
	if request.Type == node.Grant {
		s.kind |= uint64(request.To) << 2
	}
	return s
}

func (t *servedTable) find(op node.Op) (int, bool) {
	return slices.BinarySearchFunc(t.requests, op, func(s servedRequest, op node.Op) int { return cmp.Compare(s.op, op) })
}

func (t *servedTable) add(s servedRequest) {
	i, _ := t.find(s.op)
	t.requests = slices.Insert(t.requests, i, s)
	t.forget(len(t.requests) - maxServed)
}

// forget drops the first so many.
func (t *servedTable) forget(count int) {
	if count <= 0 {
		return
	}
	if last := t.requests[count-1].op; !t.hasForgotten || last > t.forgotten {
		t.forgotten = last
		t.hasForgotten = true
	}
	if 2*count >= len(t.requests) { // moving so few down keeps the memory for the next
		t.requests = slices.Delete(t.requests, 0, count)
	} else {
		t.requests = t.requests[count:]
	}
}

// recall returns the answer to a request that must not be applied, because it has
// been or may have been. It also forgets those that will not come again.
func (t *servedTable) recall(request *node.Request) (answer node.Answer, known bool) {
	oldest, _ := t.find(request.Oldest)
	t.forget(oldest)
	switch i, found := t.find(request.Op); {
	case !found:
		return node.Answer{Op: request.Op, Outcome: node.Unknown, Reason: reasonForgotten}, t.hasForgotten && request.Op <= t.forgotten
	case t.requests[i] == servedFrom(request) || t.requests[i].amount == anyAmount:
		return node.Answer{Op: request.Op, Outcome: node.Served}, true
	}
	return node.Answer{Op: request.Op, Outcome: node.Refused, Reason: reasonConflict}, true
}
