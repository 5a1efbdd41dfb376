package audit_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/escrowsim/escrowsim/internal/analysis/audit"
	"github.com/escrowsim/escrowsim/sim"
)

// modelState has a bit for each key at a replica that has taken effect, and for each hold that is open.
type modelState struct {
	left       int64
	done, held uint64
}

type modelInput struct {
	audit.Operation
	key uint64 // its bit, or 0
	// heldUnits is for a settlement and for an expiry.
	heldUnits int64
	isExpiry  bool
}

// apply reports false for a debit that has no cover.
func (in *modelInput) apply(s modelState) (_ modelState, isCovered bool) {
	before := s.left
	switch {
	case in.isExpiry || in.Type == audit.Settle:
		if s.held&in.key != 0 {
			s.left += in.heldUnits
		}
		s.held &^= in.key
		s.left -= in.Amount
		return s, s.left >= min(before, 0)
	case s.done&in.key != 0:
	case in.Type == audit.Deposit:
		s.left += in.Amount
	default:
		s.left -= in.Amount
		if in.Hold > 0 {
			s.held |= in.key
		}
	}
	s.done |= in.key
	return s, s.left >= 0
}

// modelFrom is a counter at which only served spends need cover. What has an unknown outcome takes effect or not.
func modelFrom(first int64) porcupine.Model {
	model := porcupine.NondeterministicModel{
		Init: func() []any { return []any{modelState{left: first}} },
		Step: func(state, input, _ any) (next []any) {
			in := input.(*modelInput)
			if in.Outcome != audit.Served {
				next = append(next, state)
			}
			if after, isCovered := in.apply(state.(modelState)); isCovered && in.Outcome <= audit.Unknown {
				next = append(next, after)
			}
			return next
		},
	}
	return model.ToModel()
}

// forPorcupine lets each clock be wrong by half the skew. A hold gets an operation that lets it expire.
func forPorcupine(ops []audit.Operation, skew time.Duration) (history []porcupine.Operation) {
	bits, held := map[string]uint64{}, map[string]int64{}
	add := func(in *modelInput, start, end time.Duration) {
		history = append(history, porcupine.Operation{Input: in, Call: int64(start - skew/2), Return: int64(end + skew/2)})
	}
	const never = math.MaxInt32
	for _, op := range ops {
		name := op.Replica + op.Key
		if op.Key != "" {
			bits[name] = cmp.Or(bits[name], 1<<len(bits))
		}
		in := &modelInput{Operation: op, heldUnits: held[name]}
		if op.Key != "" {
			in.key = bits[name]
		}
		if op.Outcome == audit.Unknown {
			op.End = never
		}
		add(in, op.Start, op.End)
		if op.Hold > 0 {
			held[name] = op.Amount
			add(&modelInput{key: in.key, heldUnits: op.Amount, isExpiry: true}, op.Start+op.Hold, never)
		}
	}
	return history
}

func smallHistory(r *rand.Rand) (ops []audit.Operation) {
	draw := func(below int) time.Duration { return time.Duration(r.IntN(below)) }
	for range 1 + r.IntN(9) {
		op := audit.Operation{Amount: 1 + r.Int64N(4), Terms: audit.Terms{Type: audit.Type(r.IntN(5) / 3)}, Key: fmt.Sprint("k", len(ops))}
		switch kind := r.IntN(6); {
		case kind == 0:
			op.Key = ""
		case kind == 1 && len(ops) > 0:
			if earlier := ops[r.IntN(len(ops))]; earlier.Hold == 0 && earlier.Type != audit.Settle {
				op = earlier
			}
		case kind == 2 && op.Type == audit.Spend:
			op.Hold = 16 + draw(20)
		}
		op.Replica = fmt.Sprint(r.IntN(2))
		op.Start = draw(50)
		op.End = op.Start + draw(10)
		op.Outcome = []audit.Outcome{audit.Served, audit.Served, audit.Served, audit.Served, audit.Unknown, audit.Refused, audit.SoldOut}[r.IntN(7)]
		ops = append(ops, op)
		if op.Hold == 0 || op.Outcome != audit.Served {
			continue
		}
		// Of a settlement that overlaps its hold or the expiry, audit asks less than any one order would.
		settlement := audit.Operation{Terms: audit.Terms{Type: audit.Settle}, Amount: r.Int64N(6), Replica: op.Replica, Key: op.Key, Start: op.End + 5 + draw(30)}
		settlement.End = settlement.Start + draw(5)
		if expiry := op.Start + op.Hold; settlement.End+4 < expiry || settlement.Start > expiry+4 {
			ops = append(ops, settlement)
		}
	}
	return ops
}

