package audit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// Type is what an [Operation] does.
type Type uint8

// The types. A settlement ends the hold that has its key, and keeps its own amount.
const (
	Spend Type = iota
	Deposit
	Settle
)

// TypeNames spells each Type.
var TypeNames = []string{"spend", "deposit", "settle"}

// Outcome is how an [Operation] ended. Only the first two can have taken effect.
type Outcome uint8

// The outcomes. Down is the refusal of a replica that could not be reached.
const (
	Served Outcome = iota
	Unknown
	SoldOut
	Refused
	Down
)

// OutcomeNames spells each Outcome.
var OutcomeNames = []string{"served", "unknown", "sold_out", "refused", "down"}

// Replay says whether an answer was repeated from its key.
type Replay uint8

// Where a log does not say, all answers under one key at one replica are taken for one.
const (
	PerhapsReplayed Replay = iota
	NotReplayed
	Replayed
)

// Operation is one attempt at a change of a counter.
type Operation struct {
	// Start and End are from the Unix epoch or, in a history that is not Dated, from any other origin.
	Start, End time.Duration
	Amount     int64
	Outcome    Outcome
	// Counter may be left out of a settlement.
	Counter, Replica, Key string
	Terms
	// Period makes the counter a quota of Limit, which is apart from the counter of the same name.
	Period Period
	// Line is its place in the file that was begun last.
	Line int
}

// Terms is the part of an [Operation] that many share.
type Terms struct {
	Type   Type
	Replay Replay
	// Hold is how long the units of a spend stay taken, unless it is settled.
	Hold  time.Duration
	Limit int64
}

// The limits of a history.
const (
	MaxOperations = 100_000_000
	maxCounters   = 10_000_000
	maxReplicas   = 100_000
)

// History is the operations of a service, in any order. The zero value is empty. It must be closed.
type History struct {
	// Dated says that times are from the Unix epoch.
	Dated bool
	Gaps  []Gap

	ops  ops
	keys keys
	// These are what ops refer to, by index.
	counters []counter
	replicas []string
	terms    []terms
	files    []file
	lastRow  uint32

	counterIndex map[counter]int32
	replicaIndex map[string]int32
	termsIndex   map[terms]int32

	judged *auditor
}

type counter struct {
	name   string
	period Period
}

type terms struct {
	Terms
	replica int32
}

// file numbers its lines as rows, from the one after those of the files before it.
type file struct {
	name       string
	rowsBefore uint32
}

// op is an operation in 48 bytes with no pointer, so that ten million take half a gigabyte.
type op struct {
	start, end     time.Duration
	amount         int64
	key            uint64 // with keyMore, its keyHash
	counter, terms int32
	row            uint32
	keyMore        uint16
	outcome        Outcome
	role           role
}

// anyCounter is that of a settlement which names none.
const anyCounter = -1

// role is what an op stands for, once those under one key have been joined.
type role uint8

const (
	// An answer is a row of the history as it was given. Others are made of several.
	isAnswer role = 1 << iota
	// An effect has changed its counter or, if its outcome is unknown, may have.
	isEffect
	// An order is what a client wanted, from its first attempt to its last.
	isOrder
)

func (o *op) is(r role) bool { return o.role&r != 0 }

func (o *op) keyHash() keyHash { return keyHash{o.key, o.keyMore} }

func (h *History) termsOf(o *op) *terms { return &h.terms[o.terms] }

// Begin says that the operations to follow are from a file.
func (h *History) Begin(name string) { h.files = append(h.files, file{name, h.lastRow}) }

func (h *History) placeOf(o *op) (name string, line int) {
	after, _ := slices.BinarySearchFunc(h.files, o.row, func(f file, row uint32) int { return cmp.Compare(f.rowsBefore, row) })
	if after == 0 {
		return "", int(o.row)
	}
	return h.files[after-1].name, int(o.row - h.files[after-1].rowsBefore)
}

func (h *History) where(o *op) string {
	name, line := h.placeOf(o)
	return fmt.Sprintf("%s:%d", name, line)
}

// Len returns how many operations were added.
func (h *History) Len() int { return int(h.ops.len()) }

// StartOf returns that of the operation which was added after so many others.
func (h *History) StartOf(index int) time.Duration { return h.ops.at(int32(index)).start }

