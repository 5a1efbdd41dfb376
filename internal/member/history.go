package member

import (
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
)

// Mark is a point in the history of a folder. The zero mark comes before all. A count of
// writes alone would not do, as a restored folder could catch up before it is heard.
type Mark struct {
	// Boot counts the folder's runs, from 1. Run is random, so copies of a folder differ in it.
	Boot, Run uint64
	// Writes counts the folder's changes, over all its runs.
	Writes uint64
}

// Code lists the fields.
func (k *Mark) Code(c *varint.Coder) { varint.Numbers(c, &k.Boot, &k.Run, &k.Writes) }

func (k *Mark) covers(other Mark) bool { return k.Run == other.Run && k.Writes >= other.Writes }

// history holds marks at which one folder has been, its current one last.
type history []Mark

// recentRuns is how many runs the meta lists, and a hello tells unasked.
const recentRuns = 4

func (h history) last() *Mark { return &h[len(h)-1] }

func (h history) covers(mark Mark) bool {
	return mark == Mark{} || slices.ContainsFunc(h, func(k Mark) bool { return k.covers(mark) })
}

func (h *history) code(c *varint.Coder) {
	varint.List(c, h, func(k *Mark) { k.Code(c) })
	c.Require(len(*h) > 0)
}

// heard is how far a peer's folder is known to have come. It is stored, and told to the
// peer, which halts unless it has been at both marks.
type heard struct {
	Folder uint64
	// Current is of the run whose messages are taken. Other is the furthest mark of any other run
	// that has served: an earlier one whose packet was late, one that has yet to greet, or a copy.
	Current, Other Mark
}

// count takes in the mark of a run that serves, and reports whether that is the current one.
func (h *heard) count(mark Mark) bool {
	known := &h.Other
	if mark.Run == h.Current.Run {
		known = &h.Current
	}
	if mark.Writes > known.Writes {
		*known = mark
	}
	return known == &h.Current
}

func (h *heard) isContinuedBy(runs history) bool {
	return runs.covers(h.Current) && runs.covers(h.Other)
}

// follow makes the last of some runs the current one, unless they leave out something that was heard.
func (h *heard) follow(runs history) bool {
	last := *runs.last()
	if last.Run == h.Current.Run {
		return h.count(last)
	}
	if !h.isContinuedBy(runs) {
		return false
	}
	h.Current = last
	h.Other = Mark{}
	return true
}

func (h *heard) code(c *varint.Coder) {
	varint.Numbers(c, &h.Folder)
	h.Current.Code(c)
	h.Other.Code(c)
}
