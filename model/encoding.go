package model

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

const (
	encodingMagic   = "esc"
	encodingVersion = 1
	// rolledBackVersion has the same fields. A build that would let such a state spend cannot read it.
	rolledBackVersion = 2
)

// ErrEncoding reports bytes that [EscrowState.MarshalBinary] did not write.
var ErrEncoding = errors.New("invalid encoding of an escrow state")

// MarshalBinary encodes the state so that equal states are equal bytes: "esc",
// then as unsigned varints the format version (1, or 2 after [ErrRolledBack]), the identity, the number of
// budgets, each budget, the number of cells, and each cell of
// [EscrowState.AppendCells] as owner, column + 2 and total.
func (s *EscrowState) MarshalBinary() ([]byte, error) {
	data := []byte(encodingMagic)
	put := func(value int64) { data = binary.AppendUvarint(data, uint64(value)) }
	if s.rolledBack {
		put(rolledBackVersion)
	} else {
		put(encodingVersion)
	}
	put(int64(s.self))
	put(int64(len(s.budgets.each)))
	for _, budget := range s.budgets.each {
		put(budget)
	}
	cells := s.AppendCells(nil)
	put(int64(len(cells)))
	for _, cell := range cells {
		put(int64(cell.Owner))
		put(int64(cell.Column) - int64(Deposited))
		put(cell.Total)
	}
	return data, nil
}

// UnmarshalBinary replaces the state with the one that data encodes. It accepts
// only what MarshalBinary writes, and may be called on a zero EscrowState.
func (s *EscrowState) UnmarshalBinary(data []byte) error {
	decoded, err := decode(data)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrEncoding, err)
	}
	if canonical, _ := decoded.MarshalBinary(); !bytes.Equal(canonical, data) {
		return fmt.Errorf("%w: not in canonical form", ErrEncoding)
	}
	*s = *decoded
	return nil
}

func decode(data []byte) (*EscrowState, error) {
	rest, found := bytes.CutPrefix(data, []byte(encodingMagic))
	if !found {
		return nil, fmt.Errorf("it does not start with %q", encodingMagic)
	}
	in := varints{rest: rest}
	version := in.next(math.MaxInt64)
	if in.err == nil && version != encodingVersion && version != rolledBackVersion {
		return nil, fmt.Errorf("it has version %d, and this build reads up to %d", version, rolledBackVersion)
	}
	self := ID(in.next(int64(MaxID)))
	each := make([]int64, in.next(int64(len(in.rest))))
	for i := range each {
		each[i] = in.next(math.MaxInt64)
	}
	cells := make([]Cell, in.next(int64(len(in.rest)/3)))
	for i := range cells {
		cells[i].Owner = ID(in.next(int64(MaxID)))
		cells[i].Column = Column(in.next(int64(MaxID)-int64(Deposited)) + int64(Deposited))
		cells[i].Total = in.next(math.MaxInt64)
	}
	if in.err != nil {
		return nil, in.err
	}
	budgets, err := NewBudgets(each)
	if err != nil {
		return nil, err
	}
	s, err := budgets.NewState(self, cells)
	if err == nil {
		s.rolledBack = version == rolledBackVersion
	}
	return s, err
}

// varints reads numbers until the first error, and zeros from then on.
type varints struct {
	rest []byte
	err  error
}

func (v *varints) next(limit int64) int64 {
	value, size := binary.Uvarint(v.rest)
	if size <= 0 || value > uint64(limit) {
		v.rest = nil
		v.err = errors.New("a number is cut short or out of range")
		return 0
	}
	v.rest = v.rest[size:]
	return int64(value)
}
