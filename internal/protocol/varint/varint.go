// Package varint encodes messages as signed varints. A message lists its fields
// once, in a Code method that both writes and reads them, so the two cannot drift.
package varint

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// Coder is one pass over a message, to write it or to fill it in.
type Coder struct {
	decoding, failed bool
	data             []byte
}

// Writer returns a Coder that appends to data.
func Writer(data []byte) Coder { return Coder{data: data} }

// Written returns the data of a [Writer].
func (c *Coder) Written() []byte { return c.data }

// Message is a pointer to a T that can list its fields.
type Message[T any] interface {
	*T
	Code(*Coder)
}

// Codec implements node.Codec for a design whose every message is a *T.
type Codec[T any, M Message[T]] struct{}

// AppendMessage appends the bytes of a message.
func (Codec[T, M]) AppendMessage(data []byte, message any) ([]byte, error) {
	m, ok := message.(M)
	if !ok || m == nil {
		return nil, fmt.Errorf("a %T is not a message of this design", message)
	}
	c := Writer(data)
	m.Code(&c)
	return c.data, nil
}

var errMalformed = errors.New("it is cut short, too long, or has a number out of range")

// DecodeMessage returns a new message.
func (Codec[T, M]) DecodeMessage(data []byte) (any, error) {
	m, c := M(new(T)), Coder{decoding: true, data: data}
	m.Code(&c)
	if c.failed || len(c.data) > 0 {
		return nil, errMalformed
	}
	return m, nil
}

// Require makes decoding fail unless what has been read is valid.
func (c *Coder) Require(valid bool) { c.failed = c.failed || !valid }

// Numbers writes or reads some fields of one type.
func Numbers[T number](c *Coder, fields ...*T) {
	if c.decoding {
		read(c, fields)
		return
	}
	data := c.data
	for _, field := range fields {
		if *field == 0 { // as most are
			data = append(data, 0)
		} else {
			data = binary.AppendVarint(data, int64(*field))
		}
	}
	c.data = data
}

type number interface {
	~int | ~int64 | ~uint64 | ~uint8
}

func read[T number](c *Coder, fields []*T) {
	for _, field := range fields {
		value, size := binary.Varint(c.data)
		*field = T(value)
		c.data = c.data[max(size, 0):]
		c.Require(size > 0 && int64(*field) == value)
	}
}

// Flag writes or reads a bool.
func Flag(c *Coder, field *bool) {
	var bit uint8
	if *field {
		bit = 1
	}
	Numbers(c, &bit)
	if c.decoding {
		*field = bit == 1
		c.Require(bit <= 1)
	}
}

// Present writes or reads whether a group of fields follows, and returns that. A reader's
// argument is ignored.
func Present(c *Coder, follows bool) bool {
	Flag(c, &follows)
	return follows
}

// List writes or reads the length of a list, and then has item do each element,
// which must take at least a byte.
func List[S ~[]T, T any](c *Coder, list *S, item func(*T)) {
	count := len(*list)
	Numbers(c, &count)
	if c.decoding && count != 0 {
		c.Require(0 < count && count <= len(c.data))
		if c.failed {
			return
		}
		*list = make(S, count)
	}
	for i := range *list {
		item(&(*list)[i])
	}
}
