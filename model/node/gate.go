package node

import "slices"

// Gate holds a node's sends and answers back until every write before them is
// durable, so that nothing reveals a change that a crash could undo. They leave
// in the order in which they came. The zero Gate is ready for a new process.
type Gate struct {
	written, synced int64
	// held is a ring whose length is 0 or a power of two. Its batches trade their
	// memory with the effects that they take in and let out, so nothing is copied.
	held         []batch
	first, count int
}

// batch is the effects of one step, which wait for a number of writes.
type batch struct {
	writes  int64
	sends   []Send
	answers []Answer
}

// Pass ends a step: it takes from out what must wait, and adds what need wait no
// longer. Call it once for each input, with the effects of that input alone.
func (g *Gate) Pass(in *Input, out *Effects) {
	if in.Kind == WritesSynced || len(out.Writes) > 0 || g.synced < g.written {
		g.pass(in, out)
	}
}

func (g *Gate) pass(in *Input, out *Effects) {
	g.written += int64(len(out.Writes))
	if len(out.Sends)+len(out.Answers) > 0 {
		if g.count == len(g.held) {
			g.held = slices.Concat(g.held[g.first:], g.held[:g.first], make([]batch, max(g.count, 1)))
			g.first = 0
		}
		last := &g.held[(g.first+g.count)&(len(g.held)-1)]
		last.writes = g.written
		g.count++
		move(&last.sends, &out.Sends)
		move(&last.answers, &out.Answers)
	}
	if in.Kind != WritesSynced {
		return
	}
	g.synced = in.Synced
	for g.count > 0 && g.held[g.first].writes <= g.synced {
		move(&out.Sends, &g.held[g.first].sends)
		move(&out.Answers, &g.held[g.first].answers)
		g.first = (g.first + 1) & (len(g.held) - 1)
		g.count--
	}
}

// move appends one list to another, and leaves it empty.
func move[T any](to, from *[]T) {
	switch {
	case len(*from) == 0:
	case len(*to) == 0:
		*to, *from = *from, *to
	default:
		*to = append(*to, *from...)
		*from = (*from)[:0]
	}
}
