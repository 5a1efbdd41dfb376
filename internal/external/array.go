package external

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	quickjson "github.com/segmentio/encoding/json"
)

// arrayLine gathers inputs into one line.
type arrayLine struct {
	next           []byte
	inputs         int
	sent, received []byte // in the last exchange
	replies        []json.RawMessage
}

func (a *arrayLine) add(input []byte) {
	a.next = append(append(a.next, ','), bytes.TrimSuffix(input, []byte("\n"))...)
	a.inputs++
}

// exchange returns a reply for each input, which is valid until the next exchange with the process.
func (a *arrayLine) exchange(p *process) (_ []json.RawMessage, err error) {
	inputs := a.inputs
	a.next[0] = '['
	a.next = append(a.next, "]\n"...)
	a.sent, a.next = a.next, a.sent[:0]
	a.inputs = 0
	a.received, err = p.exchange(a.sent)
	if err != nil {
		return nil, err
	}
	a.replies = a.replies[:0]
	rest, err := quickjson.Parse(a.received, &a.replies, quickjson.DontCopyRawMessage)
	switch {
	case err != nil || len(rest) > 0:
		return nil, errors.New("printed a line that is not a JSON array; reply to an array of inputs with one array of replies")
	case len(a.replies) != inputs:
		return nil, fmt.Errorf("gave an array of %d for %d inputs; give one reply for each, in the same order", len(a.replies), inputs)
	}
	return a.replies, nil
}
