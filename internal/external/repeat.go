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
	// maxLaneRecordBytes is what is kept of any other run in a lane, in case it fails.
	maxLaneRecordBytes = 1 << 20
)

func (p *Program) dueForRepeat() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.runs++
	return p.runs%repeatEvery == 1
}

// repeat gives another process the same inputs, one node's after another's and the
// last started first. No node then has the past that it had in the run, so replies
// differ if memory is shared between replicas or runs or survives a restart, as they
// do if the program reads a clock or draws a random number.
func (c *cluster) repeat() error {
	if !c.program.takesBatches() {
		_, err := c.repeatBy(1)
		return err
	}
	fault, err := c.repeatBy(c.program.offer)
	if fault == nil {
		return err
	}
	// Only single inputs show which one a process fails on.
	if _, err := c.repeatBy(1); err != nil {
		return err
	}
	return c.program.blameBatches(fault)
}

// repeatBy sends so many inputs on a line. It returns the failure of a line of many apart.
func (c *cluster) repeatBy(width int) (*batchFault, error) {
	second, err := c.program.lease()
	if err != nil {
		return nil, err
	}
	_, _ = second.exchange(c.opening) // a failure shows in the next exchange too

	var earliest *Fault
	var line arrayLine
	strayed := 0 // the life whose replies have begun to differ
	replies := make([]json.RawMessage, 1)
	for firsts := range slices.Chunk(c.record.byLife(c.lives), width) {
		switch {
		case width > 1:
			for _, first := range firsts {
				line.add(first.input)
			}
			replies, err = line.exchange(second)
			if err != nil {
				if earliest != nil {
					return nil, c.endWith(earliest, second)
				}
				return c.batchFault(noReplica, firsts[0].step, err, line.sent, line.received, second), nil
			}
		case firsts[0].life == strayed:
			continue
		default:
			replies[0], err = second.exchange(firsts[0].input)
		}
		for i, first := range firsts {
			if first.life == strayed || err == nil && sameJSON(replies[i], first.reply) {
				continue
			}
			strayed = first.life
			if earliest == nil || first.step <= earliest.Step {
				earliest = c.difference(first, replies[i], err)
			}
		}
		if err != nil {
			break
		}
	}
	if earliest != nil {
		return nil, c.endWith(earliest, second)
	}
	c.program.release(second)
	return nil, nil
}

func (c *cluster) difference(first exchange, again []byte, deed error) *Fault {
	kind, what := Differed, "gave another reply"
	if deed != nil {
		what = deed.Error()
	}
	if errors.As(deed, new(hang)) {
		kind = Hung
	}
	return &Fault{Seed: c.seed, Step: first.step, Kind: kind, Shared: c.lane != nil, Detail: fmt.Sprintf(
		"%s differs between two runs of one seed: given the same inputs again, it %s%s%s%s", c.subject(first.replica), what,
		exhibit("input:", first.input), exhibit("reply:", around(first.reply, again)), exhibit("again:", around(again, first.reply)))}
}

func (c *cluster) endWith(fault *Fault, second *process) error {
	fault.Detail += c.program.discard(second)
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
		decoder.UseNumber()
		if decoder.Decode(&values[i]) != nil {
			return false
		}
	}
	return reflect.DeepEqual(values[0], values[1])
}
