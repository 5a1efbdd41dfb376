package audit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
)

// repeat is a key that has, or may have, taken effect at several replicas.
type repeat struct {
	// effects has one for each replica. The first is the one that the client wanted.
	effects        []int32
	units, perhaps int64
	corrections    []Correction
}

// mostReplicasTold bounds the operations of a [Repeat].
const mostReplicasTold = 10

// findRepeat counts what a key took or gave at further replicas. A hold counts as far as it was kept.
func (j *joiner) findRepeat(attempts []int32) {
	if j.isSameReplica(attempts[0], attempts[len(attempts)-1]) {
		return
	}
	var r repeat
	for atOne := range runs(attempts, j.isSameReplica) {
		if place := slices.IndexFunc(atOne, func(i int32) bool { return j.ops.at(i).is(isEffect) }); place >= 0 {
			r.effects = append(r.effects, atOne[place])
		}
	}
	if len(r.effects) < 2 {
		return
	}
	slices.SortStableFunc(r.effects, func(x, y int32) int {
		p, q := j.ops.at(x), j.ops.at(y)
		return cmp.Or(cmp.Compare(p.outcome, q.outcome), cmp.Compare(j.keptOf(y), j.keptOf(x)), cmp.Compare(p.end, q.end))
	})
	for n, i := range r.effects[1:] {
		j.countRepeat(&r, n+1, i)
	}
	if r.units > 0 || r.perhaps > 0 {
		r.effects = slices.Clone(r.effects[:min(len(r.effects), mostReplicasTold)])
		j.repeats = firstOf(j.repeats, r, mostRepeats, func(x, y repeat) int {
			p, q := j.ops.at(x.effects[0]), j.ops.at(y.effects[0])
			return cmp.Or(cmp.Compare(y.urgency(), x.urgency()), cmp.Compare(p.end, q.end), cmp.Compare(p.row, q.row))
		})
	}
}

// urgency puts first what can be corrected, so that each audit after a batch of corrections gives the next.
func (r *repeat) urgency() int64 { return min(int64(len(r.corrections)), 1) + min(r.units, 1) }

// keptOf returns what an effect has taken or given for good, if it was served. A hold that was not settled expires.
func (j *joiner) keptOf(i int32) int64 {
	o := j.ops.at(i)
	if settlement := j.settlementOf(i); settlement != nil && settlement.outcome == Served {
		return settlement.amount
	}
	if j.termsOf(o).Hold > 0 || j.settlementOf(i) != nil {
		return 0
	}
	return o.amount
}

// countRepeat takes the nth effect beyond the first.
func (j *joiner) countRepeat(r *repeat, n int, i int32) {
	o := j.ops.at(i)
	units := j.keptOf(i)
	isSpend := j.termsOf(o).Type == Spend
	if units == 0 || o.outcome == Unknown && !isSpend { // a service that shares the keys of deposits leaves the same rows
		return
	}
	if o.outcome == Unknown {
		r.perhaps = plus(r.perhaps, units)
		j.result.PerhapsChargedTwice = plus(j.result.PerhapsChargedTwice, units)
		return
	}
	c := j.counters[o.counter]
	undoing := Spend
	if isSpend {
		undoing = Deposit
		j.result.ChargedTwice += units
	} else {
		j.result.CreditedTwice += units
	}
	// Later audits find a correction by its key, so every release must make the same.
	key := fmt.Sprintf("correction/%016x/%016x/%d", o.key, xxhash.Sum64String(c.name), n)
	if j.wasServed(undoing, hashKey([]byte(key))) {
		j.result.Corrected += units
		return
	}
	r.units += units
	if c.period == (Period{}) && j.Period == (Period{}) { // or else the units have ended with their period
		r.corrections = append(r.corrections, Correction{TypeNames[undoing], c.name, units, key})
	}
}

func (j *joiner) wasServed(t Type, key keyHash) bool {
	place, _ := slices.BinarySearchFunc(j.keyed, entry{at: time.Duration(key.most)}, byTime)
	for _, e := range j.keyed[place:] {
		o := j.ops.at(int32(e.n))
		if o.key != key.most {
			break
		}
		if o.keyHash() == key && o.outcome == Served && j.termsOf(o).Type == t {
			return true
		}
	}
	return false
}

func (j *joiner) tellRepeats() {
	result := j.result
	for _, r := range j.repeats {
		told := &Repeat{Units: r.units, Perhaps: r.perhaps, Operations: make([]Row, len(r.effects))}
		for n, i := range r.effects {
			j.describe(&told.Operations[n], j.ops.at(i))
		}
		result.Repeats = append(result.Repeats, told)
		result.Corrections = append(result.Corrections, r.corrections...)
	}
	result.Corrections = result.Corrections[:min(len(result.Corrections), mostRepeats)]
}
