package audit

import (
	"cmp"
	"math/bits"
	"slices"
)

func byTime(x, y entry) int { return cmp.Compare(x.at, y.at) }

func lowestFirst(x, y entry) int {
	if x.at != y.at {
		return cmp.Compare(x.at, y.at)
	}
	return cmp.Compare(x.n, y.n)
}

func highestFirst(x, y entry) int {
	if x.at != y.at {
		return cmp.Compare(x.at, y.at)
	}
	return cmp.Compare(y.n, x.n)
}

// sortByTime takes an order that goes by time first. It deals a long list into piles of time, in place, and sorts
// each of those, so that its work for each entry hardly grows with their number.
func sortByTime(entries []entry, order func(x, y entry) int) {
	const piles, short = 256, 48
	if len(entries) <= short {
		slices.SortFunc(entries, order)
		return
	}
	earliest, latest := entries[0].at, entries[0].at
	for _, e := range entries {
		earliest, latest = min(earliest, e.at), max(latest, e.at)
	}
	if earliest == latest {
		slices.SortFunc(entries, order)
		return
	}
	shift := max(bits.Len64(uint64(latest-earliest))-8, 0)
	pileOf := func(e entry) uint8 { return uint8(uint64(e.at-earliest) >> shift) }
	var next, ends [piles]int
	for _, e := range entries {
		ends[pileOf(e)]++
	}
	for pile := 1; pile < piles; pile++ {
		next[pile] = ends[pile-1]
		ends[pile] += ends[pile-1]
	}
	start := 0
	for pile, end := range ends {
		for next[pile] < end {
			here := next[pile]
			own := pileOf(entries[here])
			entries[here], entries[next[own]] = entries[next[own]], entries[here]
			next[own]++
		}
		if end-start > 1 {
			sortByTime(entries[start:end], order)
		}
		start = end
	}
}
