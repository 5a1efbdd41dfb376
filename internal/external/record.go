package external

import (
	"encoding/binary"
	"slices"
)

// record is a run's exchanges, kept to see whether they repeat. Most records are
// never read, so it is packed to be cheap to write.
type record struct {
	packed []byte
	room   int // in bytes of lines; below 0, the record has stopped
}

type exchange struct {
	replica      int
	life         int // the node's place among those of the run, in order of start
	step         int64
	input, reply []byte
}

func (r *record) reset(room int) { r.packed, r.room = r.packed[:0], room }

func (r *record) add(e exchange) {
	r.room = max(r.room-len(e.input)-len(e.reply), -1)
	if r.room < 0 {
		return
	}
	for _, number := range [...]int64{int64(e.replica), int64(e.life), e.step, int64(len(e.input)), int64(len(e.reply))} {
		r.packed = binary.AppendVarint(r.packed, number)
	}
	r.packed = append(append(r.packed, e.input...), e.reply...)
}

// byLife returns the exchanges of one node after another's, the last started first.
func (r *record) byLife(lives int) []exchange {
	of := make([][]exchange, lives)
	rest := r.packed
	next := func() int64 {
		number, size := binary.Varint(rest)
		rest = rest[size:]
		return number
	}
	for len(rest) > 0 {
		e := exchange{replica: int(next()), life: int(next()), step: next()}
		input, reply := next(), next()
		e.input = rest[:input]
		e.reply = rest[input : input+reply]
		rest = rest[input+reply:]
		of[lives-e.life] = append(of[lives-e.life], e)
	}
	return slices.Concat(of...)
}
