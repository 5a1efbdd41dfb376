// Package varint encodes messages as signed varints. A message lists its fields
// once, in a Code method that writes, reads and sizes them, so the three cannot drift.
package varint

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"
)

// Coder is one pass over a message, to write it, to fill it in, or to count its bytes.
type Coder struct {
	decoding, sizing, failed bool
	data                     []byte
	read                     int // how much of it, while decoding
	size                     int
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

// Size returns how many bytes [Coder.Write] would append.
func (c *Coder) Size(code func(*Coder)) int {
	c.decoding, c.sizing = false, true
	c.size = 0
	code(c)
	return c.size
}

// Sizer is a node that can tell the length of a message's encoding without making it.
type Sizer interface {
	// MessageSize returns 0 for a message that has none. It may use the coder.
	MessageSize(c *Coder, message any) int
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

// MessageSize implements [Sizer].
func (Codec[T, M]) MessageSize(c *Coder, message any) int {
	m, ok := message.(M)
	if !ok || m == nil {
		return 0
	}
	return c.Size(m.Code)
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

type number interface {
	~int | ~int64 | ~uint64 | ~uint8
}

// Numbers takes some fields of one type.
func Numbers[T number](c *Coder, fields ...*T) {
	for _, field := range fields {
		if c.decoding || c.sizing {
			Number(c, field)
		} else {
			c.put(int64(*field))
		}
	}
}

// Number takes one field. It is inlined, so sizing it costs no call.
func Number[T number](c *Coder, field *T) {
	c.sizeOr(int64(*field), func() { transcribe(c, field) })
}

// sizeOr is given the slow path as an argument, since the inliner charges far less for calling one.
func (c *Coder) sizeOr(value int64, slow func()) {
	if c.sizing {
		c.size += int(sizes[bits.Len64(uint64(value<<1^value)|1)]) // which has as many bits as the zigzag form
	} else {
		slow()
	}
}

// sizes has the length of a varint by its number of bits.
var sizes = func() (sizes [65]uint8) {
	for length := range sizes {
		sizes[length] = uint8(length+6) / 7
	}
	return sizes
}()

func transcribe[T number](c *Coder, field *T) {
	if !c.decoding {
		c.put(int64(*field))
		return
	}
	if c.read < len(c.data) && c.data[c.read] == 0 { // as most are
		*field = 0
		c.read++
		return
	}
	value, size := binary.Varint(c.data[c.read:])
	*field = T(value)
	c.read += max(size, 0)
	c.Require(size > 0 && int64(*field) == value)
}

// put is [binary.AppendVarint]. Appending to the field itself stores only its length, and so spares a write barrier.
func (c *Coder) put(value int64) {
	rest := uint64(value<<1 ^ value>>63)
	for ; rest >= 0x80; rest >>= 7 {
		c.data = append(c.data, byte(rest)|0x80)
	}
	c.data = append(c.data, byte(rest))
}

// Text writes or reads a string of up to so many bytes, each as a number.
func Text(c *Coder, field *string, longest int) {
	size := len(*field)
	Number(c, &size)
	if !c.decoding {
		for _, letter := range []byte(*field) {
			Number(c, &letter)
		}
		return
	}
	c.Require(0 <= size && size <= longest)
	var room [64]byte
	letters := room[:0]
	for len(letters) < size && !c.failed {
		var letter uint8
		Number(c, &letter)
		letters = append(letters, letter)
	}
	*field = string(letters)
}

// Encoded takes a part that is kept as the bytes that code would write. A reader has code check them.
func Encoded(c *Coder, data *[]byte, code func(*Coder)) {
	switch {
	case c.sizing:
		c.size += len(*data)
	case c.decoding:
		start := c.read
		code(c)
		*data = slices.Clone(c.data[start:c.read])
	default:
		c.data = append(c.data, *data...)
	}
}

// Flag takes a bool.
func Flag(c *Coder, field *bool) {
	if c.sizing {
		c.size++
	} else {
		c.transcribeFlag(field)
	}
}

func (c *Coder) transcribeFlag(field *bool) {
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

// Present takes whether a group of fields follows, and returns that. A reader's argument is ignored.
func Present(c *Coder, follows bool) bool {
	Flag(c, &follows)
	return follows
}

// List takes the length of a list, and then has item do each element, which must take at least a byte.
func List[S ~[]T, T any](c *Coder, list *S, item func(*T)) {
	Length(c, list)
	for i := range *list {
		item(&(*list)[i])
	}
}

// Length is the first half of [List], for a caller that then takes the elements in a loop of its own.
func Length[S ~[]T, T any](c *Coder, list *S) {
	count := len(*list)
	Number(c, &count)
	if !c.decoding || count == 0 {
		return
	}
	c.Require(0 < count && count <= len(c.data)-c.read)
	if !c.failed {
		*list = append(*list, make(S, count)...)
	}
}
