package external

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
)

const (
	// repeatEvery is the share of runs that are repeated, beginning with the first.
	repeatEvery = 16
	// maxRecordBytes is how much of a long run is repeated.
	maxRecordBytes = 32 << 20
)

func (p *Program) dueForRepeat() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.runs++
	return p.runs%repeatEvery == 1
}

// record is a run's exchanges, kept to see whether they repeat.
type record struct {
	lives []*life
	bytes int
}

// life is the exchanges of one node, from its start on.
type life struct {
	replica   int
	exchanges []exchange
}

type exchange struct {
	step         int64
	input, reply []byte
}

// begin returns nil if there is no record, or no room in it.
func (r *record) begin(replica int) *life {
	if r == nil || r.bytes > maxRecordBytes {
		return nil
	}
	r.lives = append(r.lives, &life{replica: replica})
	return r.lives[len(r.lives)-1]
}

func (r *record) add(to *life, step int64, input, reply []byte) {
	if r.bytes <= maxRecordBytes {
		r.bytes += len(input) + len(reply)
		to.exchanges = append(to.exchanges, exchange{step, slices.Clone(input), slices.Clone(reply)})
	}
}

// repeat gives another process the same inputs, one node's after another's and the
// last started first. No node then has the past that it had in the run, so replies
// differ if memory is shared between replicas or survives a restart, as they do if
// the program reads a clock or draws a random number.
func (c *cluster) repeat() error {
	second, err := c.program.lease()
	if err != nil {
		return err
	}
	defer c.program.release(second)
	_, _ = second.exchange(c.opening) // a failure shows in the next exchange too

	var earliest *Fault
	for _, life := range slices.Backward(c.record.lives) {
		for _, first := range life.exchanges {
			line, err := second.exchange(first.input)
			if err == nil && sameJSON(line, first.reply) {
				continue
			}
			if earliest == nil || first.step <= earliest.Step {
				earliest = c.difference(life.replica, first, line, err)
			}
			if err != nil {
				return c.endWith(earliest, second)
			}
			break
		}
	}
	if earliest != nil {
		return c.endWith(earliest, second)
	}
	return nil
}

func (c *cluster) difference(replica int, first exchange, again []byte, deed error) *Fault {
	kind, what := Differed, "gave another reply"
	if deed != nil {
		what = deed.Error()
	}
	if errors.As(deed, new(hang)) {
		kind = Hung
	}
	return &Fault{Seed: c.seed, Step: first.step, Kind: kind, Detail: fmt.Sprintf(
		"%s differs between two runs of one seed: given the same inputs again, it %s%s%s%s", c.subject(replica), what,
		exhibit("input:", first.input), exhibit("reply:", around(first.reply, again)), exhibit("again:", around(again, first.reply)))}
}

func (c *cluster) endWith(fault *Fault, second *process) error {
	fault.Detail += exhibitStderr(second.lastWords())
	return c.program.end(fault)
}

// around drops the start of a line that would be cut short before it differs from the other.
func around(line, other []byte) []byte {
	same := 0
	for same < min(len(line), len(other)) && line[same] == other[same] {
		same++
	}
	if same < maxShownRunes/2 {
		return line
	}
	return append([]byte("…"), line[same-maxShownRunes/4:]...)
}

// sameJSON overlooks the order of keys, which many languages leave to a hash table.
func sameJSON(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	var values [2]any
	for i, line := range [][]byte{a, b} {
		decoder := json.NewDecoder(bytes.NewReader(line))
		if decoder.UseNumber(); decoder.Decode(&values[i]) != nil {
			return false
		}
	}
	return reflect.DeepEqual(values[0], values[1])
}
