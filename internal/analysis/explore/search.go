package explore

import (
	"context"
	"slices"
)

// search goes through each layer in rounds. All cores share a round's work, but
// whatever gives out a number or an order is done by one, so that the result does
// not depend on how many there are.
type search[W word] struct {
	*cluster
	*store[W]
	maxMemory int64
	progress  func(Progress)

	transitions   int64
	checkedLayers int

	// The current round.
	visits   []visit[W]
	hearings []hearing
	buffers  memory
}

// visit is some states with one head, and what was found out about them.
type visit[W word] struct {
	batch[W]
	bad         state
	transitions int64
	// reached holds the successors, but for those that wait for a hearing.
	reached []key[W]
	waiting []waiting[W]

	steps      []step
	buffers    memory // the most that its lists have needed
	prefetched uint64 // keeps the compiler from dropping the reads
}

// waiting is a step by which a machine hears a message for the first time.
type waiting[W word] struct {
	from           key[W]
	step           step
	hearer, sender *machine
}

const (
	// statesPerVisit is as many as leave what they need in the first-level cache.
	statesPerVisit = 32
	// These bound what a search takes between two looks at its limits.
	visitsPerRound = 256
	hearingsAtOnce = 4096
)

func newSearch[W word](c *cluster, options Options) *search[W] {
	return &search[W]{
		cluster: c, store: newStore[W](c.first), maxMemory: options.MaxMemory, progress: options.Progress,
		visits: make([]visit[W], 0, visitsPerRound),
	}
}

// run returns the first bad state, or the limit that stopped it, or neither.
func (s *search[W]) run(ctx context.Context) (bad state, limit Limit) {
	for ; len(s.opened) > 0; s.checkedLayers++ {
		for _, m := range s.toPlan(s.checkedLayers) {
			s.plan(m)
			if s.needed() > s.maxMemory {
				return nil, OutOfMemory
			}
		}
		for _, b := range s.closeLayer() {
			for tails := range slices.Chunk(b.tails, statesPerVisit) {
				if len(s.visits) == visitsPerRound {
					bad, limit = s.round(ctx)
					if bad != nil || limit != "" {
						return bad, limit
					}
				}
				s.visits = s.visits[:len(s.visits)+1]
				s.visits[len(s.visits)-1].batch = batch[W]{b.head, tails}
			}
		}
		bad, limit = s.round(ctx)
		if bad != nil || limit != "" {
			return bad, limit
		}
	}
	return nil, ""
}

func (s *search[W]) depth() int { return max(s.checkedLayers-1, 0) }

func (s *search[W]) needed() int64 { return (s.memory + s.stored + s.buffers).needed() }

func (s *search[W]) limit(ctx context.Context) Limit {
	switch {
	case s.needed() > s.maxMemory:
		return OutOfMemory
	case s.highestNumber>>s.bits != 0:
		return TooManyViews
	case ctx.Err() != nil:
		return Interrupted
	}
	return ""
}

// round checks the states of s.visits, and adds their successors to the next layer.
func (s *search[W]) round(ctx context.Context) (bad state, limit Limit) {
	visits := s.visits
	s.visits = s.visits[:0]
	inChunks(len(visits), 4, func(i int) { s.visit(&visits[i]) })
	for i := range visits {
		v := &visits[i]
		if v.bad != nil {
			return v.bad, ""
		}
		if grown := memory(bytesPerReached*v.transitions+bytesPerWaiting*int64(len(v.waiting))) - v.buffers; grown > 0 {
			v.buffers += grown
			s.buffers += grown
		}
	}
	if limit := s.hearAll(ctx, visits); limit != "" {
		return nil, limit
	}
	inChunks(len(visits), 4, func(i int) {
		v := &visits[i]
		for _, w := range v.waiting {
			v.reach(s.store, w.from, w.hearer, w.hearer.heard.get(w.sender.messageOf(w.step)))
		}
	})
	reached := make([][]key[W], len(visits))
	for i := range visits {
		reached[i] = visits[i].reached
		s.transitions += visits[i].transitions
	}
	s.add(reached, len(s.machines[0]))
	if s.progress != nil {
		s.progress(Progress{s.states, s.depth(), s.needed()})
	}
	return nil, ""
}

// visit changes nothing but v.
func (s *search[W]) visit(v *visit[W]) {
	var room [maxReplicas]*machine
	current := state(room[:len(s.first)])
	v.bad = nil
	v.transitions = 0
	v.reached = v.reached[:0]
	v.waiting = v.waiting[:0]
	v.prefetched = s.prefetch(v.batch, current)
	for _, tail := range v.tails {
		from := key[W]{v.head, tail}
		s.load(current, from)
		if s.broken(current) != 0 {
			v.bad = slices.Clone(current)
			return
		}
		v.steps = s.appendSteps(v.steps[:0], current)
		v.transitions += int64(len(v.steps))
		for _, step := range v.steps {
			if step.next != 0 {
				v.reach(s.store, from, current[step.replica], step.next)
			} else {
				v.waiting = append(v.waiting, waiting[W]{from, step, current[step.replica], current[step.peer]})
			}
		}
	}
}

func (v *visit[W]) reach(s *store[W], from key[W], old *machine, next uint32) {
	if next != old.number {
		v.reached = append(v.reached, s.with(from, old.replica, old.number, next))
	}
}

// hearAll computes, once each, the hearings for which steps wait.
func (s *search[W]) hearAll(ctx context.Context, visits []visit[W]) Limit {
	for i := range visits {
		for _, w := range visits[i].waiting {
			if w.hearer.heard.reserve(w.sender.messageOf(w.step)) {
				s.hearings = append(s.hearings, hearing{step: w.step, hearer: w.hearer, sender: w.sender})
			}
			if len(s.hearings) == hearingsAtOnce {
				if limit := s.hear(ctx); limit != "" {
					return limit
				}
			}
		}
	}
	return s.hear(ctx)
}

func (s *search[W]) hear(ctx context.Context) Limit {
	inChunks(len(s.hearings), 32, func(i int) { s.compute(&s.hearings[i]) })
	for i := range s.hearings {
		s.remember(&s.hearings[i])
	}
	s.hearings = s.hearings[:0]
	return s.limit(ctx)
}

// load sets the machines of a state.
func (s *search[W]) load(into state, k key[W]) {
	into[0] = s.machines[0][k.head]
	for replica := 1; replica < len(into); replica++ {
		into[replica] = s.machines[replica][k.tail&(1<<s.bits-1)]
		k.tail >>= s.bits
	}
}

// prefetch reads the machines of some states, and then their hearings.
func (s *search[W]) prefetch(b batch[W], scratch state) (read uint64) {
	for _, tail := range b.tails {
		s.load(scratch, key[W]{b.head, tail})
		for _, m := range scratch[1:] {
			read += uint64(m.number) + uint64(len(m.moves)) + uint64(m.room.moves[0].next)
		}
	}
	for _, tail := range b.tails {
		s.load(scratch, key[W]{b.head, tail})
		for i, m := range scratch {
			for _, other := range scratch[:i] {
				read += m.heard.pairs.prefetch(uint64(other.message)) + other.heard.pairs.prefetch(uint64(m.message))
			}
		}
	}
	return read
}
