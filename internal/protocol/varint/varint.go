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
	read             int // how much of it, while decoding
}

// Writer returns a Coder that appends to data.
func Writer(data []byte) Coder { return Coder{data: data} }

// Written returns the data of a [Writer].
func (c *Coder) Written() []byte { return c.data }

// Write appends what code lists to data. With a Coder that is used again, it allocates nothing.
func (c *Coder) Write(data []byte, code func(*Coder)) []byte {
	*c = Coder{data: data}
	code(c)
	return c.data
}

// Read fills in what code lists, which must be zero, and reports whether data was just that, and valid.
func (c *Coder) Read(data []byte, code func(*Coder)) bool {
	*c = Coder{decoding: true, data: data}
	code(c)
	return !c.failed && c.read == len(c.data)
}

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
	return new(Coder).Write(data, m.Code), nil
}

// ErrMalformed says why a message could not be read.
var ErrMalformed = errors.New("it is cut short, too long, or has a number out of range")

// DecodeMessage returns a new message.
func (Codec[T, M]) DecodeMessage(data []byte) (any, error) {
	m := M(new(T))
	if !new(Coder).Read(data, m.Code) {
		return nil, ErrMalformed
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
	for _, field := range fields {
		c.put(int64(*field))
	}
}

// put is [binary.AppendVarint]. Appending to the field itself stores only its length, and so spares a write barrier.
func (c *Coder) put(value int64) {
	bits := uint64(value<<1 ^ value>>63)
	for ; bits >= 0x80; bits >>= 7 {
		c.data = append(c.data, byte(bits)|0x80)
	}
	c.data = append(c.data, byte(bits))
}

type number interface {
	~int | ~int64 | ~uint64 | ~uint8
}

func read[T number](c *Coder, fields []*T) {
	for _, field := range fields {
		value, size := binary.Varint(c.data[c.read:])
		*field = T(value)
		c.read += max(size, 0)
		c.Require(size > 0 && int64(*field) == value)
	}
}

// Text writes or reads a string of up to so many bytes, each as a number.
func Text(c *Coder, field *string, longest int) {
	size := len(*field)
	Numbers(c, &size)
	if !c.decoding {
		for _, letter := range []byte(*field) {
			c.put(int64(letter))
		}
		return
	}
	c.Require(0 <= size && size <= longest)
	var room [64]byte
	letters := room[:0]
	for len(letters) < size && !c.failed {
		var letter uint8
		Numbers(c, &letter)
		letters = append(letters, letter)
	}
	*field = string(letters)
}

// Flag writes or reads a bool.
func Flag(c *Coder, field *bool) {
	const no, yes = 0, 2 // the varints of 0 and 1
	switch {
	case !c.decoding && *field:
		c.data = append(c.data, yes)
	case !c.decoding:
		c.data = append(c.data, no)
	case c.read == len(c.data):
		c.failed = true
	default:
		*field = c.data[c.read] == yes
		c.Require(*field || c.data[c.read] == no)
		c.read++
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
		c.Require(0 < count && count <= len(c.data)-c.read)
		if c.failed {
			return
		}
		*list = append(*list, make(S, count)...)
	}
	for i := range *list {
		item(&(*list)[i])
	}
}