func TestVerdictsEqualPorcupines(t *testing.T) {
	const seeds = 20_000
	passes := 0
	for seed := range uint64(seeds) {
		r := rand.New(rand.NewPCG(seed, 3))
		ops := smallHistory(r)
		first, skew := r.Int64N(7), time.Duration(2*r.IntN(3))
		want := porcupine.CheckOperations(modelFrom(first), forPorcupine(ops, skew))
		if got := checkOps(t, ops, skewed(from(first), skew)).Verdict; (got == sim.Pass) != want {
			t.Fatalf("seed %d: %s from %d with a skew of %d, for %+v", seed, got, first, skew, ops)
		}
		if want {
			passes++
		}
	}
	t.Logf("%d of %d pass", passes, seeds)
	if passes < seeds/4 || passes > seeds*3/4 {
		t.Errorf("%d of %d pass, which is too much alike", passes, seeds)
	}
}

// busyHistory has what 64 clients, each with one request at a time, were served by a sound counter. It deposits
// a share of its requests, and leaves out those that were refused, which would only slow a search.
func busyHistory(size int, first int64, deposits float64) (ops []audit.Operation) {
	r := rand.New(rand.NewPCG(1, 4))
	var pending [64]audit.Operation
	var effectAt [len(pending)]time.Duration
	begin := func(client int, at time.Duration) {
		effectAt[client] = at + time.Duration(r.IntN(1000))
		pending[client] = audit.Operation{Start: at, End: effectAt[client] + time.Duration(r.IntN(1000)), Amount: 1 + r.Int64N(5)}
		if r.Float64() < deposits {
			pending[client].Type = audit.Deposit
		}
	}
	for client := range pending {
		begin(client, 0)
	}
	for left := first; len(ops) < size; {
		client := slices.Index(effectAt[:], slices.Min(effectAt[:]))
		op := pending[client]
		change := map[audit.Type]int64{audit.Spend: -op.Amount, audit.Deposit: op.Amount}[op.Type]
		if left+change >= 0 {
			left += change
			ops = append(ops, op)
		}
		begin(client, op.End+1)
	}
	return ops
}

// BenchmarkBesidePorcupine doubles a history until Porcupine takes over ten seconds, or it has 2^17 operations, for which
// Porcupine takes gigabytes. It reports both at the last size that Porcupine finished. Its model here is a plain number.
func BenchmarkBesidePorcupine(b *testing.B) {
	for _, c := range []struct {
		name          string
		first, judged int64
		deposits      float64
		want          porcupine.CheckResult
	}{
		{"plenty", 1e9, 1e9, 0.3, porcupine.Ok},
		{"scarce", 0, 0, 0.3, porcupine.Ok},
		{"oversold", 1e9, 10, 0.1, porcupine.Illegal},
	} {
		model := porcupine.Model{
			Init: func() any { return c.judged },
			Step: func(state, change, _ any) (bool, any) {
				left := state.(int64) + change.(int64)
				return left >= 0, left
			},
			Hash: func(state any) uint64 { return uint64(state.(int64)) },
		}
		b.Run(c.name, func(b *testing.B) {
			for size := 8; size <= 1<<17; size *= 2 {
				ops := busyHistory(size, c.first, c.deposits)
				var history []porcupine.Operation
				for _, op := range ops {
					change := map[audit.Type]int64{audit.Spend: -op.Amount, audit.Deposit: op.Amount}[op.Type]
					history = append(history, porcupine.Operation{Input: change, Call: int64(op.Start), Return: int64(op.End)})
				}
				start := time.Now()
				theirs := porcupine.CheckOperationsTimeout(model, history, 10*time.Second)
				searched := time.Since(start)
				if theirs == porcupine.Unknown {
					break
				}
				start = time.Now()
				ours := checkOps(b, ops, from(c.judged)).Verdict
				sorted := time.Since(start)
				if theirs != c.want || (ours == sim.Pass) != (theirs == porcupine.Ok) {
					b.Fatalf("of %d operations, Porcupine says %s and audit %s", size, theirs, ours)
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(size), "operations")
				b.ReportMetric(searched.Seconds()*1000, "porcupine-ms")
				b.ReportMetric(sorted.Seconds()*1000, "audit-ms")
				b.ReportMetric(float64(searched)/float64(sorted), "times-as-fast")
			}
		})
	}
}
