package member

import (
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
)

// mark is a point in the history of a folder. The zero mark comes before all.
type mark struct {
	// Boot counts the folder's runs, from 1. Run is random, so copies of a folder differ in it.
	Boot, Run uint64
	// Writes counts the folder's writes, over all its runs.
	Writes uint64
}

func (k *mark) code(c *varint.Coder) { varint.Numbers(c, &k.Boot, &k.Run, &k.Writes) }

// history holds the last mark of each of a folder's latest runs, the oldest first. A count of
// writes alone would not do, as a restored folder could catch up before it is heard.
type history []mark

const runsKept = 32

func (h history) last() *mark { return &h[len(h)-1] }

func (h *history) begin(run uint64) {
	var last mark
	if len(*h) > 0 {
		last = *h.last()
	}
	*h = append(slices.Delete(*h, 0, max(len(*h)+1-runsKept, 0)), mark{last.Boot + 1, run, last.Writes})
}

// covers reports whether the folder has been at a mark, or may have been, before the runs that it keeps.
func (h history) covers(k mark) bool {
	if k.Boot < h[0].Boot {
		return k.Writes <= h[0].Writes
	}
	i := k.Boot - h[0].Boot
	return i < uint64(len(h)) && h[i].Run == k.Run && k.Writes <= h[i].Writes
}

func (h *history) code(c *varint.Coder) {
	varint.List(c, h, func(k *mark) { k.code(c) })
	c.Require(len(*h) > 0)
}

// heard is how far a peer's folder is known to have come. It is stored, and told to the peer.
type heard struct {
	Folder uint64
	// Previous is the run before the current one. If that goes on, the folder was copied.
	Current, Previous mark
}

// raise takes in a mark, and reports whether it is of the current run.
func (h *heard) raise(k mark) bool {
	for _, known := range []*mark{&h.Current, &h.Previous} {
		if known.Run == k.Run {
			known.Writes = max(known.Writes, k.Writes)
		}
	}
	return h.Current.Run == k.Run
}

// follow makes the last of some runs the current one, unless they leave out something that was heard.
func (h *heard) follow(folder uint64, runs history) bool {
	if h.Folder != folder {
		*h = heard{Folder: folder}
	}
	if h.raise(*runs.last()) {
		return true
	}
	if !runs.covers(h.Current) || !runs.covers(h.Previous) {
		return false
	}
	if h.Current = *runs.last(); len(runs) > 1 {
		h.Previous = runs[len(runs)-2]
	}
	return true
}

func (h *heard) code(c *varint.Coder) {
	varint.Numbers(c, &h.Folder)
	h.Current.code(c)
	h.Previous.code(c)
}
