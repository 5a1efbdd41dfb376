package external

// record is a run's exchanges, kept to see whether they repeat.
type record struct {
	exchanges []exchange
	text      []byte // holds the lines of the latest exchanges
	room      int    // in bytes; below 0, the record has stopped
}

type exchange struct {
	replica, life int
	order         int // in the record
	step          int64
	input, reply  []byte
}

func (r *record) reset(room int) {
	clear(r.exchanges)
	r.exchanges, r.text, r.room = r.exchanges[:0], r.text[:0], room
}

func (r *record) add(e exchange) {
	size := len(e.input) + len(e.reply)
	if r.room -= size; r.room < 0 {
		r.room = -1
		return
	}
	if len(r.text)+size > cap(r.text) {
		r.text = make([]byte, 0, max(size, min(2*cap(r.text), maxLaneRecordBytes)))
	}
	start := len(r.text)
	e.order = len(r.exchanges)
	r.text = append(append(r.text, e.input...), e.reply...)
	e.input, e.reply = r.text[start:start+len(e.input)], r.text[start+len(e.input):]
	r.exchanges = append(r.exchanges, e)
}