// Add takes in an operation. It fails only at a limit.
func (h *History) Add(given *Operation) error {
	if h.Len() == MaxOperations {
		return overLimit("operations", MaxOperations)
	}
	o, err := h.pack(given)
	if err != nil {
		return err
	}
	if given.Key != "" {
		hash := h.keys.add(given.Key)
		o.key, o.keyMore = hash.most, hash.more
	}
	h.ops.add(o)
	return nil
}

// IsIntent reports a row that says only that an operation was about to be tried.
func (o *Operation) IsIntent() bool { return o.Outcome == Unknown && o.Start == o.End }

// Merge takes another row of the operation that was added after so many others. An answer takes the place of an intent, and
// an intent or a copy changes nothing. An answer that differs from the one before is added, as another operation.
func (h *History) Merge(index int, given *Operation) error {
	if given.IsIntent() {
		return nil
	}
	o, err := h.pack(given)
	if err != nil {
		return err
	}
	if given.Key != "" {
		hash := hashKey([]byte(given.Key))
		o.key, o.keyMore = hash.most, hash.more
	}
	old := h.ops.at(int32(index))
	if old.outcome == Unknown && old.start == old.end && old.keyHash() == o.keyHash() {
		*old = o
	}
	o.row = old.row
	if o == *old {
		return nil
	}
	return h.Add(given)
}

func (h *History) pack(given *Operation) (op, error) {
	row := int64(given.Line)
	if len(h.files) > 0 {
		row += int64(h.files[len(h.files)-1].rowsBefore)
	}
	o := op{
		// A clock that is set back can put an end before its start.
		start: min(given.Start, given.End), end: max(given.Start, given.End),
		amount: given.Amount, outcome: given.Outcome, counter: anyCounter, row: uint32(row), role: isAnswer,
	}
	h.lastRow = max(h.lastRow, o.row)
	if given.Type != Settle || given.Counter != "" {
		o.counter = intern(&h.counters, &h.counterIndex, counter{given.Counter, given.Period}, counter.clone)
	}
	replica := intern(&h.replicas, &h.replicaIndex, given.Replica, strings.Clone)
	o.terms = intern(&h.terms, &h.termsIndex, terms{given.Terms, replica}, func(t terms) terms { return t })
	switch {
	case row > math.MaxUint32:
		return o, overLimit("lines", math.MaxUint32)
	case len(h.counters) > maxCounters:
		return o, overLimit("counters", maxCounters)
	case len(h.replicas) > maxReplicas:
		return o, overLimit("replicas", maxReplicas)
	}
	return o, nil
}

func (c counter) clone() counter { return counter{strings.Clone(c.name), c.period} }

// intern returns the index of a value in a list. It keeps a clone, since a cell would keep its whole row in memory.
func intern[T comparable](list *[]T, index *map[T]int32, value T, clone func(T) T) int32 {
	const recent = 4 // which are quicker to compare than to hash
	for place := max(len(*list)-recent, 0); place < len(*list); place++ {
		if (*list)[place] == value {
			return int32(place)
		}
	}
	place, known := (*index)[value]
	if known {
		return place
	}
	if *index == nil {
		*index = map[T]int32{}
	}
	kept := clone(value)
	place = int32(len(*list))
	(*index)[kept] = place
	*list = append(*list, kept)
	return place
}

func overLimit(what string, limit int64) error {
	return wording.Wrong(figures.Grouped.Sprintf("the history has more %s than the limit of %d", what, limit), "audit a part of the counters at a time")
}

// Counters returns the names of those that are no quotas.
func (h *History) Counters() (names []string) {
	for _, c := range h.counters {
		if c.period == (Period{}) {
			names = append(names, c.name)
		}
	}
	return names
}

// Close frees the disk that the keys of a large history take.
func (h *History) Close() error { return h.keys.close() }

// spell writes a time as a date in UTC, or as an elapsed time.
func (h *History) spell(t time.Duration) string {
	if h.Dated {
		return time.Unix(0, int64(t)).UTC().Format(time.RFC3339Nano)
	}
	return fmt.Sprint(t)
}

// ops is a list that grows without copying, which would double its memory for a while.
type ops struct {
	chunks [][]op
	count  int32
}

const chunkSize = 1 << 8

func (s *ops) len() int32 { return s.count }

func (s *ops) at(i int32) *op { return &s.chunks[uint32(i)/chunkSize][uint32(i)%chunkSize] }

func (s *ops) add(o op) int32 {
	if s.count%chunkSize == 0 {
		s.chunks = append(s.chunks, make([]op, chunkSize))
	}
	*s.at(s.count) = o
	s.count++
	return s.count - 1
}
